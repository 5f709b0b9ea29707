import type { Signature } from "../base/signature.ts";
import { argumentFlattener } from "./arguments.ts";
import { type Canvas, draw, drawnChannelsOf, isCanvas } from "./browser-images.ts";
import { type CallOptions, readOptions } from "./call-options.ts";
import type { Accepted, CanvasTarget, Resident } from "./call-types.ts";
import type { Engine, Job } from "./engine.ts";
import { refuse } from "./refusals.ts";
import { type Destination, destinationMaker } from "./results.ts";

export type { CallOptions };

/** Arguments must stay untouched until the promise settles. */
export interface Runner<Arguments, Result> {
  /** On a GPU target, leaves the result there. */
  (
    args: Accepted<Arguments>,
    options: CallOptions<Resident<Result>> & { readonly resident: true },
  ): Promise<Resident<Result>>;
  /** Draws the result on a canvas, which takes its size. */
  <Into extends CanvasTarget>(
    args: Accepted<Arguments>,
    options: CallOptions<Into> & { readonly into: Into },
  ): Promise<Into>;
  (args: Accepted<Arguments>, options?: CallOptions<Result>): Promise<Result>;
  /** Blocks the calling thread until the result is ready. Only CPU targets can. */
  sync(args: Arguments, options?: CallOptions<Result>): Result;
}

/** The function that users call: `engine` behind the checks of `signature`, which the type arguments must describe. */
export function createRunner<Arguments, Result>(signature: Signature, engine: Engine): Runner<Arguments, Result> {
  const flatten = argumentFlattener(signature);
  const makeDestination = destinationMaker(signature.output);

  function prepare(args: unknown, options: unknown): Destination & { job: Job; canvas: Canvas | undefined } {
    const flat = flatten(args);
    const { into, resident, onTimings } = readOptions(options);
    if (resident || onTimings) {
      const remedy = 'Leave it out, or compile for the target "webgpu" or "vulkan".';
      refuse("bad-option", `${resident ? "resident" : "onTimings"} needs a GPU target.`, remedy);
    }
    const canvas = isCanvas(into) ? into : undefined;
    if (canvas) drawnChannelsOf(signature.output);
    const job = engine.prepare(flat);
    const { result, outputs } = makeDestination(job.sizes, canvas ? undefined : into, flat);
    return { job, result, outputs, canvas };
  }

  async function run(args: unknown, options?: unknown): Promise<unknown> {
    const { job, result, outputs, canvas } = prepare(args, options);
    const pending = job.run(outputs);
    if (pending) await pending;
    return canvas ? draw(canvas, result) : result;
  }

  function sync(args: unknown, options?: unknown): unknown {
    const { job, result, outputs, canvas } = prepare(args, options);
    job.runSync(outputs);
    return canvas ? draw(canvas, result) : result;
  }

  return Object.assign(run, { sync }) as Runner<Arguments, Result>;
}
