import type { Samples } from "../base/elements.ts";
import { referenceGraph } from "../compiler/reference.ts";
import { interpret, measureSizes } from "../interpreter/interpret.ts";
import type { TracedPipeline } from "../language/trace-pipeline.ts";
import type { Engine } from "../runtime/engine.ts";
import type { Settings } from "./options.ts";

export function createEngine({ graph, tolerance }: TracedPipeline, { reproducible }: Settings): Engine {
  const reference = referenceGraph(graph, { reproducible, tolerance });
  return {
    prepare({ scalars, inputs }) {
      function run(outputs: readonly Samples[]): undefined {
        interpret(reference, scalars, [...inputs, ...outputs]);
      }
      return { sizes: measureSizes(reference, scalars), run, runSync: run };
    },
  };
}

export const createEngineSync = createEngine;
