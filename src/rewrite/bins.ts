import { and, bool, call, clamp, eq, select } from "../ir/build.ts";
import type { Graph } from "../ir/graph.ts";
import { rewriteGraph, stagesOf } from "../ir/stages.ts";

/** Reading this far past the bins that a scatter can touch just makes it clear a few more. */
const MOST_SPARE_BINS = 64;

/** A read far outside the bins that a scatter can touch gives 0 without their being stored. */
export function confineBinReads(graph: Graph): Graph {
  if (!stagesOf(graph).some(({ kind }) => kind === "scatter")) return graph;
  return rewriteGraph(graph, (node) => {
    if (node.op !== "call" || node.stage.kind !== "scatter") return node;
    const { at } = node.stage;
    const held = node.args.map((index, axis) => {
      const touched = at[axis - (node.args.length - at.length)]?.range;
      const strays =
        touched && Math.max(touched.min - index.range.min, index.range.max - touched.max) > MOST_SPARE_BINS;
      return strays ? clamp(index, touched.min, touched.max) : index;
    });
    const hits = held.flatMap((index, axis) => (index === node.args[axis] ? [] : [eq(index, node.args[axis])]));
    return select(hits.reduce(and, bool(true)), call(node.stage, node.component, held), 0);
  });
}
