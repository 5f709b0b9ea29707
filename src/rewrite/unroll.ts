import { times } from "../base/collections.ts";
import { add, apply, int, sub } from "../ir/build.ts";
import type { Expr, Reduce } from "../ir/expr.ts";
import type { Graph } from "../ir/graph.ts";
import { isElementary } from "../ir/operators.ts";
import { mapExpressions } from "../ir/stages.ts";
import { nodesOf, reductionRewriter, substituter, uses } from "../ir/traverse.ts";
import { simplify } from "../simplify/simplify.ts";

const MOST_TERMS = 25;
const MOST_LONG_TERMS = 4;
const MOST_NODES = 400;

/** Writes short reductions out term by term, in order, so that their offsets and weights become constants. */
export function unrollReductions(graph: Graph): Graph {
  const unroll = reductionRewriter((reduction) => {
    // Copies of a long formula gain nothing from constant offsets, and crowd the registers.
    const isLong = nodesOf(reduction.args.slice(2), (node) => uses(node, reduction.variable)).some(({ op }) =>
      isElementary(op),
    );
    return termByTerm(reduction, isLong ? MOST_LONG_TERMS : MOST_TERMS, MOST_NODES);
  });
  return mapExpressions(graph, (root) => simplify(unroll(root)));
}

/** Gives nothing unless the number of terms is a constant, and the copies stay within both limits. */
export function termByTerm(reduction: Reduce, mostTerms: number, mostNodes: number): Expr[] | undefined {
  const { reducer, variable } = reduction;
  const [from, to, ...terms] = reduction.args;
  const count = simplify(sub(to, from));
  if (count.op !== "const" || count.value < 1 || count.value > mostTerms) return undefined;
  const copied = nodesOf(terms, (node) => uses(node, variable));
  if (count.value * copied.length > mostNodes || copied.some(({ op }) => op === "reduce" || op === "loop"))
    return undefined;
  const steps = times(count.value, (index) => substituter(new Map([[variable, add(from, int(index))]])));
  return terms.map((term) => steps.map((step) => step(term)).reduce((total, each) => apply(reducer, [total, each])));
}
