import { divide, mul } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Graph } from "../ir/graph.ts";
import { rewriteGraph, rootsOf, stagesOf } from "../ir/stages.ts";
import { nodesOf } from "../ir/traverse.ts";

/** An error in the last place of these operators' operands can change their result by a whole step. */
const ABRUPT: ReadonlySet<string> = new Set(["floor", "ceil", "trunc", "round", "nearest", "fmod", "eq", "lt", "le"]);

/** Multiplies by a divisor's reciprocal where the whole call shares it, unless the quotient is rounded or compared. */
export function multiplyByReciprocals(graph: Graph): Graph {
  const delicate = delicateNodes(graph);
  return rewriteGraph(graph, (node, original) => {
    const [dividend, divisor] = node.args;
    const gains = node.op === "divide" && divisor.free.length === 0 && dividend.free.length > 0;
    return gains && !delicate.has(original) ? mul(dividend, divide(1, divisor)) : node;
  });
}

function delicateNodes(graph: Graph): Set<Expr> {
  const roots = stagesOf(graph).flatMap(rootsOf);
  const delicate = new Set(
    nodesOf(roots).flatMap((node) => (ABRUPT.has(node.op) && node.args[0].type !== "int" ? node.args : [])),
  );
  for (const node of delicate) {
    const sources =
      node.op !== "call" ? [] : node.stage.kind === "func" ? [node.stage.values[node.component]] : rootsOf(node.stage);
    for (const each of [...node.args, ...sources]) delicate.add(each);
  }
  return delicate;
}
