import type { Graph } from "../ir/graph.ts";
import { isElementary } from "../ir/operators.ts";
import { mapExpressions } from "../ir/stages.ts";
import { rewriter } from "../ir/traverse.ts";
import { expandElementary } from "../math/index.ts";

/** How far compiled code may depart from the written arithmetic. */
export interface Liberties {
  readonly reproducible: boolean;
  readonly tolerance: number;
}

/** The graph whose exact meaning a compiled pipeline has. To be reproducible, that includes our own maths functions. */
export function referenceGraph(graph: Graph, { reproducible }: Liberties): Graph {
  if (!reproducible) return graph;
  return mapExpressions(
    graph,
    rewriter((node) => (isElementary(node.op) ? expandElementary(node.op, node.args) : node)),
  );
}
