import type { GpuPlan, Step } from "../../base/gpu-plan.ts";
import type { CachedKernel, Gpu } from "./gpu.ts";

/** A plan with what it keeps on its device, all of which goes once this is collected. */
export class LoadedPlan {
  readonly plan: GpuPlan;
  readonly kernels: readonly CachedKernel[];
  /** The buffers of the tables that some call has uploaded, by memory. */
  readonly tables = new Map<number, unknown>();
  /** For each memory, the last step that names it. */
  readonly lastUses: readonly number[];

  constructor(gpu: Gpu, plan: GpuPlan) {
    this.plan = plan;
    this.kernels = plan.kernels.map((kernel) => gpu.kernelFor(kernel));
    const lastUses = plan.memories.map(() => -1);
    for (const [index, step] of plan.steps.entries()) for (const memory of memoriesOf(step)) lastUses[memory] = index;
    this.lastUses = lastUses;
    gpu.giveAfter(this, this.tables.values.bind(this.tables));
  }

  /** The driver's kernels, once it has compiled them all. */
  ready(): Promise<unknown[]> {
    return Promise.all(this.kernels.map(({ created }) => created));
  }
}

export function memoriesOf(step: Step): number[] {
  if (step.kind === "launch") return step.memories.filter((memory) => memory !== undefined);
  return step.kind === "copy" ? [step.from, step.to] : [step.memory];
}
