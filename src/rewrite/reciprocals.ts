import { getOrInsert } from "../base/collections.ts";
import { ROUNDINGS } from "../base/operators.ts";
import { divide, mul, partsOfLoop } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Graph } from "../ir/graph.ts";
import { rewriteGraph, rootsOf, stagesOf } from "../ir/stages.ts";
import { nodesOf } from "../ir/traverse.ts";

/** An error in the last place of these operators' operands can change their result by a whole step. */
const ABRUPT: ReadonlySet<string> = new Set([...ROUNDINGS, "fmod", "eq", "lt", "le"]);

const MOST_CHANNELS = 4;

/** Multiplies by a divisor's reciprocal where the whole call shares it, unless the quotient is rounded or compared. */
export function multiplyByReciprocals(graph: Graph): Graph {
  const delicate = delicateNodes(graph);
  return rewriteGraph(graph, (node, original) => {
    const [dividend, divisor] = node.args;
    const gains = node.op === "divide" && isUniform(divisor) && !isUniform(dividend);
    return gains && !delicate.has(original) ? mul(dividend, divide(1, divisor)) : node;
  });
}

/** Whether a value is the same at every pixel. It may differ by channel. */
function isUniform({ free }: Expr): boolean {
  return free.every(({ type, range }) => type === "int" && range.max - range.min < MOST_CHANNELS);
}

function delicateNodes(graph: Graph): Set<Expr> {
  const nodes = nodesOf(stagesOf(graph).flatMap(rootsOf));
  const carried = carriedValues(graph, nodes);
  const delicate = new Set(
    nodes.flatMap((node) => (ABRUPT.has(node.op) && node.args[0].type !== "int" ? node.args : [])),
  );
  for (const node of delicate) {
    const sources =
      node.op !== "call" ? [] : node.stage.kind === "func" ? [node.stage.values[node.component]] : rootsOf(node.stage);
    for (const each of [...node.args, ...sources, ...(carried.get(node) ?? [])]) delicate.add(each);
  }
  return delicate;
}

/** The values that each variable of a loop's or a scan's state is given. */
function carriedValues(graph: Graph, nodes: readonly Expr[]): Map<Expr, Expr[]> {
  const carried = new Map<Expr, Expr[]>();
  const carry = (state: readonly Expr[], initial: readonly Expr[], next: readonly Expr[]): void => {
    for (const [index, each] of state.entries()) getOrInsert(carried, each, () => []).push(initial[index], next[index]);
  };
  for (const stage of stagesOf(graph)) if (stage.kind === "scan") carry(stage.previous, stage.first, stage.values);
  for (const node of nodes)
    if (node.op === "loop") carry(node.state, partsOfLoop(node).initial, partsOfLoop(node).next);
  return carried;
}
