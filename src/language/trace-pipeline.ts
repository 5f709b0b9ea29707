import type { Site } from "../base/errors.ts";
import type { Signature } from "../base/signature.ts";
import type { Graph } from "../ir/graph.ts";
import { callerSite } from "../trace/caller.ts";
import { invoke } from "../trace/calls.ts";
import { intrinsic } from "../trace/functions.ts";
import { inSession, refuse, session } from "../trace/session.ts";
import { describe } from "../trace/values.ts";
import { InputBinder } from "./bind-inputs.ts";
import { badArgument, requireCallback } from "./checks.ts";
import type { Inputs } from "./inputs.ts";
import { OutputPlan } from "./outputs.ts";
import type { Bound, Output, Pipeline } from "./types.ts";

/** Every pipeline, with where it was declared. */
const pipelines = new WeakMap<object, Site | undefined>();

/** Declares a pipeline. Its body runs once, when it is compiled. */
export const pipeline = intrinsic(
  <const Declared extends Inputs, Value>(
    inputs: Declared,
    body: (inputs: Bound<Declared>) => Output<Value>,
  ): Pipeline<Declared, Value> => {
    const declared: Pipeline<Declared, Value> = Object.freeze({ inputs, body: body as never });
    pipelines.set(declared, callerSite());
    return declared;
  },
);

export function isPipeline(value: unknown): value is Pipeline {
  return pipelines.has(value as object);
}

export interface TracedPipeline {
  readonly graph: Graph;
  readonly signature: Signature;
  readonly tolerance: number;
}

/** Runs the pipeline's body and every stage that its output needs. */
export function tracePipeline(given: Pipeline): TracedPipeline {
  return inSession(() => {
    if (!isPipeline(given)) badArgument("The pipeline", given, "made by `pipeline(inputs, body)`");
    session.site = pipelines.get(given);
    requireCallback(given.body, "The pipeline's body");
    const binder = new InputBinder();
    const [inputs, bound] = binder.bind(given.inputs);
    const plan = invoke(given.body, undefined, [bound]);
    if (!(plan instanceof OutputPlan)) {
      return refuse(
        "bad-output",
        `The pipeline's body returns ${describe(plan)}.`,
        "Return one `toImage`, `toArray` or `toFrame`, and put any run-time condition inside its function.",
      );
    }
    const { scalarCount, bufferCount } = binder;
    return {
      graph: { outputs: plan.trace(bufferCount), sizes: plan.sizes },
      signature: { inputs, output: plan.signature, scalarCount, inputBufferCount: bufferCount },
      tolerance: plan.tolerance,
    };
  });
}
