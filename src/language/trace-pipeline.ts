import { callerSite } from "../base/caller.ts";
import type { Site } from "../base/errors.ts";
import type { OutputTree, Signature } from "../base/signature.ts";
import type { Graph, Output as GraphOutput } from "../ir/graph.ts";
import { invoke } from "../trace/calls.ts";
import { intrinsic } from "../trace/functions.ts";
import { isPlainObject } from "../trace/objects.ts";
import { inSession, refuse, session } from "../trace/session.ts";
import { describe } from "../trace/values.ts";
import { InputBinder } from "./bind-inputs.ts";
import { badArgument, requireCallback } from "./checks.ts";
import type { Inputs } from "./inputs.ts";
import { OutputPlan } from "./outputs.ts";
import { type Oracle, Questioner } from "./questions.ts";
import type { Bound, Outputs, Pipeline, ResultOf } from "./types.ts";

/** Every pipeline, with where it was declared. */
const pipelines = new WeakMap<object, Site | undefined>();

/** Declares a pipeline. Its body runs when it is compiled, and once more for each other variant that a call needs. */
export const pipeline = intrinsic(
  <const Declared extends Inputs, const Returned extends Outputs>(
    inputs: Declared,
    body: (inputs: Bound<Declared>) => Returned,
  ): Pipeline<Declared, ResultOf<Returned>> => {
    const declared = Object.freeze({ inputs, body: body as never });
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

/** Runs the pipeline's body and every stage that its outputs need, for the arguments that `oracle` knows. */
export function tracePipeline(given: Pipeline, oracle?: Oracle): TracedPipeline {
  return inSession(() => {
    if (!isPipeline(given)) badArgument("The pipeline", given, "made by `pipeline(inputs, body)`");
    session.site = pipelines.get(given);
    requireCallback(given.body, "The pipeline's body");
    const questioner = new Questioner(oracle);
    const binder = new InputBinder(questioner);
    const [inputs, bound] = binder.bind(given.inputs);
    const plans: OutputPlan[] = [];
    const returned = invoke(given.body, undefined, [bound]);
    const output = outputTreeOf(returned, plans);
    if (plans.length === 0) refuseOutput(returned);
    const { scalarCount, bufferCount } = binder;
    const outputs: GraphOutput[] = [];
    for (const plan of plans) outputs.push(...plan.trace(bufferCount + outputs.length));
    return {
      graph: { outputs, sizes: plans.flatMap(({ sizes }) => sizes) },
      signature: { inputs, output, scalarCount, inputBufferCount: bufferCount, assumptions: questioner.assumptions },
      // Outputs may share stages, so the strictest decides.
      tolerance: Math.min(...plans.map(({ tolerance }) => tolerance)),
    };
  });
}

/** Describes what the body returned, and adds its leaves to `plans`. */
function outputTreeOf(returned: unknown, plans: OutputPlan[]): OutputTree {
  if (returned instanceof OutputPlan) {
    plans.push(returned);
    return returned.signature;
  }
  if (Array.isArray(returned))
    return { kind: "list", items: Array.from(returned, (item) => outputTreeOf(item, plans)) };
  if (!isPlainObject(returned)) return refuseOutput(returned);
  return { kind: "record", fields: Object.entries(returned).map(([key, part]) => [key, outputTreeOf(part, plans)]) };
}

function refuseOutput(returned: unknown): never {
  return refuse(
    "bad-output",
    `The pipeline's body returns ${describe(returned)} where an output is needed.`,
    "Return a `toImage`, `toArray` or `toFrame`, or an object or array of them. Put any run-time condition inside its function.",
  );
}
