import { ELEMENTS, type PublicElement, type Samples } from "../base/elements.ts";
import { type OutputSignature, type OutputTree, sizeCountOf } from "../base/signature.ts";
import { type ColorSpace, inheritedColorSpace } from "../formats/color.ts";
import {
  bytesPerElementOf,
  FRAME_FORMATS,
  type FrameFormatName,
  packedByteLength,
  packPlanes,
} from "../formats/frames.ts";
import { isRowMajor, productOf } from "./array-argument.ts";
import { checkElementCount, checkExtent, checkSamples, type Fields, isList, isObject, sliceOf } from "./checks.ts";
import { elementsOf, layoutOf, readLayout } from "./frames/checked-frame.ts";
import type { FlatArguments } from "./reader.ts";
import { refuse } from "./refusals.ts";

/** A result for the caller, and the buffers in it that the program fills. */
export interface Destination {
  readonly result: object;
  readonly outputs: readonly Samples[];
}

/** Checks the computed `sizes`, and makes a result of them unless `into` is an earlier one. */
export type DestinationMaker = (sizes: readonly number[], into: unknown, args: FlatArguments) => Destination;

/** What tells the kinds of result apart. */
interface ResultForm {
  readonly element: PublicElement;
  readonly Storage: new (length: number) => Samples;
  readonly sizeName: (axis: number) => string;
  length(sizes: readonly number[]): number;
  /** All fields but `data`. */
  fields(sizes: readonly number[]): object;
  /** Fields that follow the arguments, and so are renewed in an earlier result. */
  tags?(args: FlatArguments): object;
  /** Whether `earlier` has those fields, and describes densely packed data. */
  matches(earlier: Fields, sizes: readonly number[]): boolean;
  split(data: Samples, sizes: readonly number[]): Samples[];
}

/** What the leaves of one result have used so far. */
interface Progress {
  readonly sizes: readonly number[];
  sizesUsed: number;
  readonly args: FlatArguments;
  readonly outputs: Samples[];
}

/** Makes one part of the result, or checks that part of `into`. */
type PartMaker = (into: unknown, progress: Progress) => object;

export function destinationMaker(output: OutputTree): DestinationMaker {
  const make = partMaker(output, "");
  return (sizes, into, args) => {
    const outputs: Samples[] = [];
    return { result: make(into, { sizes, sizesUsed: 0, args, outputs }), outputs };
  };
}

function partMaker(output: OutputTree, path: string): PartMaker {
  if (output.kind !== "list" && output.kind !== "record") return leafMaker(output, path);
  const parts =
    output.kind === "list"
      ? output.items.map((item, index) => [index, partMaker(item, `${path}[${index}]`)] as const)
      : output.fields.map(([key, field]) => [key, partMaker(field, `${path}.${key}`)] as const);
  return (into, progress) => {
    if (into === undefined) {
      const made = parts.map(([key, make]) => [key, make(undefined, progress)] as const);
      return output.kind === "list" ? made.map(([, part]) => part) : Object.fromEntries(made);
    }
    if (!isObject(into)) return refuseInto(path, "a group of outputs");
    for (const [key, make] of parts) make(into[key] ?? null, progress);
    return into;
  };
}

function leafMaker(output: OutputSignature, path: string): PartMaker {
  const form = formOf(output);
  const sizeCount = sizeCountOf(output);
  const [name, subject] = [`the result${path}`, `The result${path}`];

  function checkEarlier(into: unknown, sizes: readonly number[], length: number, progress: Progress): Samples {
    const isMatch = isObject(into) && form.matches(into, sizes);
    const data = isMatch ? checkSamples(into.data, form.element, `into${path}`) : undefined;
    if (data?.length !== length) refuseInto(path, `${JSON.stringify(form.fields(sizes))} with ${length} elements`);
    if (progress.args.sources.some((source) => overlap(source, data))) {
      refuse(
        "into-overlaps-input",
        `into${path} shares memory with an input.`,
        "Alternate between two results instead.",
      );
    }
    if (progress.outputs.some((other) => overlap(other, data))) refuseInto(path, "apart from the other outputs");
    return data;
  }

  return (into, progress) => {
    const sizes = progress.sizes.slice(progress.sizesUsed, progress.sizesUsed + sizeCount);
    progress.sizesUsed += sizeCount;
    for (let axis = 0; axis < sizeCount; axis++) checkExtent(sizes[axis], name, form.sizeName(axis));
    const length = checkElementCount(form.length(sizes), subject);
    const data = into === undefined ? allocate(form, length) : checkEarlier(into, sizes, length, progress);
    progress.outputs.push(...form.split(data, sizes));
    return Object.assign(into ?? { data, ...form.fields(sizes) }, form.tags?.(progress.args));
  };
}

function refuseInto(path: string, expected: string): never {
  refuse(
    "wrong-into",
    `into${path} does not match the result, which is ${expected}.`,
    "Pass an earlier result of the same size, or leave into out.",
  );
}

function allocate({ Storage }: ResultForm, length: number): Samples {
  try {
    return new Storage(length);
  } catch {
    refuse("out-of-memory", `There is no memory for a result of ${length} elements.`, "Work in parts.");
  }
}

function overlap(a: Samples, b: Samples): boolean {
  return (
    a.buffer === b.buffer && a.byteOffset < b.byteOffset + b.byteLength && b.byteOffset < a.byteOffset + a.byteLength
  );
}

const whole = (data: Samples): Samples[] => [data];
const widthOrHeight = (axis: number): string => (axis === 0 ? "width" : "height");

function formOf(output: OutputSignature): ResultForm {
  switch (output.kind) {
    case "image":
      return imageForm(output.element, output.channels);
    case "array":
      return arrayForm(output.element);
    case "frame":
      return frameForm(output.format as FrameFormatName, output.colorSpace ?? {});
  }
}

function imageForm(element: PublicElement, channels: number): ResultForm {
  return {
    element,
    // `new ImageData` takes no other kind of bytes.
    Storage: element === "u8" ? Uint8ClampedArray : ELEMENTS[element].Storage,
    sizeName: widthOrHeight,
    length: ([width, height]) => width * height * channels,
    fields: ([width, height]) => ({ width, height, channels }),
    matches: (earlier, [width, height]) =>
      earlier.width === width &&
      earlier.height === height &&
      (earlier.channels ?? channels) === channels &&
      (earlier.stride ?? width * channels) === width * channels,
    split: whole,
  };
}

function arrayForm(element: PublicElement): ResultForm {
  return {
    element,
    Storage: ELEMENTS[element].Storage,
    sizeName: () => "extent",
    length: productOf,
    fields: (sizes) => ({ shape: [...sizes] }),
    matches: ({ shape, strides }, sizes) =>
      isList(shape) &&
      shape.length === sizes.length &&
      sizes.every((size, axis) => shape[axis] === size) &&
      (strides === undefined || (isList(strides) && isRowMajor(sizes, strides))),
    split: whole,
  };
}

function frameForm(name: FrameFormatName, stated: ColorSpace): ResultForm {
  const format = FRAME_FORMATS[name];
  const bytes = bytesPerElementOf(format);
  return {
    // Whatever its depth, a frame's data is bytes, which is what its layout counts.
    element: "u8",
    Storage: Uint8Array,
    sizeName: widthOrHeight,
    length: ([width, height]) => packedByteLength(format, width, height),
    fields: ([width, height]) => ({
      format: name,
      width,
      height,
      layout: layoutOf(packPlanes(format, width, height).planes, format),
    }),
    tags: ({ firstFrame }) => ({ colorSpace: inheritedColorSpace(format, stated, firstFrame) }),
    matches(earlier, [width, height]) {
      if (earlier.format !== name || earlier.width !== width || earlier.height !== height) return false;
      if (earlier.visibleRect || (ArrayBuffer.isView(earlier.data) && earlier.data.byteOffset % bytes)) return false;
      if (earlier.layout === undefined) return true;
      const { planes } = packPlanes(format, width, height);
      return readLayout(earlier.layout, planes, bytes, "into").every(
        ({ offset, stride }, index) => offset === planes[index].offset && stride === planes[index].stride,
      );
    },
    split(data, [width, height]) {
      const elements = elementsOf(data, format, "into");
      const { planes } = packPlanes(format, width, height);
      return planes.map(({ offset, stride, rows }) => sliceOf(elements, offset, stride * rows));
    },
  };
}
