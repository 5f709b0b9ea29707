import type { GpuCapabilities } from "../../base/gpu-capabilities.ts";
import { perWordOf } from "../../base/gpu-signature.ts";
import { MAX_ELEMENTS } from "../../base/limits.ts";
import { add, div, int, max, min, mod, mul, variable } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Buffer, Graph, Output } from "../../ir/graph.ts";
import { between } from "../../ir/range.ts";
import { substitute } from "../../ir/traverse.ts";
import { simplify } from "../../simplify/simplify.ts";
import { MOST_CHANNELS } from "../axes.ts";

// A GPU stores whole words, so one invocation must compute all the elements that share a word of an output.

/** An invocation fills whole words if it computes `run` steps along `axis`, with all of a pixel's channels. */
export interface Packing {
  readonly axis: number;
  readonly run: number;
  readonly channel?: number;
}

/** Whether a buffer has the axes of an image, as opposed to an array's, whose first one is outermost. */
export function isPlane({ extents, strides }: Buffer): boolean {
  return (
    strides.length > 1 && strides[0].op === "const" && strides[0].value < strides[1].range.max * extents[1].range.max
  );
}

export function channelsIn({ extents }: Buffer): number {
  return extents[2]?.range.max ?? 1;
}

const perWord = ({ element, texture }: Buffer): number => (texture ? 1 : perWordOf(element));

/** There is none where words straddle the steps of an outer axis. */
export function packingOf(buffer: Buffer): Packing | undefined {
  const { extents } = buffer;
  if (isPlane(buffer) && channelsIn(buffer) <= MOST_CHANNELS) {
    const run = [1, 2, 4].find((pixels) => (pixels * channelsIn(buffer)) % perWord(buffer) === 0) as number;
    return { axis: 0, run, channel: extents.length > 2 ? 2 : undefined };
  }
  const last = extents.at(-1);
  const isWhole = extents.length === 1 || (last?.op === "const" && last.value % perWord(buffer) === 0);
  return isWhole && perWord(buffer) > 1 ? { axis: extents.length - 1, run: perWord(buffer) } : undefined;
}

/** Pads the rows of images to whole runs, and joins the axes of any other output that has no packing. */
export function layOutOutputs(graph: Graph, { narrowStorage }: GpuCapabilities): Graph {
  const layOut = (output: Output): Output => {
    const { buffer } = output;
    if (perWord(buffer) === 1) return output;
    const packing = packingOf(buffer);
    if (!isPlane(buffer))
      return packing || narrowStorage ? output : joinAxes(output, [...buffer.extents.keys()].reverse(), []);
    if (!packing) return layOut(joinAxes(output, [2, 0], [1]));
    if (packing.axis !== 0 || packing.run === 1) return output;
    const row = mul(div(add(buffer.extents[0], packing.run - 1), packing.run), packing.run * channelsIn(buffer));
    return { ...output, buffer: { ...buffer, strides: buffer.strides.with(1, simplify(row)) } };
  };
  return { ...graph, outputs: graph.outputs.map(layOut) };
}

/** Makes one first axis of those `joined`, which are listed innermost first. */
function joinAxes({ stage, buffer, extents }: Output, joined: readonly number[], kept: readonly number[]): Output {
  const length = simplify(joined.reduce((total: Expr, axis) => mul(total, extents[axis]), int(1)));
  const place = variable("i", "int", between(0, Math.min(Math.max(length.range.max, 1), MAX_ELEMENTS) - 1));
  let rest: Expr = place;
  const coordinates = joined.map((axis) => {
    const [extent, here] = [max(extents[axis], 1), rest];
    rest = div(rest, extent);
    return min(axis === joined.at(-1) ? here : mod(here, extent), stage.variables[axis].range.max);
  });
  const replaced = joined.map((axis) => stage.variables[axis]);
  const sizes = [length, ...kept.map((axis) => extents[axis])];
  return {
    stage: {
      ...stage,
      variables: [place, ...kept.map((axis) => stage.variables[axis])],
      values: stage.values.map((value) => simplify(substitute(value, replaced, coordinates))),
    },
    buffer: { ...buffer, extents: sizes, strides: [int(1), ...kept.map(() => length)] },
    extents: sizes,
  };
}
