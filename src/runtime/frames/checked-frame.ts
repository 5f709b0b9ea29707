import { ELEMENTS, type Samples } from "../../base/elements.ts";
import { MAX_ELEMENTS } from "../../base/limits.ts";
import { completeColorSpace, type FullColorSpace, statedColorSpace } from "../../formats/color.ts";
import type { PlaneLayout, Rect } from "../../formats/frame-data.ts";
import {
  bytesPerElementOf,
  FRAME_FORMAT_NAMES,
  FRAME_FORMATS,
  type FrameFormat,
  type FrameFormatName,
  type PlanePlacement,
  packPlanes,
  type Subsampling,
} from "../../formats/frames.ts";
import {
  checkElementCount,
  checkExtent,
  checkSamples,
  type Fields,
  isObject,
  isWholeBetween,
  refuseKind,
  sliceOf,
  tagOf,
} from "../checks.ts";
import { describe, refuse } from "../refusals.ts";

/** Just the elements that a plane's rows cover. */
export interface PlaneData {
  readonly samples: Samples;
  readonly stride: number;
}

/** The visible part of a caller's frame. */
export interface CheckedFrame {
  readonly format: FrameFormatName;
  readonly width: number;
  readonly height: number;
  readonly planes: readonly PlaneData[];
  readonly colorSpace: FullColorSpace;
}

export function checkFormat(
  format: unknown,
  subject: string,
  choices: readonly unknown[] = FRAME_FORMAT_NAMES,
): FrameFormatName {
  if (choices.includes(format)) return format as FrameFormatName;
  const isAny = choices.length === FRAME_FORMAT_NAMES.length;
  refuse(
    "wrong-format",
    `${subject} is ${describe(format)}${isAny ? "" : `, but the pipeline declares ${choices.join(", ")}`}.`,
    isAny ? `Give one of ${choices.join(", ")}.` : "Convert the frame, or list its format in frame([…]).",
  );
}

export function checkColorSpace(given: unknown, format: FrameFormatName, path: () => string): FullColorSpace {
  const stated = statedColorSpace(given, (suffix, value, expected) =>
    refuse("bad-color-space", `${path()}.colorSpace${suffix} is ${describe(value)}.`, `Give ${expected}.`),
  );
  return completeColorSpace(FRAME_FORMATS[format], stated);
}

export function checkFrame(value: unknown, path: string, formats?: readonly string[]): CheckedFrame {
  if (!isObject(value)) refuseKind(value, path, "a frame, as { format, width, height, data }");
  const format = checkFormat(value.format, `${path}.format`, formats);
  const width = checkExtent(value.width ?? value.codedWidth, path, "width");
  const height = checkExtent(value.height ?? value.codedHeight, path, "height");
  const colorSpace = checkColorSpace(value.colorSpace, format, () => path);
  const whole = { format, width, height, planes: planesOf(value, format, width, height, path), colorSpace };
  if (value.visibleRect === undefined || value.visibleRect === null) return whole;
  return cropped(whole, checkRect(value.visibleRect, whole, FRAME_FORMATS[format].chroma, `${path}.visibleRect`));
}

const spanOf = ({ stride, rows }: PlanePlacement, row: number): number => (rows - 1) * stride + row;

function planesOf(value: Fields, name: FrameFormatName, width: number, height: number, path: string): PlaneData[] {
  const format = FRAME_FORMATS[name];
  const bytes = bytesPerElementOf(format);
  const packed = packPlanes(format, width, height);
  checkElementCount(packed.length, path);
  const isSplit = Array.isArray(value.data);
  const given = (isSplit ? value.data : [value.data]) as unknown[];
  if (isSplit && given.length !== packed.planes.length) {
    refuseKind(value.data, `${path}.data`, `one buffer, or one for each of the ${packed.planes.length} planes`);
  }
  const buffers = given.map((each) => elementsOf(each, format, path));
  const tight = isSplit ? packed.planes.map((plane) => ({ ...plane, offset: 0 })) : packed.planes;
  const placements = value.layout === undefined ? tight : readLayout(value.layout, packed.planes, bytes, path);
  if (!isSplit && value.layout !== undefined) checkApart(placements, packed.planes, path);

  return placements.map((placement, index) => {
    const data = buffers[isSplit ? index : 0];
    const { byteLength } = given[isSplit ? index : 0] as ArrayBufferView;
    const refuseLength = (due: string, elements: number): never =>
      refuse(
        "wrong-length",
        `${path}.data${isSplit ? `[${index}]` : ""} has ${byteLength} bytes, but ${due} ${elements * bytes}.`,
        "Make the data agree with the format and sizes, or describe its padding in `layout`.",
      );
    const length = checkElementCount(spanOf(placement, packed.planes[index].stride), path);
    const due = isSplit ? length : packed.length;
    if (value.layout === undefined && byteLength !== due * bytes) {
      refuseLength(`${isSplit ? "that plane of " : ""}a ${width}×${height} ${name} frame has`, due);
    }
    if (placement.offset + length > data.length) refuseLength(`plane ${index} ends at`, placement.offset + length);
    return { samples: sliceOf(data, placement.offset, length), stride: placement.stride };
  });
}

/** A frame's data as its format's elements. Words that lie at an odd address are copied. */
export function elementsOf(given: unknown, { element }: FrameFormat, path: string): Samples {
  const data = /^(Shared)?ArrayBuffer$/.test(String(tagOf(given))) ? new Uint8Array(given as ArrayBuffer) : given;
  if (element === "u8" || !/^Uint8/.test(String(tagOf(data)))) return checkSamples(data, element, path);
  const bytes = data as Uint8Array;
  const aligned = bytes.byteOffset % 2 === 0 ? bytes : new Uint8Array(bytes);
  return new ELEMENTS[element].Storage(aligned.buffer as ArrayBuffer, aligned.byteOffset, aligned.length >>> 1);
}

/** A layout counts bytes, as in WebCodecs. */
export function readLayout(
  layout: unknown,
  packed: readonly PlanePlacement[],
  bytes: number,
  path: string,
): PlanePlacement[] {
  if (!Array.isArray(layout) || layout.length !== packed.length) {
    refuseKind(layout, `${path}.layout`, `one { offset, stride } for each of the ${packed.length} planes`);
  }
  const elementsIn = (count: unknown): number => (typeof count === "number" ? count / bytes : Number.NaN);
  return packed.map(({ stride: row, rows }, index) => {
    const plane = layout[index];
    const [offset, stride] = isObject(plane) ? [elementsIn(plane.offset), elementsIn(plane.stride)] : [];
    if (isWholeBetween(offset, 0, Infinity) && isWholeBetween(stride, row, MAX_ELEMENTS - 1)) {
      return { offset, stride, rows };
    }
    return refuse(
      "bad-stride",
      `${path}.layout[${index}] does not describe a plane.`,
      `Give its offset and its stride in bytes${bytes > 1 ? ", both even" : ""}. A row takes ${row * bytes}.`,
    );
  });
}

export function layoutOf(placements: readonly PlanePlacement[], format: FrameFormat): PlaneLayout[] {
  const bytes = bytesPerElementOf(format);
  return placements.map(({ offset, stride }) => ({ offset: offset * bytes, stride: stride * bytes }));
}

function checkApart(placements: readonly PlanePlacement[], packed: readonly PlanePlacement[], path: string): void {
  const ends = placements.map((each, index) => each.offset + spanOf(each, packed[index].stride));
  placements.forEach(({ offset }, index) => {
    const other = placements.findIndex((each, at) => at < index && each.offset < ends[index] && offset < ends[at]);
    if (other < 0) return;
    refuse("bad-stride", `Planes ${other} and ${index} of ${path}.layout overlap.`, "Give each its own bytes.");
  });
}

/** A rectangle inside `size`, whose origin is a multiple of `steps`. What it leaves out reaches the edges. */
export function checkRect(
  given: unknown,
  size: { readonly width: number; readonly height: number },
  steps: Subsampling,
  name: string,
): Rect {
  if (!isObject(given)) refuseKind(given, name, "{ x, y, width, height }");
  const { x = 0, y = 0, width = size.width - Number(x), height = size.height - Number(y) } = given;
  const fits = (start: unknown, extent: unknown, limit: number): boolean =>
    isWholeBetween(start, 0, limit - 1) && isWholeBetween(extent, 1, limit - start);
  const shown = `${name} is ${describe(width)}×${describe(height)} at (${describe(x)}, ${describe(y)})`;
  if (!fits(x, width, size.width) || !fits(y, height, size.height)) {
    refuse("bad-region", `${shown}.`, `Give whole numbers that lie inside ${size.width}×${size.height}.`);
  }
  const rect = { x, y, width, height } as Rect;
  if (rect.x % steps[0] === 0 && rect.y % steps[1] === 0) return rect;
  refuse("bad-region", `${shown}, which splits a chroma sample.`, `Start it at multiples of (${steps.join(", ")}).`);
}

/** The same memory, from an origin that `checkRect` allows. */
export function cropped(frame: CheckedFrame, { x, y, width, height }: Rect): CheckedFrame {
  const format = FRAME_FORMATS[frame.format];
  const packed = packPlanes(format, width, height).planes;
  const planes = frame.planes.map(({ samples, stride }, index) => {
    const block = format.planes[index];
    const offset = (y / block.blockHeight) * stride + (x / block.blockWidth) * block.samples.length;
    const { stride: row, rows } = packed[index];
    return { samples: sliceOf(samples, offset, spanOf({ offset, stride, rows }, row)), stride };
  });
  return { ...frame, width, height, planes };
}
