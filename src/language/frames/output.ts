import {
  type ColorSpace,
  codingOf,
  completeColorSpace,
  type FullColorSpace,
  quantizationOf,
  statedColorSpace,
} from "../../formats/color.ts";
import type { FrameResult } from "../../formats/frame-data.ts";
import {
  FRAME_FORMATS,
  type FrameComponentName,
  type FrameFormat,
  type FrameFormatName,
  highestCodeOf,
  pixelComponentsOf,
} from "../../formats/frames.ts";
import * as ir from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import { invoke } from "../../trace/calls.ts";
import { coordinateOf } from "../../trace/coordinates.ts";
import { arityOf, intrinsic } from "../../trace/functions.ts";
import { distribute } from "../../trace/merge.ts";
import { isObject, made } from "../../trace/objects.ts";
import { Choice, type Numeric } from "../../trace/values.ts";
import { badArgument, requireCallback, requireFormat } from "../checks.ts";
import { convert } from "../elements.ts";
import { held, times, weightedSum } from "../formulas.ts";
import { func } from "../func.ts";
import { viewOf } from "../images.ts";
import { channelOf, type OutputOptions, OutputPlan, outputHere, planeLayer, requireSample } from "../outputs.ts";
import { sizesOf, subsampled } from "../sizes.ts";
import { coordinateValues } from "../stages.ts";
import type { Frame, Func, Output } from "../types.ts";
import { decimated } from "./chroma.ts";
import { declaredFrames, type FrameSource, sourceOfFrame } from "./input.ts";

/** Each component's codes, as a function of `(x, y)` in its own resolution. Alpha is opaque unless given. */
type Planes<Names extends string> = { readonly [Name in Names]: Func } & { readonly a?: Func };

export type FrameDefinition =
  | Frame
  | ((
      | Planes<"y" | "u" | "v">
      | Planes<"y">
      | Planes<"r" | "g" | "b">
      | { readonly rgb: Func<number | readonly number[]>; readonly a?: Func }
    ) & { readonly colorSpace?: ColorSpace });

/** What is written: a code for each component at each of its points, yet to be rounded. */
interface Content {
  readonly colorSpace: Partial<FullColorSpace>;
  codeAt(name: FrameComponentName, at: readonly Expr[]): unknown;
}

const read = (define: unknown, at: readonly Expr[], ...rest: unknown[]): unknown =>
  invoke(define, undefined, [...coordinateValues(at), ...rest]);

const isChroma = (name: FrameComponentName): boolean => name === "u" || name === "v";

function fromPlanes(format: FrameFormat, given: Record<string, unknown>, stated: Content["colorSpace"]): Content {
  for (const name in format.components) {
    if (name !== "a" || given.a !== undefined) requireCallback(given[name], `The \`${name}\` given to toFrame`);
  }
  return { colorSpace: stated, codeAt: (name, at) => (given[name] ? read(given[name], at) : highestCodeOf(format)) };
}

/** A frame keeps the matrix, range and siting of the first one that the pipeline takes, unless told otherwise. */
function codingFields(format: FrameFormat, stated: Content["colorSpace"], model?: FrameSource): FullColorSpace {
  if (
    format.model === "rgb" ||
    !model ||
    FRAME_FORMATS[model.format].model === "rgb" ||
    (!stated.matrix && model.colorSpace.matrix === "rgb")
  ) {
    return completeColorSpace(format, stated);
  }
  const inherited = (["matrix", "fullRange", "siting"] as const).map((field) => [
    field,
    stated[field] ?? model.colorSpace[field],
  ]);
  return { ...stated, ...Object.fromEntries(inherited) };
}

function alphaOf(pixel: unknown): unknown {
  if (pixel instanceof Choice) return distribute(pixel, alphaOf);
  return Array.isArray(pixel) && pixel.length > 3 ? pixel[3] : 1;
}

function colorsOf(rgb: unknown): (at: readonly Expr[]) => readonly Numeric[] {
  requireCallback(rgb, "The `rgb` given to toFrame");
  const view = viewOf(rgb);
  // A frame's own colours need no clamp, and cost too little to store.
  if (view?.plane.coded && typeof view.edge === "string") return (at) => read(rgb, at) as Numeric[];
  const takesChannel = arityOf(rgb) > 2 && !(view && view.plane.channels > 1);
  const pixelAt = (x: number, y: number): Numeric[] => {
    const whole = takesChannel ? undefined : invoke(rgb, undefined, [x, y]);
    const valueAt = (channel: number): unknown => whole ?? invoke(rgb, undefined, [x, y, channel]);
    const first = valueAt(0);
    const colors = [first, valueAt(1), valueAt(2)].map((value, channel) => channelOf(value, channel, 3));
    return made([...colors, alphaOf(first)].map((each) => held(requireSample(each), 0, 1)));
  };
  const stage = func(intrinsic(pixelAt, 2));
  return (at) => read(stage, at) as Numeric[];
}

function fromColors(
  format: FrameFormat,
  size: readonly Expr[],
  { rgb, a }: Record<string, unknown>,
  colorSpace: FullColorSpace,
): Content {
  const colorAt = colorsOf(rgb);
  if (a !== undefined) requireCallback(a, "The `a` given to toFrame");
  const { origin, fromRgb } = codingOf(format, colorSpace);
  // Filtering comes before the matrix and is a stage, so that U and V share it.
  const filteredAt = (x: number, y: number): Numeric[] => {
    const at = [x, y].map((each) => coordinateOf(each, "A coordinate"));
    return made(
      [0, 1, 2].map((channel) => decimated((point) => colorAt(point)[channel], size, at, format, colorSpace)),
    );
  };
  const filtered = func(intrinsic(filteredAt, 2));
  const codeAt = (name: FrameComponentName, at: readonly Expr[]): unknown => {
    if (name === "a") return a ? read(a, at) : times(colorAt(at)[3] ?? 1, highestCodeOf(format));
    const color = isChroma(name) ? (read(filtered, at) as Numeric[]) : colorAt(at);
    const index = pixelComponentsOf(format).indexOf(name);
    return weightedSum(fromRgb[index], color, origin[index]);
  };
  return { colorSpace, codeAt };
}

/** Within one colour model codes are only resampled and rescaled, so those outside the RGB cube survive. */
function fromFrame(format: FrameFormat, size: readonly Expr[], frame: Frame, source: FrameSource): Content {
  const from = FRAME_FORMATS[source.format];
  const own = source === declaredFrames()[0] ? {} : statedOf(source.colorSpace);
  if (from.model !== format.model) {
    const { transfer, primaries } = own;
    const colorSpace = completeColorSpace(format, statedOf({ transfer, primaries }));
    return fromColors(format, size, { rgb: frame.rgba }, colorSpace);
  }
  const isAligned = from.chroma.every((step, axis) => step === format.chroma[axis]);
  const smooth = frame.chroma("linear");
  const codeAt = (name: FrameComponentName, at: readonly Expr[]): Numeric => {
    const channel = pixelComponentsOf(format).indexOf(name);
    const code =
      isChroma(name) && !isAligned
        ? decimated((point) => read(smooth, point, channel) as Numeric, size, at, format, source.colorSpace)
        : (read(frame[name], at) as Numeric);
    if (from.bitDepth === format.bitDepth) return code;
    const fullRange = name === "a" || source.colorSpace.fullRange;
    const kind = isChroma(name) ? "chroma" : "luma";
    const [[oldZero, oldSpan], [zero, span]] = [from, format].map((each) => quantizationOf(each, fullRange)[kind]);
    return weightedSum([span / oldSpan], [code], zero - (oldZero * span) / oldSpan);
  };
  return { colorSpace: own, codeAt };
}

function statedOf(colorSpace: unknown): Content["colorSpace"] {
  return statedColorSpace(colorSpace, (suffix, value, expected) =>
    badArgument(`toFrame's colorSpace${suffix}`, value, expected),
  );
}

/** A frame that is spread brings its sizes along. */
const DEFINITION_FIELDS = /^([yuvrgba]|rgb|colorSpace|width|height)$/;

function contentOf(format: FrameFormat, size: readonly Expr[], define: unknown): Content {
  const source = sourceOfFrame(define);
  if (source) return fromFrame(format, size, define as Frame, source);
  if (!isObject(define) || typeof define === "function") {
    badArgument("The definition given to toFrame", define, "{ y, u, v }, { rgb } or a frame");
  }
  const given = define as Record<string, unknown>;
  for (const key in given) {
    if (!DEFINITION_FIELDS.test(key)) badArgument("A field given to toFrame", key, "a component, rgb or colorSpace");
  }
  const stated = statedOf(given.colorSpace);
  if (given.rgb === undefined) return fromPlanes(format, given, stated);
  return fromColors(format, size, given, codingFields(format, stated, declaredFrames()[0]));
}

/** A code is rounded and held to its depth, and its spare bits are 0. */
function elementFor(format: FrameFormat, code: unknown): Numeric {
  if (format.bitDepth % 8 === 0) return convert(format.element, requireSample(code));
  const bounded = held(requireSample(code), 0, highestCodeOf(format));
  return weightedSum([2 ** format.bitShift], [convert(format.element, bounded)]);
}

/** A video frame, from its planes, from RGB, or from another frame. */
export const toFrame = intrinsic(
  <Format extends FrameFormatName>(
    name: Format,
    size: readonly number[],
    define: FrameDefinition,
    options?: OutputOptions,
  ): Output<FrameResult<Format>> => {
    const format = FRAME_FORMATS[requireFormat(name)];
    if (!Array.isArray(size) || size.length !== 2) badArgument("The size given to toFrame", size, "[width, height]");
    const sizes = sizesOf(size);
    const { colorSpace, codeAt } = contentOf(format, sizes, define);
    const layers = format.planes.map(({ samples, blockWidth, blockHeight }) => {
      const sampleAt = ([x, y]: readonly Expr[], offset: number): Numeric => {
        const component = samples[offset] as FrameComponentName;
        const place = format.components[component];
        // Padding is opaque, for a reader that takes it for alpha.
        if (!place) return elementFor(format, highestCodeOf(format));
        const perBlock = samples.length / place.step;
        if (perBlock === 1) return elementFor(format, codeAt(component, [x, y]));
        // The last block of an odd row repeats its pixel.
        const column = ir.add(ir.mul(x, perBlock), Math.floor(offset / place.step));
        return elementFor(format, codeAt(component, [ir.min(column, ir.sub(sizes[0], 1)), y]));
      };
      return planeLayer(
        outputHere(`output.${samples}`),
        format.element,
        subsampled(sizes, [blockWidth, blockHeight]),
        samples.length,
        (point) => (offset) => sampleAt(point, offset as number),
      );
    });
    return new OutputPlan(
      { kind: "frame", format: name, colorSpace },
      sizes,
      layers,
      options,
      2 ** format.bitShift,
    ) as never;
  },
);
