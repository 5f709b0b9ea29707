import { boxOfOutput, regionsOf } from "../analyze/regions.ts";
import { prepareVariant } from "../analyze/variant.ts";
import type { Variant } from "../base/call-block.ts";
import type { Capabilities } from "../base/capabilities.ts";
import type { Refusal } from "../base/errors.ts";
import { add, and, bool, constant, le, mul } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Graph } from "../ir/graph.ts";
import { mapExpressions } from "../ir/stages.ts";
import { confineBinReads } from "../rewrite/bins.ts";
import { blockRealSums } from "../rewrite/blocked-sums.ts";
import { tabulateColumns } from "../rewrite/columns.ts";
import { shareConversions } from "../rewrite/conversions.ts";
import { convertOnce } from "../rewrite/converted-copies.ts";
import { roundFilters } from "../rewrite/fixed-point/filters.ts";
import { useFixedPoint } from "../rewrite/fixed-point/fixed-point.ts";
import { splitImageReductions } from "../rewrite/image-reductions.ts";
import { nestLongWindows } from "../rewrite/long-windows.ts";
import { shareMutualWeights } from "../rewrite/mutual-weights.ts";
import { orderReductions } from "../rewrite/order-reductions.ts";
import { packGatheredTuples } from "../rewrite/pack-tuples.ts";
import { stageInterleavedInputs } from "../rewrite/planar-inputs.ts";
import { splitScatters } from "../rewrite/private-bins.ts";
import { pruneComponents } from "../rewrite/prune.ts";
import { multiplyByReciprocals } from "../rewrite/reciprocals.ts";
import { rerollChannels } from "../rewrite/reroll.ts";
import { splitRowReductions } from "../rewrite/row-reductions.ts";
import { separateWindows } from "../rewrite/separate.ts";
import { tabulate } from "../rewrite/tabulate.ts";
import { unrollReductions } from "../rewrite/unroll.ts";
import { scheduleStages } from "../schedule/auto.ts";
import { economyOf } from "../schedule/economy.ts";
import { volumeOf, workOf } from "../schedule/estimate.ts";
import { chooseInlining, type Inlining } from "../schedule/inlining.ts";
import type { Schedule } from "../schedule/schedule.ts";
import { simplify } from "../simplify/simplify.ts";
import { type Liberties, referenceGraph } from "./reference.ts";

/** Sees each pass's result. Tests validate it. */
export type Observer = (pass: string, graph: Graph) => void;

/** One variant of a pipeline, ready to be scheduled for any target. */
export interface Optimized {
  readonly graph: Graph;
  /** Whether the variant serves a call. */
  readonly fits: Expr;
  readonly faults: readonly Refusal[];
}

export function optimize(traced: Graph, variant: Variant, liberties: Liberties, observe?: Observer): Optimized {
  const mayReorder = !liberties.reproducible;
  const pruned = pruneComponents(traced);
  // Before ranges are refined, since they must hold for the arithmetic as it will run.
  const loosened = mayReorder ? multiplyByReciprocals(shareMutualWeights(pruned)) : pruned;
  const prepared = prepareVariant(stageInterleavedInputs(loosened), variant);
  const passes: Record<string, (graph: Graph) => Graph> = {
    "fix the maths": (graph) => referenceGraph(graph, liberties),
    // Before simplifying, which would treat a channel's factor of 1 differently from its neighbours'.
    "re-roll channels": rerollChannels,
    simplify: (graph) => pruneComponents(mapExpressions(graph, simplify)),
    "confine bin reads": confineBinReads,
    "round filters": (graph) => roundFilters(graph, mayReorder ? liberties.tolerance : 0),
    "split image reductions": (graph) => splitImageReductions(graph, mayReorder),
    "split scatters": (graph) => splitScatters(graph, mayReorder),
    "split row reductions": (graph) => splitRowReductions(graph, mayReorder),
    "order reductions": (graph) => orderReductions(graph, mayReorder),
    "separate windows": separateWindows,
    "nest long windows": nestLongWindows,
    "block real sums": (graph) => blockRealSums(graph, mayReorder),
    "unroll reductions": unrollReductions,
    tabulate,
    "use fixed point": (graph) => useFixedPoint(graph, mayReorder ? liberties.tolerance : 0),
    "share conversions": shareConversions,
    "convert once": convertOnce,
    "tabulate columns": tabulateColumns,
    "pack gathered tuples": packGatheredTuples,
  };
  return runPasses(prepared, passes, observe);
}

export function runPasses(
  prepared: Optimized,
  passes: Record<string, (graph: Graph) => Graph>,
  observe?: Observer,
): Optimized {
  let { graph } = prepared;
  for (const [name, pass] of Object.entries(passes)) {
    graph = pass(graph);
    observe?.(name, graph);
  }
  return { ...prepared, graph };
}

export interface Scheduled {
  readonly schedule: Schedule;
  /** Whether a call's scalars leave the stored stages a sensible size. It is safe to evaluate where the variant fits. */
  readonly isCompact: Expr;
  /** A rough time for one thread, in nanoseconds. */
  readonly work: Expr;
}

/** A stored stage may have this many points for each of the output's, and a few besides. */
const [MOST_POINTS_PER_OUTPUT, SPARE_POINTS] = [64, 2 ** 26];
const NANOSECONDS_PER_WEIGHT = 0.05;

export function autoSchedule(graph: Graph, variant: Variant, target: Capabilities): Scheduled {
  const inlining = chooseInlining(graph, variant !== "general");
  const regions = [...regionsOf(inlining.graph)];
  const { minor } = economyOf(inlining.graph, target);
  const weight = regions.reduce(
    (total: Expr, [stage, box]) => (minor.has(stage) ? total : add(total, workOf(stage, box))),
    constant("f64", 0),
  );
  return {
    schedule: scheduleStages(inlining, target),
    isCompact: compactnessOf(inlining, variant),
    work: mul(weight, NANOSECONDS_PER_WEIGHT),
  };
}

export function compactnessOf(inlining: Inlining, variant: Variant): Expr {
  const regions = [...regionsOf(inlining.graph)];
  const room = inlining.graph.outputs.reduce(
    (total: Expr, output) => add(total, mul(volumeOf(boxOfOutput(output)), MOST_POINTS_PER_OUTPUT)),
    constant("f64", SPARE_POINTS),
  );
  const risky = regions.filter(([{ name }]) => variant !== "general" && inlining.risky.has(name));
  return risky.map(([, box]) => le(volumeOf(box), room)).reduce(and, bool(true));
}
