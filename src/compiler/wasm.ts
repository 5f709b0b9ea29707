import type { Variant } from "../analyze/assumptions.ts";
import type { Variants } from "../base/call-block.ts";
import type { Signature } from "../base/signature.ts";
import type { WasmProgram } from "../base/wasm-abi.ts";
import { WASM } from "../emit/wasm/capabilities.ts";
import { emitModule } from "../emit/wasm/module.ts";
import type { Graph } from "../ir/graph.ts";
import { legalEntries } from "./entries.ts";
import { autoSchedule, type Optimized, optimize, type Scheduled } from "./passes.ts";
import type { Liberties } from "./reference.ts";

export function compileToWasm(graph: Graph, signature: Signature, liberties: Liberties): Variants<WasmProgram> {
  const build = (variant: Variant): WasmProgram => {
    const optimized = optimize(graph, variant, liberties);
    return emitWasm(graph, signature, optimized, autoSchedule(optimized.graph, variant, WASM));
  };
  return { fast: build("fast"), general: () => build("general") };
}

export function emitWasm(traced: Graph, signature: Signature, optimized: Optimized, scheduled: Scheduled): WasmProgram {
  const { entries, ...program } = legalEntries(traced, signature, optimized, scheduled, WASM);
  return { ...program, bytes: emitModule(entries) };
}
