import type { Graph, Span } from "../ir/graph.ts";
import { mapRoots, mapStages } from "../ir/stages.ts";
import { reductionRewriter } from "../ir/traverse.ts";
import { isOrdered, nestOf, reduceOver, stepOf, windowOf } from "./reductions.ts";

/**
 * Orders nested reductions. Windows go outside other spans, so that what is inside them can be shared between
 * neighbours, and the window along rows goes outermost: the first pass then runs down columns, where edges cost
 * nothing. Of the rest, the span that steps through memory most finely goes innermost.
 */
export function orderReductions(graph: Graph, mayReorder: boolean): Graph {
  return mapStages(graph, (stage) => {
    const order = reductionRewriter((outer) => {
      const { spans, terms } = nestOf(outer);
      if (spans.length < 2 || (isOrdered(outer) && !mayReorder)) return undefined;
      const ranks = new Map(
        spans.map((span) => [span, [windowOf(terms, span, stage) ? 1 : 0, stepOf(span.variable, terms)]]),
      );
      const compare = (a: Span, b: Span): number => {
        const [[aSlides, aStep], [bSlides, bStep]] = [ranks.get(a) as number[], ranks.get(b) as number[]];
        return aSlides - bSlides || (aSlides ? bStep - aStep : aStep - bStep);
      };
      return spans
        .toReversed()
        .sort(compare)
        .reduce((inner, span) => reduceOver(outer.reducer, span, inner), terms);
    });
    return mapRoots(stage, order);
  });
}
