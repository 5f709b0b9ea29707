import type { Graph } from "../ir/graph.ts";
import { extractStage, mapRoots, mapStages, stageNamer } from "../ir/stages.ts";
import { reductionRewriter } from "../ir/traverse.ts";
import { cut, isSide, pointsOf, ROWS_PER_BAND, restored, widened } from "./pieces.ts";
import { isOrdered, nestOf, reduceOver, stepOf } from "./reductions.ts";

/** With more results than this, vectors and threads can run across the results themselves. */
const MOST_RESULTS = 256;

/**
 * A reduction over an image becomes a stage that reduces bands of rows, column by column, one that reduces its
 * columns, and a last pass along one row. Real sums are reordered only if `mayReorder`.
 */
export function splitImageReductions(graph: Graph, mayReorder: boolean): Graph {
  const nameFor = stageNamer(graph);
  return mapStages(graph, (stage) => {
    const split = reductionRewriter((outer) => {
      const { spans, terms } = nestOf(outer);
      const [columns, rows] = spans
        .filter(isSide)
        .sort((a, b) => stepOf(a.variable, terms) - stepOf(b.variable, terms));
      const isFew = outer.free.every((each) => stage.variables.includes(each)) && pointsOf(outer.free) <= MOST_RESULTS;
      if (!rows || (isOrdered(outer) && !mayReorder) || !isFew) return undefined;
      const [{ reducer }, axes, { pieces, piece }] = [
        outer,
        [columns.variable, ...outer.free],
        cut(rows, ROWS_PER_BAND),
      ];
      const inBand = [...spans.filter((span) => span !== columns && span !== rows).reverse(), piece];
      const band = inBand.reduce((inner, span) => reduceOver(reducer, span, inner), terms);
      const bands = extractStage(nameFor(`${stage.name}.bands`), [...axes, pieces.variable], band, 0);
      const column = reduceOver(reducer, pieces, reducer === "add" ? widened(bands) : bands);
      return restored(
        reduceOver(reducer, columns, extractStage(nameFor(`${stage.name}.columns`), axes, column, 0)),
        terms,
      );
    });
    return mapRoots(stage, split);
  });
}
