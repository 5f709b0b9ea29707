import { MAX_EXTENT } from "../base/limits.ts";
import { ROUNDINGS } from "../base/operators.ts";
import { clamp, toReal } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Graph } from "../ir/graph.ts";
import { rewriteGraph } from "../ir/stages.ts";
import { isReal } from "../ir/types.ts";

/**
 * A call whose output would be empty or huge is refused, so real arithmetic may take a computed extent to be in range.
 * A resampler's `src.width / width` is then finite, and the stages that it indexes have bounds.
 */
export function boundRealExtents(graph: Graph): Graph {
  const computed = new Set(graph.outputs.flatMap(({ extents }) => extents.filter(({ args }) => args.length > 0)));
  if (computed.size === 0) return graph;
  const roundedTo = new Map<Expr, Expr>();
  for (const extent of computed) {
    if (extent.op === "toInt" && ROUNDINGS.has(extent.args[0].op)) roundedTo.set(extent.args[0], extent);
  }
  return rewriteGraph(graph, (node, original) => {
    if (computed.has(original)) return original;
    const { op, type, args } = original;
    const isConverted = (op === "toF32" || op === "toF64") && computed.has(args[0]);
    const extent = isConverted ? args[0] : roundedTo.get(original);
    return extent && isReal(type) && !(extent.range.min >= 1) ? toReal(type, clamp(extent, 1, MAX_EXTENT)) : node;
  });
}
