import { times } from "../base/collections.ts";
import type { PublicElement } from "../base/elements.ts";
import { MAX_EXTENT } from "../base/limits.ts";
import type { OutputSignature } from "../base/signature.ts";
import * as ir from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Output as GraphOutput } from "../ir/graph.ts";
import { between, rangeOfElement } from "../ir/range.ts";
import { invoke } from "../trace/calls.ts";
import { arityOf, intrinsic } from "../trace/functions.ts";
import { readAt } from "../trace/indexing.ts";
import { distribute, isNumeric, isTruth } from "../trace/merge.ts";
import { refuse, session } from "../trace/session.ts";
import { Choice, describe, lift } from "../trace/values.ts";
import { interleavedStrides, rowMajorStrides } from "./bind-inputs.ts";
import { badArgument, requireCallback, requireExtent } from "./checks.ts";
import { convert, type ElementType, elementOf } from "./elements.ts";
import { checkingSizes, reportedSize, sizesOf, uncheckedSize } from "./sizes.ts";
import { coordinateValues, type Definition, definitionHere, traceStage, uniqueName } from "./stages.ts";
import type { ArrayResult, Func, ImageResult, Output } from "./types.ts";

export interface OutputOptions {
  /** Allows any rewrite that is proved to stay within this distance of the exact result. */
  readonly tolerance?: number;
}

/** One buffer of an output. */
interface Layer {
  readonly definition: Definition;
  readonly element: PublicElement;
  /** The name and extent of each coordinate. */
  readonly axes: readonly (readonly [name: string, extent: Expr])[];
  readonly strides: readonly Expr[];
  valueAt(point: readonly Expr[]): Expr;
}

/** What `toImage` and its kin give. Its stages are traced once the pipeline's body has returned. */
export class OutputPlan {
  readonly signature: OutputSignature;
  readonly tolerance: number;
  readonly #sizes: readonly Expr[];
  readonly #layers: readonly Layer[];

  constructor(
    signature: OutputSignature,
    sizes: readonly Expr[],
    layers: readonly Layer[],
    options: OutputOptions = {},
    /** How many elements make the unit that the tolerance counts. */
    unit = 1,
  ) {
    const { tolerance = 0 } = options;
    if (typeof tolerance !== "number" || !(tolerance >= 0))
      badArgument("The tolerance", tolerance, "a constant from 0 up");
    this.signature = signature;
    this.#sizes = sizes;
    this.tolerance = tolerance * unit;
    this.#layers = layers;
  }

  get sizes(): Expr[] {
    return this.#sizes.map(reportedSize);
  }

  trace(firstBuffer: number): GraphOutput[] {
    return this.#layers.map(({ definition, element, axes, strides: given, valueAt }, index) => {
      const name = uniqueName(definition.label);
      const variables = axes.map(([axis, { range }]) =>
        ir.variable(axis, "int", between(0, Math.min(Math.max(range.max, 1), MAX_EXTENT) - 1)),
      );
      const values = [
        checkingSizes(
          this.#sizes,
          traceStage(definition, () => valueAt(variables)),
        ),
      ];
      const [extents, strides] = [axes.map(([, extent]) => uncheckedSize(extent)), given.map(uncheckedSize)];
      return {
        stage: { kind: "func", name, site: definition.site, variables, values },
        buffer: { name, element, range: rangeOfElement(element), extents, strides, source: firstBuffer + index },
        extents,
      };
    });
  }
}

const sampleAs = (element: PublicElement, value: unknown): Expr => lift(convert(element, requireSample(value))).expr;

export function requireSample(value: unknown): unknown {
  if (isNumeric(value) || isTruth(value) || value instanceof Choice) return value;
  return refuse(
    "bad-output-value",
    `An output's function gives ${describe(value)} where one number is needed.`,
    "Return a number on every path. To return all channels at once, give their count as the third size.",
  );
}

export function channelOf(value: unknown, channel: unknown, channels: number): unknown {
  if (value instanceof Choice) return distribute(value, (each) => channelOf(each, channel, channels));
  if (!Array.isArray(value)) return value;
  if (value.length >= channels) return typeof channel === "number" ? value[channel] : readAt(value, channel);
  return refuse(
    "bad-output-value",
    `An output has ${channels} channels, but its function gives ${describe(value)}.`,
    "Return one number for each channel.",
  );
}

/** Up to this many channels are traced one by one, each with a constant `c`. */
const MOST_SEPARATE_CHANNELS = 4;

export function planeLayer(
  definition: Definition,
  element: PublicElement,
  [width, height]: readonly Expr[],
  channels: number,
  /** Gives a function of the channel for one pixel. */
  pixelAt: (point: readonly Expr[]) => (channel: unknown) => unknown,
): Layer {
  const axes = [
    ["x", width],
    ["y", height],
    ["c", ir.int(channels)],
  ] as const;
  const valueAt = (point: readonly Expr[]): Expr => {
    const pixel = pixelAt(point.slice(0, 2));
    if (channels > MOST_SEPARATE_CHANNELS) return sampleAs(element, pixel(coordinateValues(point)[2]));
    const samples = times(channels, (channel) => sampleAs(element, pixel(channel)));
    return channels === 1 ? samples[0] : ir.mux(point[2], samples);
  };
  const strides = interleavedStrides(channels, channels === 1 ? width : ir.mul(width, channels));
  return { definition, element, axes: axes.slice(0, strides.length), strides, valueAt };
}

export function outputHere(label: string): Definition {
  if (session.active) return { ...definitionHere(label), label };
  return refuse("outside-pipeline", "An output is made outside a pipeline.", "Return it from a pipeline's body.");
}

/** An interleaved image. `define` gives a number for `(x, y, c)`, or all channels for `(x, y)`. */
export const toImage = intrinsic(
  <Element extends PublicElement>(
    type: ElementType<Element>,
    size: readonly number[],
    define: Func<number | boolean | readonly number[]>,
    options?: OutputOptions,
  ): Output<ImageResult<Element>> => {
    const definition = outputHere("output");
    const element = elementOf(type, "toImage");
    if (!Array.isArray(size) || size.length < 2 || size.length > 3) {
      badArgument("The size given to toImage", size, "[width, height] or [width, height, channels]");
    }
    requireCallback(define, "The function given to toImage");
    const sizes = sizesOf(size.slice(0, 2));
    const channels = requireExtent(size[2] ?? 1, "An output's channel count");
    const takesChannel = size[2] !== undefined && arityOf(define) > 2;
    const channelsGiven = size[2] !== undefined;
    const layer = planeLayer(definition, element, sizes, channels, (point) => {
      const [x, y] = coordinateValues(point);
      if (takesChannel) return (c) => channelOf(invoke(define, undefined, [x, y, c]), c, channels);
      const pixel = invoke(define, undefined, [x, y]);
      return (c) => (channelsGiven ? channelOf(pixel, c, channels) : pixel);
    });
    return new OutputPlan({ kind: "image", element, channels }, sizes, [layer], options) as never;
  },
);

/** A row-major array. */
export const toArray = intrinsic(
  <Element extends PublicElement>(
    type: ElementType<Element>,
    shape: readonly number[],
    define: Func<number | boolean>,
    options?: OutputOptions,
  ): Output<ArrayResult<Element>> => {
    const definition = outputHere("output");
    const element = elementOf(type, "toArray");
    if (!Array.isArray(shape)) badArgument("The shape given to toArray", shape, "a list of extents");
    requireCallback(define, "The function given to toArray");
    const sizes = sizesOf(shape);
    const layer: Layer = {
      definition,
      element,
      axes: sizes.map((size, axis) => [`i${axis}`, size]),
      strides: rowMajorStrides(sizes),
      valueAt: (point) => sampleAs(element, invoke(define, undefined, coordinateValues(point))),
    };
    return new OutputPlan({ kind: "array", element, rank: sizes.length }, sizes, [layer], options) as never;
  },
);
