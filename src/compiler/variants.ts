import { hasWideVariant } from "../analyze/assumptions.ts";
import type { Variant, Variants } from "../base/call-block.ts";
import type { Graph } from "../ir/graph.ts";

/** The variants that a traced graph has. Only the fast one is built at once. */
export function variantsOf<Program>(
  graph: Graph,
  build: (variant: Variant) => Program,
  fast: Program = build("fast"),
): Variants<Program> {
  return { fast, wide: () => (hasWideVariant(graph) ? build("wide") : undefined), general: () => build("general") };
}
