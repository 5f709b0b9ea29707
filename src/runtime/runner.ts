import type { Signature } from "../base/signature.ts";
import { argumentFlattener } from "./arguments.ts";
import { isObject, refuseKind } from "./checks.ts";
import type { Engine, Job } from "./engine.ts";
import { describe, refuse } from "./refusals.ts";
import { type Destination, destinationMaker } from "./results.ts";

export interface CallOptions<Result> {
  /** An earlier result of the same size, to write into and return. It saves allocating a new one. */
  readonly into?: Result | undefined;
}

export interface Runner<Arguments, Result> {
  /** Arguments must stay untouched until the promise settles. */
  (args: Arguments, options?: CallOptions<Result>): Promise<Result>;
  /** Blocks the calling thread until the result is ready. */
  sync(args: Arguments, options?: CallOptions<Result>): Result;
}

/** The function that users call: `engine` behind the checks of `signature`, which the type arguments must describe. */
export function createRunner<Arguments, Result>(signature: Signature, engine: Engine): Runner<Arguments, Result> {
  const flatten = argumentFlattener(signature);
  const makeDestination = destinationMaker(signature.output);

  function prepare(args: unknown, options: unknown): Destination & { job: Job } {
    const flat = flatten(args);
    const job = engine.prepare(flat);
    const { result, outputs } = makeDestination(job.sizes, readInto(options), flat);
    return { job, result, outputs };
  }

  async function run(args: Arguments, options?: CallOptions<Result>): Promise<Result> {
    const { job, result, outputs } = prepare(args, options);
    const pending = job.run(outputs);
    if (pending) await pending;
    return result as Result;
  }

  function sync(args: Arguments, options?: CallOptions<Result>): Result {
    const { job, result, outputs } = prepare(args, options);
    job.runSync(outputs);
    return result as Result;
  }

  return Object.assign(run, { sync });
}

function readInto(options: unknown): unknown {
  if (options === undefined) return undefined;
  if (!isObject(options)) refuseKind(options, "The second argument", "{ into }");
  for (const key in options) {
    if (key !== "into") refuse("bad-option", `A call has no option named ${describe(key)}.`, "Pass { into }.");
  }
  return options.into;
}
