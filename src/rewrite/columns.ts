import { weightOf } from "../analyze/cost.ts";
import { hasBinder } from "../analyze/inner-variables.ts";
import { unique } from "../base/collections.ts";
import type { Expr } from "../ir/expr.ts";
import type { Graph } from "../ir/graph.ts";
import { extractStage, mapRoots, mapStages, stageNamer } from "../ir/stages.ts";
import { nodesOf, readsMemory, rewriter } from "../ir/traverse.ts";
import { isReal } from "../ir/types.ts";
import { stepOf } from "./reductions.ts";

/** Lighter formulas are as quick to compute as to load. */
const LIGHTEST_TABULATED = 6;
const SHORTEST_SIDE = 256;

/**
 * What depends on the row alone leaves the inner loop by itself. Real arithmetic on the column alone, such as a
 * resampler's positions, would be done again in every row, so it becomes a stage.
 */
export function tabulateColumns(graph: Graph): Graph {
  const nameFor = stageNamer(graph);
  return mapStages(graph, (stage) => {
    const sides = stage.variables.filter(({ range }) => range.max - range.min >= SHORTEST_SIDE);
    if (stage.kind !== "func" || sides.length < 2 || stage.values.some(hasBinder)) return stage;
    const [column] = sides.toSorted((a, b) => stepOf(a, stage.values) - stepOf(b, stage.values));
    const isOfColumn = (node: Expr): boolean =>
      (isReal(node.type) || node.op === "toInt") &&
      node.free.length === 1 &&
      node.free[0] === column &&
      !readsMemory(node);
    const used = unique(
      nodesOf(stage.values, (node) => !isOfColumn(node)).flatMap(({ args }) => args.filter(isOfColumn)),
    );
    const weight = nodesOf(used).reduce((total, node) => total + weightOf(node), 0);
    if (used.length === 0 || weight < LIGHTEST_TABULATED * used.length) return stage;
    const entries = extractStage(nameFor(`${stage.name}.columns`), [column], used);
    return mapRoots(
      stage,
      rewriter((node, original) => entries[used.indexOf(original)] ?? node),
    );
  });
}
