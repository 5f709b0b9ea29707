import { prepareVariant } from "../analyze/variant.ts";
import type { Variant } from "../base/call-block.ts";
import type { GpuCapabilities } from "../base/gpu-capabilities.ts";
import type { GpuPlan } from "../base/gpu-plan.ts";
import { type TextureFormat, WORD_BYTES } from "../base/gpu-signature.ts";
import type { Signature } from "../base/signature.ts";
import { sharedArrayOf } from "../emit/kernel/outline-kernel.ts";
import { emitPlan, type LoweredForGpu } from "../emit/kernel/plan.ts";
import type { Graph } from "../ir/graph.ts";
import { mapExpressions } from "../ir/stages.ts";
import { statementsIn } from "../ir/statement.ts";
import { holdInTextures, withTexelStrides } from "../legalize/gpu/textures.ts";
import { widenPartlyStored } from "../legalize/gpu/words.ts";
import { kernelsOf, type LoweredKernel, lowerForGpu } from "../lower/gpu/kernels.ts";
import { buildLoops, threadCount } from "../lower/lower.ts";
import { confineBinReads } from "../rewrite/bins.ts";
import { blockRealSums } from "../rewrite/blocked-sums.ts";
import { blockScans } from "../rewrite/gpu/blocked-scans.ts";
import { reduceCountedLoops } from "../rewrite/gpu/counted-loops.ts";
import { splitForTeams } from "../rewrite/gpu/team-reductions.ts";
import { compareWithThresholds } from "../rewrite/gpu/thresholds.ts";
import { nestLongWindows } from "../rewrite/long-windows.ts";
import { orderReductions } from "../rewrite/order-reductions.ts";
import { stageImages } from "../rewrite/planar-inputs.ts";
import { splitScatters } from "../rewrite/private-bins.ts";
import { pruneComponents } from "../rewrite/prune.ts";
import { multiplyByReciprocals } from "../rewrite/reciprocals.ts";
import { rerollChannels } from "../rewrite/reroll.ts";
import { separateWindows } from "../rewrite/separate.ts";
import { tabulate } from "../rewrite/tabulate.ts";
import { unrollReductions } from "../rewrite/unroll.ts";
import { STAGED_INPUT, type Storing, scheduleForGpu } from "../schedule/gpu/auto.ts";
import { isPlane, layOutOutputs } from "../schedule/gpu/outputs.ts";
import type { Schedule } from "../schedule/schedule.ts";
import { simplify } from "../simplify/simplify.ts";
import { compactnessOf, type Observer, type Optimized, runPasses } from "./passes.ts";
import { type Liberties, referenceGraph } from "./reference.ts";

export interface GpuOptions {
  /** The inputs and outputs that are held in textures, by their buffers' numbers. */
  readonly textures?: ReadonlyMap<number, TextureFormat>;
  /** Stored stages go in textures wherever they fit one, and none in workgroup memory. */
  readonly scratchTextures?: boolean;
  /** Launches say which part of each buffer their workgroups touch, for buffers too large to bind whole. */
  readonly windows?: boolean;
  readonly observe?: Observer;
}

/** One variant of a pipeline, for any GPU target. It refuses what the device cannot compute. */
export function compileToGpu(
  traced: Graph,
  signature: Signature,
  liberties: Liberties,
  variant: Variant,
  device: GpuCapabilities,
  options: GpuOptions = {},
): GpuPlan {
  // A window starts on a word, and is counted in words.
  const used = options.windows ? { ...device, narrowStorage: false } : device;
  return emitPlan(lowerToKernels(traced, signature, liberties, variant, used, options), used, options.windows === true)
    .plan;
}

export function lowerToKernels(
  traced: Graph,
  { scalarCount }: Signature,
  liberties: Liberties,
  variant: Variant,
  device: GpuCapabilities,
  options: GpuOptions = {},
): LoweredForGpu & { readonly schedule: Schedule } {
  const { graph, fits, faults } = optimizeForGpu(traced, variant, liberties, device, options);
  const lower = (storing: Storing): LoweredForGpu & { readonly schedule: Schedule } => {
    const { schedule, inlining } = scheduleForGpu(graph, variant !== "general", device, storing);
    const flat = options.textures?.size ? withTexelStrides(graph) : graph;
    const { body, addresses } = buildLoops(flat, schedule, threadCount(scalarCount));
    const kernels = kernelsOf(widenPartlyStored(lowerForGpu(body)), schedule);
    return {
      ...kernels,
      graph: flat,
      addresses,
      schedule,
      sizes: traced.sizes,
      tests: [fits, compactnessOf(inlining, variant)],
      faults,
      reproducible: liberties.reproducible,
    };
  };
  const lowered = lower(options.scratchTextures ? "textures" : "fused");
  // Lowering may prove looser bounds on a tile than the scheduler did.
  return lowered.kernels.every((kernel) => workgroupBytesOf(kernel) <= device.workgroupBytes)
    ? lowered
    : lower("buffers");
}

function workgroupBytesOf({ body }: LoweredKernel): number {
  return statementsIn(body).reduce(
    (total, each) =>
      total + (each.kind === "allocate" && each.space === "workgroup" ? sharedArrayOf(each).words * WORD_BYTES : 0),
    0,
  );
}

/** A GPU always orders long sums as it likes, since no single invocation may walk an image. */
function optimizeForGpu(
  traced: Graph,
  variant: Variant,
  liberties: Liberties,
  device: GpuCapabilities,
  options: GpuOptions,
): Optimized {
  const pruned = pruneComponents(reduceCountedLoops(traced));
  const loosened = liberties.reproducible ? pruned : multiplyByReciprocals(pruned);
  const prepared = prepareVariant(stageImages(loosened, isPlane, STAGED_INPUT), variant, "f32");
  const passes: Record<string, (graph: Graph) => Graph> = {
    "fix the maths": (graph) => referenceGraph(graph, liberties),
    "re-roll channels": rerollChannels,
    simplify: (graph) => pruneComponents(mapExpressions(graph, simplify)),
    "compare with thresholds": compareWithThresholds,
    "block scans": blockScans,
    "confine bin reads": confineBinReads,
    // No GPU adds f64 atomically.
    "split scatters": (graph) => splitScatters(graph, true, ({ values }) => values.some(({ type }) => type === "f64")),
    "order reductions": (graph) => orderReductions(graph, !liberties.reproducible),
    "split for teams": splitForTeams,
    "separate windows": separateWindows,
    "nest long windows": nestLongWindows,
    "block real sums": (graph) => blockRealSums(graph, true, false),
    "unroll reductions": unrollReductions,
    tabulate,
    "hold in textures": (graph) => holdInTextures(graph, options.textures ?? new Map()),
    "lay out outputs": (graph) => layOutOutputs(graph, device),
  };
  return runPasses(prepared, passes, options.observe);
}
