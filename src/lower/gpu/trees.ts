import { times } from "../../base/collections.ts";
import { add, apply, clamp, constant, div, int, load, max, mul, sub, variable } from "../../ir/build.ts";
import type { Expr, Reduce, Reducer } from "../../ir/expr.ts";
import { between, narrowestElement, union } from "../../ir/range.ts";
import { rangeOfSum } from "../../ir/range-rules.ts";
import { type Allocate, block, rewriteStatement, type Statement, type Store, storesIn } from "../../ir/statement.ts";
import { hasReduction, nodesOf, rewriter, substituter } from "../../ir/traverse.ts";
import { isReal } from "../../ir/types.ts";
import { reduceOver, spanOf, termsOf } from "../../rewrite/reductions.ts";
import type { Team } from "../../schedule/schedule.ts";
import { simplify } from "../../simplify/simplify.ts";
import { eachInvocation, spanFrom } from "./loops.ts";
import { inRuns } from "./runs.ts";

/** How many values one invocation combines at each level of a tree. */
const FAN_IN = 16;

type Slots = Omit<Allocate, "body">;

/**
 * Has a workgroup share the reduction that a point's stores hold. Each invocation takes every n-th term, so that
 * neighbours read neighbouring memory, and their results meet in a tree in workgroup memory, or in subgroups.
 */
export function reduceInTrees(point: Statement, { invocations, subgroups }: Team): Statement {
  const values = storesIn(point).map(({ value }) => value);
  const reduction = nodesOf(values, hasReduction).findLast(
    (node) => node.op === "reduce" && values.some((value) => value.args[0] === node),
  ) as Reduce | undefined;
  if (!reduction) return point;
  const { reducer } = reduction;
  const level = (count: number): Slots[] => termsOf(reduction).map((term) => slotsFor(reduction, term, count));
  const storeAll = (slots: readonly Slots[], index: Expr, parts: readonly Expr[], how?: Partial<Store>): Statement =>
    block(
      slots.map(
        ({ address, element }, at): Store => ({ kind: "store", address, element, index, value: parts[at], ...how }),
      ),
    );

  const levels = [level(invocations)];
  const steps: Statement[] = [];
  let count = invocations;
  if (subgroups && levels[0].every(({ element }) => element === "i32")) {
    [levels[0], count] = [level(1), 1];
    const starts = levels[0].map(({ address: { range } }) =>
      int(reducer === "add" ? 0 : reducer === "min" ? range.max : range.min),
    );
    steps.push(
      eachInvocation(1, () => storeAll(levels[0], int(0), starts)),
      eachInvocation(invocations, (lane) =>
        storeAll(levels[0], int(0), shareOf(reduction, lane, invocations), { atomic: reducer, bySubgroup: true }),
      ),
    );
  } else steps.push(eachInvocation(count, (lane) => storeAll(levels[0], lane, shareOf(reduction, lane, invocations))));
  while (count > FAN_IN && count % FAN_IN === 0) {
    count /= FAN_IN;
    const [below, above] = [levels[levels.length - 1], level(count)];
    steps.push(
      eachInvocation(count, (lane) =>
        storeAll(
          above,
          lane,
          combined(
            reducer,
            below,
            times(FAN_IN, (step) => add(lane, step * count)),
          ),
        ),
      ),
    );
    levels.push(above);
  }
  const totals = combined(reducer, levels[levels.length - 1], times(count, int));
  const finish = rewriter((node, original) =>
    original.op === "pick" && original.args[0] === reduction ? totals[original.component] : node,
  );
  steps.push(eachInvocation(1, () => rewriteStatement(point, finish)));
  return levels.flat().reduceRight((body: Statement, slots) => ({ ...slots, body }), block(steps));
}

function slotsFor({ reducer, args: [from, to] }: Reduce, { type, range }: Expr, count: number): Slots {
  const empty = isReal(type) ? between(-Infinity, Infinity) : range;
  const held =
    reducer === "add" ? rangeOfSum(range, between(0, Math.max(sub(to, from).range.max, 0)), type) : union(range, empty);
  const element = isReal(type) ? type : narrowestElement(union(held, between(0, 2 ** 16)));
  return { kind: "allocate", address: variable("partial", "address", held), element, count: constant("f64", count) };
}

/** One invocation's part of a reduction. */
function shareOf(reduction: Reduce, lane: Expr, invocations: number): Expr[] {
  const [{ reducer }, terms] = [reduction, termsOf(reduction)];
  const merge = (a: readonly Expr[], b: readonly Expr[]): Expr[] =>
    a.map((each, index) => apply(reducer, [each, b[index]]));
  const parts = inRuns(spanOf(reduction), terms).map(({ span: { variable: walker, from, to }, places }) => {
    const count = simplify(max(div(add(sub(sub(to, from), lane), invocations - 1), invocations), 0));
    const turns = spanFrom(`${walker.name}.turn`, int(0), count);
    const position = clamp(add(from, add(mul(turns.variable, invocations), lane)), walker.range.min, walker.range.max);
    const atTurn = substituter(new Map([[walker, simplify(position)]]));
    const step = places.map((place) => terms.map((term) => simplify(atTurn(place(term))))).reduce(merge);
    return reduceOver(reducer, turns, step);
  });
  return parts.reduce(merge);
}

function combined(reducer: Reducer, slots: readonly Slots[], indices: readonly Expr[]): Expr[] {
  return slots.map(({ address, element }) => {
    let parts = indices.map((index) =>
      load([address, simplify(index)], element, element === "f32" || element === "f64" ? element : "int"),
    );
    while (parts.length > 1)
      parts = parts.flatMap((part, index, all) =>
        index % 2 ? [] : index + 1 < all.length ? apply(reducer, [part, all[index + 1]]) : part,
      );
    return parts[0];
  });
}
