import { blackOf, codingOf, type FullColorSpace } from "../../formats/color.ts";
import {
  FRAME_FORMATS,
  type FrameComponent,
  type FrameComponentName,
  type FrameFormat,
  type FrameFormatName,
  highestCodeOf,
  pixelComponentsOf,
} from "../../formats/frames.ts";
import * as ir from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Buffer } from "../../ir/graph.ts";
import { intrinsic } from "../../trace/functions.ts";
import { made } from "../../trace/objects.ts";
import { perSession, refuse } from "../../trace/session.ts";
import type { Numeric } from "../../trace/values.ts";
import { badArgument } from "../checks.ts";
import { held, minus, over, times, weightedSum } from "../formulas.ts";
import { channelAmong, type Edge, imageOf, type Plane, sampleOf } from "../images.ts";
import { subsampled } from "../sizes.ts";
import { type ChromaFilter, reconstructed } from "./chroma.ts";

/** A frame argument, as tracing knows it. */
export interface FrameSource {
  readonly name: string;
  readonly format: FrameFormatName;
  readonly size: readonly Expr[];
  /** One for each plane. That of a packed format counts pixels rather than blocks. */
  readonly buffers: readonly Buffer[];
  /** Each field is asked about only when it is read, so a pipeline is rebuilt only for what it uses. */
  readonly colorSpace: FullColorSpace;
}

/** The frames that the pipeline declares, in order. */
export const declaredFrames = perSession((): FrameSource[] => []);

const sources = new WeakMap<object, FrameSource>();

export const sourceOfFrame = (frame: unknown): FrameSource | undefined => sources.get(frame as object);

/** How many elements of a plane go with each of its finest samples. */
export function elementsPerSample({ components }: FrameFormat, plane: number): number {
  return Math.min(...Object.values(components).flatMap((each) => (each.plane === plane ? each.step : [])));
}

function codeAt({ format, buffers }: FrameSource, { plane, offset, step }: FrameComponent, at: readonly Expr[]): Expr {
  const layout = FRAME_FORMATS[format];
  const group = elementsPerSample(layout, plane);
  const column = step === group ? at[0] : ir.add(ir.mul(at[0], step / group), Math.floor(offset / group));
  const word = ir.read(buffers[plane], group > 1 ? [column, at[1], ir.int(offset % group)] : at);
  if (layout.bitShift > 0) return ir.div(word, 2 ** layout.bitShift);
  return word.range.max > highestCodeOf(layout) ? ir.bitAnd(word, highestCodeOf(layout)) : word;
}

/** Some components of equal resolution. One that the format lacks is neutral, or opaque. */
export function componentPlane(source: FrameSource, names: readonly FrameComponentName[]): Plane {
  const format = FRAME_FORMATS[source.format];
  const black = (): number[] => {
    const pixel = blackOf(format, source.colorSpace);
    return names.map((name) => pixel[pixelComponentsOf(format).indexOf(name)]);
  };
  const load = (at: readonly Expr[], channel: Expr): Numeric => {
    const codes = names.map((name, index) => {
      const component = format.components[name];
      if (component) return sampleOf(codeAt(source, component, at));
      return name === "a" ? highestCodeOf(format) : black()[index];
    });
    return channelAmong(codes, channel);
  };
  const size = subsampled(source.size, format.components[names[0]]?.subsampling ?? [1, 1]);
  return { name: `${source.name}.${names.join("")}`, size, channels: names.length, load, black };
}

/** Whole pixels, as the codes of (y, u, v, a) or (r, g, b, a). */
export function pixelPlane(source: FrameSource, filter: ChromaFilter): Plane {
  const { name, size, colorSpace } = source;
  const format = FRAME_FORMATS[source.format];
  const codesAt = (at: readonly Expr[]): Numeric[] =>
    pixelComponentsOf(format).map((component) => {
      const plane = componentPlane(source, [component]);
      const read = (point: readonly Expr[]): Numeric => plane.load(point, ir.int(0));
      const isChroma = component === "u" || component === "v";
      return isChroma ? reconstructed(read, plane.size, at, format, colorSpace, filter) : read(at);
    });
  const load = (at: readonly Expr[], channel: Expr): Numeric => channelAmong(codesAt(at), channel);
  return { name, size, channels: 4, load, black: () => blackOf(format, colorSpace) };
}

function decoded(source: FrameSource, codes: readonly Numeric[]): Numeric[] {
  const format = FRAME_FORMATS[source.format];
  const unclamped = (): Numeric[] => {
    if (format.model === "rgb") return codes.slice(0, 3).map((code) => over(code, highestCodeOf(format)));
    const { origin, toRgb } = codingOf(format, source.colorSpace);
    const centred = origin.map((zero, index) => (zero === 0 ? codes[index] : minus(codes[index], zero)));
    return toRgb.map((row) => weightedSum(row, centred));
  };
  return unclamped().map((value) => held(value, 0, 1));
}

/** Red, green, blue and perhaps alpha, from 0 to 1. */
export function colorPlane(source: FrameSource, filter: ChromaFilter, channels: 3 | 4): Plane {
  const format = FRAME_FORMATS[source.format];
  const highest = highestCodeOf(format);
  const codes = pixelPlane(source, filter);
  const decode = (pixel: readonly Numeric[]): Numeric[] =>
    channels === 3 ? decoded(source, pixel) : [...decoded(source, pixel), over(pixel[3], highest)];
  const encode = (pixel: readonly Numeric[]): Numeric[] => {
    const { origin, fromRgb } = codingOf(format, source.colorSpace);
    return [...fromRgb.map((row, index) => weightedSum(row, pixel, origin[index])), times(pixel[3] ?? 1, highest)];
  };
  return {
    name: `${source.name}.${"rgba".slice(0, channels)}`,
    size: source.size,
    channels,
    load: (at, channel) => channelAmong(decode([0, 1, 2, 3].map((each) => codes.load(at, ir.int(each)))), channel),
    black: () => [0, 0, 0, format.components.a ? 0 : 1].slice(0, channels),
    coded: { codes, decode, encode },
  };
}

const PLANE_VIEWS = ["y", "u", "v", "uv", "r", "g", "b", "a"];

/** What the body sees of a frame: an image of whole pixels, with its other views as properties. */
export function frameOf(source: FrameSource, filter: ChromaFilter = "nearest", edge: Edge = "clamp"): object {
  const format = FRAME_FORMATS[source.format];
  const order = pixelComponentsOf(format);
  const frame = imageOf(pixelPlane(source, filter), edge, (other) => frameOf(source, filter, other));
  sources.set(frame, source);

  for (const key of PLANE_VIEWS) {
    const names = [...key] as FrameComponentName[];
    if (!order.includes(names[0])) {
      Object.defineProperty(frame, key, { get: () => refuseView(source, key) });
      continue;
    }
    const own = typeof edge === "string" ? edge : names.map((name) => edge[order.indexOf(name)]);
    // Spreading a frame gives the planes that it stores.
    const enumerable = key in format.components;
    Object.defineProperty(frame, key, { value: imageOf(componentPlane(source, names), own), enumerable });
  }
  const colors = (channels: 3 | 4): PropertyDescriptor => {
    const plane = colorPlane(source, filter, channels);
    return { value: imageOf(plane, typeof edge === "string" ? edge : plane.coded?.decode(edge)) };
  };
  const chroma = intrinsic((kind: unknown) =>
    kind === "nearest" || kind === "linear"
      ? frameOf(source, kind, edge)
      : badArgument("A chroma filter", kind, '"nearest" or "linear"'),
  );
  const toRgb = intrinsic((codes: unknown) =>
    Array.isArray(codes) && codes.length >= 3
      ? made(decoded(source, codes))
      : badArgument("The argument of toRgb", codes, "a list of a pixel's codes"),
  );
  return Object.defineProperties(frame, {
    rgb: colors(3),
    rgba: colors(4),
    chroma: { value: chroma },
    toRgb: { value: toRgb },
    format: { value: source.format },
    colorSpace: { value: source.colorSpace },
  });
}

function refuseView({ name, format }: FrameSource, key: string): never {
  return refuse(
    "missing-plane",
    `The frame \`${name}\` is ${format}, which has no \`${key}\`.`,
    "Read `.rgb`, which every format has, or test `.format` first.",
  );
}
