import type { Call } from "../ir/expr.ts";
import type { Graph } from "../ir/graph.ts";
import { mapExpressions } from "../ir/stages.ts";
import { rewriter, substitute } from "../ir/traverse.ts";

/** Replaces the `wanted` calls of funcs with their values, producers first. */
export function inlineCalls(graph: Graph, wanted: (call: Call) => boolean): Graph {
  const inline = rewriter((node) =>
    node.op === "call" && node.stage.kind === "func" && wanted(node)
      ? substitute(node.stage.values[node.component], node.stage.variables, node.args)
      : node,
  );
  return mapExpressions(graph, inline);
}
