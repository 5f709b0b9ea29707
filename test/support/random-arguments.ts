import { ELEMENTS, type Samples } from "../../src/base/elements.ts";
import type { InputSignature, InputTree, Signature } from "../../src/base/signature.ts";
import { type InterpreterOptions, interpret, measureSizes } from "../../src/interpreter/interpret.ts";
import type { Graph } from "../../src/ir/graph.ts";
import { Random } from "./random.ts";
import { randomSamples } from "./random-inputs.ts";

export interface RandomPipeline {
  readonly graph: Graph;
  readonly signature: Signature;
}

/** One call, both flattened as the `Signature` numbers it and as a user would pass it. */
export interface RandomArguments {
  readonly scalars: readonly number[];
  readonly buffers: readonly Samples[];
  readonly args: unknown;
}

/**
 * The arguments of this seed. `size` is the first image's, and is otherwise drawn from 1×1 up to 70×40. Past 2¹⁶
 * pixels, a real sum may depend on its order. Every fourth seed puts NaN and infinities among the reals.
 */
export function randomArguments(
  { signature }: RandomPipeline,
  seed: number,
  size?: readonly [width: number, height: number],
): RandomArguments {
  const random = new Random(~seed);
  const scalars = new Array<number>(signature.scalarCount);
  const buffers = new Array<Samples>(signature.inputBufferCount);
  const hostile = seed % 4 === 3;
  const extent = (most: number): number => random.integer(1, random.oneOf([3, 17, most, most]));
  const firstSize = size ?? [extent(70), extent(40)];

  function leaf(input: InputSignature): unknown {
    switch (input.kind) {
      case "scalar": {
        const { min, max, element } = input;
        const limited = min !== undefined && max !== undefined;
        scalars[input.slot] = limited ? random.integer(min, max) : randomSamples(random, element, 1)[0];
        return scalars[input.slot];
      }
      case "image": {
        const [width, height] = input.buffer === 0 || random.chance(0.5) ? firstSize : [extent(70), extent(40)];
        const { channels } = input;
        const stride = width * channels + random.oneOf([0, 0, 1, 3, 16]);
        const data = randomSamples(random, input.element, stride * (height - 1) + width * channels, hostile);
        [scalars[input.widthSlot], scalars[input.heightSlot], scalars[input.strideSlot]] = [width, height, stride];
        buffers[input.buffer] = data;
        return { data, width, height, channels, stride };
      }
      case "array": {
        const shape = input.shape.map((each) => {
          if (typeof each === "number") return each;
          scalars[each.slot] ??= random.integer(1, 12);
          return scalars[each.slot];
        });
        buffers[input.buffer] = randomSamples(random, input.element, product(shape), hostile);
        return { data: buffers[input.buffer], shape };
      }
      case "frame":
        throw new Error("Random pipelines take no frames.");
    }
  }

  function tree(input: InputTree): unknown {
    if (input.kind === "list") return input.items.map(tree);
    if (input.kind === "record") return Object.fromEntries(input.fields.map(([name, field]) => [name, tree(field)]));
    return leaf(input);
  }

  return { args: tree(signature.inputs), scalars, buffers };
}

/** What the interpreter makes of the call. `graph` may be the pipeline's own, or a rewritten one. */
export function interpretedOutput(
  { graph, signature: { output } }: RandomPipeline,
  { scalars, buffers }: RandomArguments,
  options?: InterpreterOptions,
): Samples {
  if (output.kind === "frame") throw new Error("Random pipelines give no frames.");
  const length = product(measureSizes(graph, scalars)) * (output.kind === "image" ? output.channels : 1);
  const samples = new ELEMENTS[output.element].Storage(length);
  const status = interpret(graph, scalars, [...buffers, samples], options);
  if (status !== 0) throw new Error(`The call reports fault ${status}.`);
  return samples;
}

function product(factors: readonly number[]): number {
  return factors.reduce((total, factor) => total * factor, 1);
}
