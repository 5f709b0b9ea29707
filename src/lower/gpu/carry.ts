import { perWordOf } from "../../base/gpu-signature.ts";
import { constant, int, load, sub, variable } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import {
  type Allocate,
  block,
  type For,
  rewriteStatement,
  type Statement,
  type Store,
  statementsIn,
  storesIn,
} from "../../ir/statement.ts";
import { holding, nodesOf, readsMemory, rewriter, substitute, uses } from "../../ir/traverse.ts";
import { fromLinear, linearOf } from "../../simplify/linear.ts";
import { largestDifference } from "../../simplify/prove.ts";
import { simplify } from "../../simplify/simplify.ts";
import { partitionInnermost } from "../partition.ts";

const LONGEST_ROLLED = 64;

const canonical = (index: Expr): Expr => fromLinear(linearOf(simplify(index)));

/**
 * Where a step of a loop loads what the step before it stored, as a scan's does, the value stays in a register, so
 * that no step waits for memory to answer.
 */
export function carryInRegisters(loop: For): Statement {
  const { variable: counter, from, step, body } = loop;
  const stores = storesIn(body);
  const isPlain = statementsIn(body).every(
    (each) => each.kind === "block" || (each.kind === "store" && !each.atomic && !readsMemory(each.index)),
  );
  const loads = isPlain
    ? nodesOf(
        stores.map(({ value }) => value),
        holding("load"),
      ).filter((node) => node.op === "load")
    : [];
  const carried = stores.flatMap((store) => {
    const before = canonical(substitute(store.index, [counter], [sub(counter, step)]));
    const found = loads.find(
      ({ args }) => args[0] === store.address && uses(args[1], counter) && canonical(args[1]) === before,
    );
    return found ? { store, found, earlier: registerFor(store), later: registerFor(store) } : [];
  });
  // A scatter updates elements in place, and its steps may meet in any of them.
  const isUpdated = stores.some(({ address, index }) =>
    loads.some(({ args }) => args[0] === address && canonical(args[1]) === canonical(index)),
  );
  if (carried.length === 0 || isUpdated) return loop;

  const valueIn = ({ address, element }: Register, { type }: Expr): Expr => load([address, int(0)], element, type);
  const set = ({ address, element }: Register, value: Expr): Store => ({
    kind: "store",
    address,
    element,
    index: int(0),
    value,
  });
  const forwarded = new Map<Expr, Expr>(carried.map(({ found, earlier }) => [found, valueIn(earlier, found)]));
  const forward = rewriter((node, original) => forwarded.get(original) ?? node, holding("load"));
  // No register changes until every new value has been computed.
  const stepped = block([
    rewriteStatement(block([body, ...carried.map(({ store, later }) => set(later, store.value))]), forward),
    ...carried.map(({ found, earlier, later }) => set(earlier, valueIn(later, found))),
  ]);
  const start = carried.map(({ found, earlier }) => set(earlier, simplify(substitute(found, [counter], [from]))));
  return carried
    .flatMap(({ earlier, later }) => [earlier, later])
    .reduce(
      (inner: Statement, register) => ({ ...register, body: inner }),
      block([...start, unrolled({ ...loop, body: stepped })]),
    );
}

/** Several steps in a row let their loads be in flight together. */
function unrolled(loop: For): Statement {
  return largestDifference(loop.to, loop.from) > LONGEST_ROLLED ? partitionInnermost(loop) : loop;
}

type Register = Omit<Allocate, "body">;

function registerFor({ address, element }: Store): Register {
  return {
    kind: "allocate",
    space: "register",
    address: variable(address.name, "address", address.range),
    element: perWordOf(element) > 1 ? "i32" : element,
    count: constant("f64", 1),
  };
}
