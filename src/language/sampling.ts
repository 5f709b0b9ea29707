import { invoke } from "../trace/calls.ts";
import { intrinsic } from "../trace/functions.ts";
import { applyNumericBuiltIn } from "../trace/math.ts";
import { isPlainObject, made } from "../trace/objects.ts";
import { refuse } from "../trace/session.ts";
import type { Numeric } from "../trace/values.ts";
import { badArgument, requireCallback, requireCoordinateCount } from "./checks.ts";
import { mix } from "./elements.ts";
import { minus, plus, times } from "./formulas.ts";
import { channelAmong, channelChecker, edgeOf, imageOf, sizeOf, type View, viewOf } from "./images.ts";
import type { Channelled, EdgeChoice, Func } from "./types.ts";

export interface SamplerOptions {
  /** "linear" by default. */
  readonly filter?: "linear" | "nearest";
  /** For each tap outside the image. The default is the image's own rule. */
  readonly edge?: EdgeChoice;
  /** Whether coordinates run from 0 to 1 across the image. */
  readonly normalized?: boolean;
}

type Filter = (tap: (x: unknown, y: unknown) => unknown, x: unknown, y: unknown) => unknown;

const floor = (value: unknown): unknown => applyNumericBuiltIn(Math.floor, [value]);

function blend(a: unknown, b: unknown, weight: unknown): unknown {
  if (!Array.isArray(a)) return mix(a as number, b as number, weight as number);
  return made(a.map((each, index) => blend(each, (b as unknown[])[index], weight)));
}

const FILTERS: Readonly<Record<string, Filter>> = {
  nearest: (tap, x, y) => tap(floor(x), floor(y)),
  linear(tap, x, y) {
    const [across, down] = [minus(x, 0.5), minus(y, 0.5)];
    const [left, top] = [floor(across), floor(down)];
    const row = (at: unknown): unknown => blend(tap(left, at), tap(plus(left, 1), at), minus(across, left));
    return blend(row(top), row(plus(top, 1)), minus(down, top));
  },
};

type Read = (x: unknown, y: unknown, rest: readonly unknown[]) => unknown;

const filtered =
  (source: unknown, filter: Filter): Read =>
  (x, y, rest) =>
    filter((i, j) => invoke(source, undefined, [i, j, ...rest]), x, y);

function filteredView({ plane, edge }: View, filter: Filter): Read {
  const { coded } = plane;
  if (!coded) return filtered(imageOf(plane, edge), filter);
  const codesAt = filtered(imageOf(coded.codes, typeof edge === "string" ? edge : coded.encode(edge)), filter);
  const channelOf = channelChecker(plane);
  return (x, y, [channel]) => {
    const pixel = coded.decode(codesAt(x, y, []) as Numeric[]);
    return channel === undefined ? made(pixel) : channelAmong(pixel, channelOf(channel));
  };
}

function readerOf(source: unknown, options: unknown): Read {
  requireCallback(source, "The function to sample");
  const shape = "{ filter, edge, normalized }";
  if (!isPlainObject(options)) badArgument("The second argument of sampler", options, shape);
  const { filter = "linear", edge, normalized = false, ...others } = options;
  for (const name in others) badArgument("An option of sampler", name, `one of ${shape}`);
  if (typeof filter !== "string" || !Object.hasOwn(FILTERS, filter)) {
    badArgument("A sampler's filter", filter, '"linear" or "nearest"');
  }
  if (typeof normalized !== "boolean") badArgument("A sampler's `normalized`", normalized, "true or false");

  const view = viewOf(source);
  if (!view) {
    if (edge === undefined && !normalized) return filtered(source, FILTERS[filter]);
    refuse(
      "bad-definition",
      "A stage has no size, so a sampler on it takes neither `edge` nor `normalized`.",
      "Give the edge rule to the image that it reads, and scale the coordinates yourself.",
    );
  }
  const { plane } = view;
  const read = filteredView(edge === undefined ? view : { plane, edge: edgeOf(plane, edge) }, FILTERS[filter]);
  const [width, height] = plane.size.map(sizeOf);
  return normalized ? (x, y, rest) => read(times(x, width), times(y, height), rest) : read;
}

interface MakeSampler {
  (source: Channelled, options?: SamplerOptions): Channelled;
  <Value>(source: Func<Value>, options?: SamplerOptions): Func<Value>;
}

/** Makes a function that reads at real coordinates, with pixel `i` centred on `i + 0.5`. */
export const sampler = intrinsic((source: unknown, options: unknown = {}) => {
  const read = readerOf(source, options);
  return intrinsic((...at: unknown[]) => {
    if (at.length < 2) requireCoordinateCount("A sampler", at.length, 2);
    return read(at[0], at[1], at.slice(2));
  });
}) as MakeSampler;

interface Sample {
  (source: Channelled, x: number, y: number): number[];
  <Value>(source: Func<Value>, x: number, y: number, ...rest: number[]): Value;
}

/** Blends the four pixels around a point. */
export const sample = intrinsic((source: Func, ...at: number[]) => sampler(source)(...at)) as Sample;
