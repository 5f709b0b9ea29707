import { ELEMENTS } from "../../src/base/elements.ts";
import { CalotypeError } from "../../src/base/errors.ts";
import { interpret, measureSizes } from "../../src/interpreter/interpret.ts";
import { rootsOf, stagesOf } from "../../src/ir/stages.ts";
import { nodesOf } from "../../src/ir/traverse.ts";
import { validateGraph } from "../../src/ir/validate.ts";
import { tracePipeline } from "../../src/language/trace-pipeline.ts";
import { createRunner } from "../../src/runtime/runner.ts";
import * as hooks from "../../src/trace/hooks.ts";
import { transform } from "../../src/transform/transform.ts";

/** Traces a pipeline and runs it in the interpreter, which also checks every node's range. */
export function run(pipeline, args = {}) {
  const { graph, signature } = tracePipeline(pipeline);
  validateGraph(graph, "tracing");
  const prepare = ({ scalars, inputs }) => {
    const fill = (outputs) => void interpret(graph, scalars, [...inputs, ...outputs], { checking: true });
    return { sizes: measureSizes(graph, scalars), run: fill, runSync: fill };
  };
  return createRunner<unknown, { data: number[] }>(signature, { prepare }).sync(args);
}

export const valuesOf = (pipeline, args = {}) => [...run(pipeline, args).data];

export function row(element, values) {
  return { data: new ELEMENTS[element].Storage(values), width: values.length, height: 1 };
}

export function nodesIn(pipeline) {
  return nodesOf(stagesOf(tracePipeline(pipeline).graph).flatMap(rootsOf));
}

export function refusalOf(action) {
  try {
    action();
  } catch (error) {
    if (error instanceof CalotypeError) return error;
    throw error;
  }
  throw new Error("nothing was refused");
}

/** A module as the transform leaves it, and as it was written. */
export async function bothWays(url) {
  return { transformed: await import(url.pathname), plain: await import(`${url.pathname}?plain`) };
}

/** Transforms and runs a module, and gives its variable `result`. */
export function resultOf(text, file = "module.js", finish = (script) => script) {
  const code = transform(text, file).code.replace(/import \* as (\S+) from "calotype\/hooks";/, "const $1 = hooks;");
  return new Function("hooks", `"use strict"; ${finish(code)}; return result;`)(hooks);
}
