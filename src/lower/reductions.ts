import { add, anyValueOf, apply, constant, loop, lt, max, min, pick, sub, variable } from "../ir/build.ts";
import type { Expr, Reduce, Variable } from "../ir/expr.ts";
import { between, union } from "../ir/range.ts";
import { nodesOf, type Rewrite, rewriter, substituter } from "../ir/traverse.ts";
import { simplify } from "../simplify/simplify.ts";

/** Makes a rewrite that turns each reduction into a loop. `lanes` are the variables that will become vectors. */
export function reductionsToLoops(lanes: readonly Variable[] = []): Rewrite {
  const varying = new Set(lanes);
  const varies = (node: Expr): boolean => node.free.some((each) => varying.has(each));
  const rewrite = rewriter((node) => (node.op === "reduce" ? loopFor(node, varying.has(node.variable)) : node));
  return (root) => {
    for (const node of lanes.length > 0 ? nodesOf([root]).reverse() : []) {
      if (node.op === "loop") for (const each of node.state) varying.add(each);
      if (node.op === "reduce" && (varies(node.args[0]) || varies(node.args[1]))) varying.add(node.variable);
    }
    return simplify(rewrite(root));
  };
}

/** The accumulators come first, so that the loop's components are the reduction's. */
function loopFor(reduction: Reduce, diverges: boolean): Expr {
  const [from, to, ...terms] = reduction.args;
  const { reducer, variable: old } = reduction;
  const starts = terms.map(({ type, range }) => {
    if (reducer === "add") return constant(type, 0);
    return constant(
      type,
      type === "int" ? range[reducer === "min" ? "max" : "min"] : reducer === "min" ? Infinity : -Infinity,
    );
  });
  const totals = terms.map(({ type, range }, component) => {
    const partial =
      type === "int" ? union(pick(reduction, component).range, starts[component].range) : anyValueOf(type);
    return variable("total", type, reducer === "add" ? partial : union(range, starts[component].range));
  });
  const counter = variable(old.name, "int", union(from.range, between(from.range.min, to.range.max)));
  // Lanes that have finished still run the body, and must not read past their range.
  const position = diverges ? min(counter, max(sub(to, 1), from)) : counter;
  const inBody = substituter(new Map([[old, position]]));
  const next = terms.map((term, component) => apply(reducer, [totals[component], inBody(term)]));
  return loop([...totals, counter], [...starts, from], lt(counter, to), [...next, add(counter, 1)])[0].args[0];
}
