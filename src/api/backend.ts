import type { TracedPipeline } from "../language/trace-pipeline.ts";
import type { Engine } from "../runtime/engine.ts";
import type { Gpu } from "../runtime/gpu/gpu.ts";
import type { Runner } from "../runtime/runner.ts";
import type { Settings } from "./options.ts";

/** What each target's module exports. */
export type Backend = CpuBackend | GpuBackend;

export interface GpuBackend {
  /** The device that the target's pipelines share, which is opened if need be. */
  currentGpu(): Promise<Gpu>;
  createRunner(traced: TracedPipeline, settings: Settings): Promise<Runner<unknown, unknown>>;
}

export interface CpuBackend {
  createEngine(traced: TracedPipeline, settings: Settings): Engine | Promise<Engine>;
  /** For a variant that `run.sync` is the first to need. `createEngine` has run before. */
  createEngineSync(traced: TracedPipeline, settings: Settings): Engine;
}
