import type { Variant } from "../analyze/assumptions.ts";
import type { CpuProgram } from "../base/call-block.ts";
import type { Signature } from "../base/signature.ts";
import { type NativeTarget, nativeTarget, type ProcessorKind } from "../emit/llvm/capabilities.ts";
import { emitLlvm } from "../emit/llvm/module.ts";
import type { Graph } from "../ir/graph.ts";
import { legalEntries } from "./entries.ts";
import { autoSchedule, type Optimized, optimize, type Scheduled } from "./passes.ts";
import type { Liberties } from "./reference.ts";

/** A program that LLVM has yet to compile. */
export interface NativeSource extends CpuProgram {
  readonly ir: string;
}

export function compileToLlvm(
  graph: Graph,
  signature: Signature,
  liberties: Liberties,
  variant: Variant,
  processor: ProcessorKind,
): NativeSource {
  const full = nativeTarget(processor);
  const target = liberties.reproducible ? { ...full, idioms: { ...full.idioms, fma: undefined } } : full;
  const optimized = optimize(graph, variant, liberties);
  return emitNative(graph, signature, optimized, autoSchedule(optimized.graph, variant, target), target);
}

export function emitNative(
  traced: Graph,
  signature: Signature,
  optimized: Optimized,
  scheduled: Scheduled,
  target: NativeTarget,
): NativeSource {
  const { entries, ...program } = legalEntries(traced, signature, optimized, scheduled, target);
  return { ...program, ir: emitLlvm(entries, target) };
}
