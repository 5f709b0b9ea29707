import { ELEMENTS, isRealElement, type PublicElement } from "../base/elements.ts";
import { jsonOf } from "../base/json.ts";
import { FRAME_FORMAT_NAMES, type FrameFormatName } from "../formats/frames.ts";
import { intrinsic } from "../trace/functions.ts";
import { badArgument, requireExtent, requireFormat } from "./checks.ts";
import { type ElementType, elementOf } from "./elements.ts";

// The leaves of a pipeline's declaration.

export interface ImageInput<Element extends PublicElement = PublicElement, Channels extends number = number> {
  readonly kind: "image";
  readonly elements: readonly Element[];
  readonly channelCounts: readonly Channels[];
}

export interface ArrayInput<Element extends PublicElement = PublicElement> {
  readonly kind: "array";
  readonly element: Element;
  readonly shape: readonly (number | string)[];
}

export interface FrameInput<Format extends FrameFormatName = FrameFormatName> {
  readonly kind: "frame";
  readonly formats: readonly Format[];
}

export interface Limits {
  readonly min?: number;
  readonly max?: number;
}

export interface ScalarInput<Fallback extends number | undefined = number | undefined> extends Limits {
  readonly kind: "scalar";
  readonly element: PublicElement;
  readonly fallback: Fallback;
}

export interface ConstantInput<Value = unknown> {
  readonly kind: "constant";
  readonly fallback: Value;
}

export type Input = ConstantInput | ImageInput | ArrayInput | FrameInput | ScalarInput;

/** A tree of plain objects and arrays with inputs for leaves. */
export type Inputs = Input | readonly Inputs[] | { readonly [name: string]: Inputs };

const leaves = new WeakSet<object>();

export function isInput(value: unknown): value is Input {
  return leaves.has(value as object);
}

function leaf<Leaf extends Input>(input: Leaf): Leaf {
  leaves.add(Object.freeze(input));
  return input;
}

/** A list of which a call may give any one. The pipeline is built once for each that it meets. */
function choicesOf<Choice>(given: unknown, subject: string, check: (each: unknown) => Choice): Choice[] {
  if (!Array.isArray(given)) return [check(given)];
  return given.length > 0 ? Array.from(given, (each) => check(each)) : badArgument(subject, given, "a list of some");
}

/** An image with interleaved channels. */
export const image = intrinsic(
  <Element extends PublicElement, Channels extends number = 1>(
    type: ElementType<Element> | readonly ElementType<Element>[],
    channels?: Channels | readonly Channels[],
  ): ImageInput<Element, NoInfer<Channels>> => {
    const subject = "An image's channel count";
    return leaf({
      kind: "image",
      elements: choicesOf(type, "An image's type", (each) => elementOf(each, "image") as Element),
      channelCounts: choicesOf(channels ?? 1, subject, (each) => requireExtent(each, subject) as Channels),
    });
  },
);

/** A row-major array. Extents with the same name must be equal. */
export const array = intrinsic(
  <Element extends PublicElement>(
    type: ElementType<Element>,
    shape: readonly (number | string)[],
  ): ArrayInput<Element> => {
    if (!Array.isArray(shape)) badArgument("An array's shape", shape, "a list of numbers and names");
    const extents = shape.map((each) => (typeof each === "string" ? each : requireExtent(each, "An array's extent")));
    return leaf({ kind: "array", element: elementOf(type, "array") as Element, shape: extents });
  },
);

/** A video frame of one format, of any in a list, or of any at all. */
export const frame = intrinsic(
  <Format extends FrameFormatName = FrameFormatName>(
    format?: Format | readonly Format[],
  ): FrameInput<NoInfer<Format>> =>
    leaf({
      kind: "frame",
      formats: choicesOf(format ?? FRAME_FORMAT_NAMES, "The frame format", requireFormat) as Format[],
    }),
);

/** Any JSON value, which the body sees as itself. The pipeline is built once for each value that it meets. */
export const constant = intrinsic(<Value>(fallback: Value): ConstantInput<Value> => {
  const text = jsonOf(fallback) ?? badArgument("A constant's default", fallback, "a JSON value");
  return leaf({ kind: "constant", fallback: JSON.parse(text) });
});

interface DeclareScalar {
  (type: ElementType, fallback?: undefined, limits?: Limits): ScalarInput<undefined>;
  (type: ElementType, fallback: number, limits?: Limits): ScalarInput<number>;
}

/** A number that can change from call to call without recompiling. */
export const scalar = intrinsic((type: ElementType, fallback?: number, limits: Limits = {}): ScalarInput => {
  const element = elementOf(type, "scalar");
  const check = (subject: string, value: unknown, low: number, high: number): void => {
    const fits = typeof value === "number" && value >= low && value <= high;
    if (value === undefined || (fits && (isRealElement(element) || Number.isInteger(value)))) return;
    badArgument(subject, value, `a ${isRealElement(element) ? "" : "whole "}number from ${low} to ${high}`);
  };
  const { min, max } = limits;
  const widest = ELEMENTS[element];
  check("A scalar's minimum", min, widest.min, widest.max);
  check("A scalar's maximum", max, min ?? widest.min, widest.max);
  check("A scalar's default", fallback, min ?? widest.min, max ?? widest.max);
  return leaf({ kind: "scalar", element, fallback, min, max });
}) as DeclareScalar;
