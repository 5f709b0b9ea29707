import type { CpuProgram, Variant } from "../base/call-block.ts";
import type { Signature } from "../base/signature.ts";
import { type NativeTarget, nativeTarget, type ProcessorKind } from "../emit/llvm/capabilities.ts";
import { emitLlvm } from "../emit/llvm/module.ts";
import type { Graph } from "../ir/graph.ts";
import { chooseSchedule } from "./choose-schedule.ts";
import type { Directions, Watcher } from "./directions.ts";
import { legalEntries } from "./entries.ts";
import { type Optimized, optimize, type Scheduled } from "./passes.ts";

/** A program that LLVM has yet to compile. */
export interface NativeSource extends CpuProgram {
  readonly ir: string;
}

export function compileToLlvm(
  graph: Graph,
  signature: Signature,
  directions: Directions,
  variant: Variant,
  processor: ProcessorKind,
): NativeSource {
  const full = nativeTarget(processor);
  const target = directions.reproducible ? { ...full, idioms: { ...full.idioms, fma: undefined } } : full;
  const optimized = optimize(graph, variant, directions);
  const scheduled = chooseSchedule(optimized.graph, variant, target, directions.schedule);
  return emitNative(graph, signature, optimized, scheduled, target, directions.watcher);
}

export function emitNative(
  traced: Graph,
  signature: Signature,
  optimized: Optimized,
  scheduled: Scheduled,
  target: NativeTarget,
  watcher?: Watcher,
): NativeSource {
  const { entries, ...program } = legalEntries(traced, signature, optimized, scheduled, target, watcher);
  return { ...program, ir: emitLlvm(entries, target) };
}
