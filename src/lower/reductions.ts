import { hasBinder } from "../analyze/inner-variables.ts";
import { SIGNED_64_BITS } from "../analyze/overflow.ts";
import { add, anyValueOf, apply, constant, loop, lt, max, min, sub, variable, withArgs } from "../ir/build.ts";
import type { Expr, Reduce, Variable } from "../ir/expr.ts";
import { between, clampRange, union } from "../ir/range.ts";
import { rangeOfSum } from "../ir/range-rules.ts";
import { folder, hasReduction, nodesOf, type Rewrite, substituter } from "../ir/traverse.ts";
import { largestDifference } from "../simplify/prove.ts";
import { simplify } from "../simplify/simplify.ts";

/** Makes a rewrite that turns each reduction into a loop. `lanes` are the variables that will become vectors. */
export function reductionsToLoops(lanes: readonly Variable[] = []): Rewrite {
  const varying = new Set(lanes);
  const varies = (node: Expr): boolean => node.free.some((each) => varying.has(each));
  const counters = new Map<Expr, Variable>();
  const rewrite = folder<Expr>(
    (original, args) => {
      const node = withArgs(original, args);
      return node.op === "reduce"
        ? loopFor(node, counters.get(original) as Variable, varying.has(node.variable))
        : node;
    },
    (node) => (hasReduction(node) ? undefined : node),
  );
  return (root) => {
    if (!hasReduction(root)) return root;
    // Outermost first, since index arithmetic takes newer variables for inner ones.
    for (const node of nodesOf([root], hasBinder).reverse()) {
      if (node.op === "loop") for (const each of node.state) varying.add(each);
      if (node.op !== "reduce" || counters.has(node)) continue;
      const [from, to] = node.args;
      if (varies(from) || varies(to)) varying.add(node.variable);
      counters.set(
        node,
        variable(node.variable.name, "int", between(from.range.min, Math.max(from.range.max, to.range.max))),
      );
    }
    return simplify(rewrite(root));
  };
}

/** The accumulators come first, so that the loop's components are the reduction's. */
function loopFor(reduction: Reduce, counter: Variable, diverges: boolean): Expr {
  const [from, to, ...terms] = reduction.args;
  const { reducer } = reduction;
  const starts = terms.map(({ type, range }) => {
    if (reducer === "add") return constant(type, 0);
    // A range may be looser than 64 bits, though no value is.
    const ends = type === "int" ? clampRange(range, SIGNED_64_BITS) : between(-Infinity, Infinity);
    return constant(type, reducer === "min" ? ends.max : ends.min);
  });
  const totals = terms.map(({ type, range }, component) => {
    const partial =
      type === "int" ? rangeOfSum(range, between(0, largestDifference(to, from)), type) : anyValueOf(type);
    return variable("total", type, union(reducer === "add" ? partial : range, starts[component].range));
  });
  // Lanes that have finished still run the body, and must not read past their range.
  const position = diverges ? min(counter, max(sub(to, 1), from)) : counter;
  const inBody = substituter(new Map([[reduction.variable, position]]));
  const next = terms.map((term, component) => apply(reducer, [totals[component], inBody(term)]));
  return loop([...totals, counter], [...starts, from], lt(counter, to), [...next, add(counter, 1)])[0].args[0];
}
