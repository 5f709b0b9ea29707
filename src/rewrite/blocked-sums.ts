import { le, select, sub } from "../ir/build.ts";
import type { Graph } from "../ir/graph.ts";
import { mapRoots, mapStages } from "../ir/stages.ts";
import { hasReduction, reductionRewriter } from "../ir/traverse.ts";
import { cut, restored, TERMS_PER_BLOCK, widened } from "./pieces.ts";
import { lengthOf, reduceOver, spanOf, termsOf } from "./reductions.ts";

/**
 * Sums f32 terms in blocks, whose totals add up in f64 if there are many. Where order must be kept, all of it is f64.
 * Unless it `widens`, it only makes blocks.
 */
export function blockRealSums(graph: Graph, mayReorder: boolean, widens = true): Graph {
  const block = reductionRewriter((sum) => {
    const terms = termsOf(sum);
    if (sum.reducer !== "add" || !terms.some(({ type }) => type === "f32")) return undefined;
    if (widens && (!mayReorder || sum.free.length === 0))
      return restored(reduceOver("add", spanOf(sum), widened(terms)), terms);
    if (lengthOf(spanOf(sum)) <= TERMS_PER_BLOCK) return undefined;
    const { pieces, piece } = cut(spanOf(sum), TERMS_PER_BLOCK);
    const blocks = reduceOver("add", piece, terms);
    const isWide = widens && lengthOf(pieces) > TERMS_PER_BLOCK;
    const blocked = restored(reduceOver("add", pieces, isWide ? widened(blocks) : blocks), terms);
    const { from, to } = spanOf(sum);
    const count = sub(to, from);
    if (!isWide || count.free.length > 0 || terms.some(hasReduction)) return blocked;
    // A window is seldom long, and converting its total would cost as much as several taps.
    const plain = reduceOver("add", spanOf(sum), terms);
    return blocked.map((each, component) => select(le(count, TERMS_PER_BLOCK), plain[component], each));
  });
  return mapStages(graph, (stage) => (stage.kind === "func" && stage.isTeamwork ? stage : mapRoots(stage, block)));
}
