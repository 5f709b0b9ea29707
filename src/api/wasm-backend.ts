import { compileToWasm } from "../compiler/wasm.ts";
import type { TracedPipeline } from "../language/trace-pipeline.ts";
import type { Engine } from "../runtime/engine.ts";
import { createWasmEngine } from "../runtime/wasm/engine.ts";
import { coreCount } from "../runtime/wasm/node.ts";
import type { Settings } from "./options.ts";

export function createEngine({ graph, signature, tolerance }: TracedPipeline, settings: Settings): Engine {
  const programs = compileToWasm(graph, signature, { ...settings, tolerance });
  return createWasmEngine(programs, signature, Math.min(settings.threads, coreCount()));
}

export const createEngineSync = createEngine;
