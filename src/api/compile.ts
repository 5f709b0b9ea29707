import { CalotypeError } from "../base/errors.ts";
import { isUnavailable, warnOnce } from "../base/support.ts";
import { isPipeline, type TracedPipeline, tracePipeline } from "../language/trace-pipeline.ts";
import type { Arguments, Pipeline, Result } from "../language/types.ts";
import { refuseSync } from "../runtime/call-options.ts";
import type { Global } from "../runtime/call-types.ts";
import { describe, refuse } from "../runtime/refusals.ts";
import { createRunner, type Runner } from "../runtime/runner.ts";
import { withVariants } from "../runtime/variants.ts";
import type { Backend } from "./backend.ts";
import { HOST_BACKENDS } from "./node.ts";
import { type CompileOptions, type RealTarget, type Settings, settingsFrom } from "./options.ts";

export interface Compiled<Args, Value> extends Runner<Args, Value> {
  /** The target that runs it, which is never "auto". */
  readonly target: RealTarget;
  /** Whether a saved schedule is in use. */
  readonly tuned: boolean;
  /** On `webgpu`, the device that runs it, which is where a texture must be made to serve as an argument. */
  readonly device?: Global<"GPUDevice">;
}

/** Loaded on demand, so that a module that only declares pipelines does not wait for the compiler. */
export const BACKENDS: Record<RealTarget, () => Promise<Backend>> = {
  ...HOST_BACKENDS,
  wasm: () => import("./wasm-backend.ts"),
  webgpu: () => import("./webgpu-backend.ts"),
  interpreter: () => import("./interpreter-backend.ts"),
};

/** Compiles a pipeline once, for inputs of every size. */
export async function compile<P extends Pipeline>(
  pipeline: P,
  options: CompileOptions = {},
): Promise<Compiled<Arguments<P>, Result<P>>> {
  if (!isPipeline(pipeline)) {
    refuse("not-a-pipeline", `compile got ${describe(pipeline)}.`, "Pass what `pipeline(inputs, body)` returns.");
  }
  const settings = await settingsFrom(options);
  const traced = tracePipeline(pipeline);
  const first = await compileTraced<unknown, unknown>(traced, settings);
  const backend = await BACKENDS[first.target]();
  const same = { ...settings, target: first.target };
  return withVariants(first, traced.signature, (oracle) => {
    const variant = tracePipeline(pipeline, oracle);
    const { signature } = variant;
    const buildSync = (): Runner<unknown, unknown> =>
      "createRunner" in backend
        ? refuseSync()
        : createRunner(signature, backend.createEngineSync(variant, { ...same, schedule: undefined }));
    return { signature, build: () => compileTraced(variant, same), buildSync };
  }) as Compiled<Arguments<P>, Result<P>>;
}

export async function compileTraced<Args, Value>(
  traced: TracedPipeline,
  settings: Settings,
): Promise<Compiled<Args, Value>> {
  const compileFor = async (target: RealTarget): Promise<Compiled<Args, Value>> => {
    const { schedule, ...automatic } = settings;
    if (!schedule) return compileExactly(traced, target, automatic);
    let reason = `It was tuned for the target ${schedule.target}, not ${target}.`;
    try {
      if (schedule.target === target && target !== "interpreter") return await compileExactly(traced, target, settings);
    } catch (error) {
      reason = String(error instanceof Error ? error.message : error).split("\n")[0];
    }
    // If this fails too, the schedule was not to blame.
    const compiled = await compileExactly<Args, Value>(traced, target, automatic);
    warnOnce("calotype-stale-schedule", `The saved schedule is not used. ${reason} Run \`calotype tune\` again.`);
    return compiled;
  };
  if (settings.target !== "auto") return compileFor(settings.target);
  return compileFor("native").catch((error) => {
    if (error instanceof CalotypeError && error.code === "llvm-failed")
      warnOnce("calotype-llvm-failed", `${error.message}\n  It runs as wasm instead.`);
    else if (!isUnavailable(error)) throw error;
    return compileFor("wasm");
  });
}

/** Falls back on nothing: a schedule that does not fit is refused. */
export async function compileExactly<Args, Value>(
  traced: TracedPipeline,
  target: RealTarget,
  settings: Settings,
): Promise<Compiled<Args, Value>> {
  const backend = await BACKENDS[target]();
  if ("createRunner" in backend && settings.schedule)
    refuse("bad-option", "A GPU target takes no schedule.", "Leave it out.");
  const runner =
    "createRunner" in backend
      ? await backend.createRunner(traced, settings)
      : createRunner(traced.signature, await backend.createEngine(traced, settings));
  return Object.assign(runner as Runner<Args, Value>, {
    target,
    tuned: Boolean(settings.schedule),
  });
}
