import { compileToGpu, type GpuOptions } from "../compiler/gpu.ts";
import type { TracedPipeline } from "../language/trace-pipeline.ts";
import { GpuEngine, type Planner } from "../runtime/gpu/engine.ts";
import type { Gpu } from "../runtime/gpu/gpu.ts";
import { createGpuRunner, type Surfaces } from "../runtime/gpu/runner.ts";
import type { Runner } from "../runtime/runner.ts";

/** What every GPU target does once it has a device. */
export async function compileOn(
  gpu: Gpu,
  { graph, signature, tolerance }: TracedPipeline,
  { reproducible, ...options }: GpuOptions & { readonly reproducible: boolean },
  surfaces?: Surfaces,
): Promise<Runner<unknown, unknown>> {
  const planner: Planner = (variant, windows) =>
    compileToGpu(graph, signature, { reproducible, tolerance }, variant, gpu.facts.capabilities, {
      ...options,
      windows,
    });
  return createGpuRunner(signature, await GpuEngine.create(gpu, signature, planner), surfaces);
}
