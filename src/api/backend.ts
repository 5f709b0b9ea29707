import type { TracedPipeline } from "../language/trace-pipeline.ts";
import type { Engine } from "../runtime/engine.ts";
import type { Settings } from "./options.ts";

/** What each target's module exports. */
export interface Backend {
  createEngine(traced: TracedPipeline, settings: Settings): Engine | Promise<Engine>;
  /** For a variant that `run.sync` is the first to need. `createEngine` has run before. */
  createEngineSync?(traced: TracedPipeline, settings: Settings): Engine;
}
