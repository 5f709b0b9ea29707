import type { Variant, Variants } from "../base/call-block.ts";
import type { Signature } from "../base/signature.ts";
import type { WasmProgram } from "../base/wasm-abi.ts";
import { WASM } from "../emit/wasm/capabilities.ts";
import { emitModule } from "../emit/wasm/module.ts";
import type { Graph } from "../ir/graph.ts";
import { chooseSchedule } from "./choose-schedule.ts";
import type { Directions, Watcher } from "./directions.ts";
import { legalEntries } from "./entries.ts";
import { type Optimized, optimize, type Scheduled } from "./passes.ts";
import { variantsOf } from "./variants.ts";

export function compileToWasm(graph: Graph, signature: Signature, directions: Directions): Variants<WasmProgram> {
  const build = (variant: Variant): WasmProgram => {
    const optimized = optimize(graph, variant, directions);
    const scheduled = chooseSchedule(optimized.graph, variant, WASM, directions.schedule);
    return emitWasm(graph, signature, optimized, scheduled, directions.watcher);
  };
  return variantsOf(graph, build);
}

export function emitWasm(
  traced: Graph,
  signature: Signature,
  optimized: Optimized,
  scheduled: Scheduled,
  watcher?: Watcher,
): WasmProgram {
  const { entries, ...program } = legalEntries(traced, signature, optimized, scheduled, WASM, watcher);
  return { ...program, bytes: emitModule(entries), onTableCopied: watcher?.onTableCopied };
}
