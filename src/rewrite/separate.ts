import { weightOf } from "../analyze/cost.ts";
import { add } from "../ir/build.ts";
import type { Graph } from "../ir/graph.ts";
import { mapRoots, mapStages, stageNamer } from "../ir/stages.ts";
import { nodesOf, reductionRewriter } from "../ir/traverse.ts";
import { reduceOver, spanOf, stageAlong, termsOf, windowOf } from "./reductions.ts";

/** A term lighter than this is as quick to compute again as to store and load. */
const LIGHTEST_SHARED_TERM = 4;

/**
 * Where a window's term depends only on `y + j`, neighbouring points share it, so it becomes a stage:
 * `max over j, i of src(x + i, y + j)` is `max over j of row(x, y + j)`, with `row = max over i of src(x + i, y)`.
 * Nothing is reordered, so even real sums keep their bits.
 */
export function separateWindows(graph: Graph): Graph {
  const nameFor = stageNamer(graph);
  return mapStages(graph, (stage) => {
    const separate = reductionRewriter((reduction) => {
      const [span, nodes] = [spanOf(reduction), nodesOf(termsOf(reduction))];
      const weight = nodes.reduce((total, node) => total + (node.op === "reduce" ? Infinity : weightOf(node)), 0);
      const window = weight >= LIGHTEST_SHARED_TERM ? windowOf(termsOf(reduction), span, stage) : undefined;
      const shared = window && stageAlong(() => nameFor(`${stage.name}.term`), stage, window, window.terms);
      return shared && reduceOver(reduction.reducer, span, shared(add(window.axis, span.variable)));
    });
    return mapRoots(stage, separate);
  });
}
