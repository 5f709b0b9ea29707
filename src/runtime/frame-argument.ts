import { ELEMENTS } from "../base/elements.ts";
import { bug } from "../base/errors.ts";
import { MAX_ELEMENTS } from "../base/limits.ts";
import type { FrameSignature } from "../base/signature.ts";
import {
  FRAME_FORMATS,
  type FrameFormat,
  isFrameFormatName,
  type PlanePlacement,
  packPlanes,
} from "../formats/frames.ts";
import {
  checkElementCount,
  checkExtent,
  checkSamples,
  isList,
  isObject,
  isWholeBetween,
  refuseKind,
  refuseLength,
  sliceOf,
} from "./checks.ts";
import type { Reader } from "./reader.ts";
import { describe, refuse } from "./refusals.ts";

export function frameFormatNamed(name: string): FrameFormat {
  return isFrameFormatName(name) ? FRAME_FORMATS[name] : bug(`a signature names the frame format ${name}`);
}

export function frameReader(input: FrameSignature, path: string): Reader {
  const format = frameFormatNamed(input.format);
  const { bytes } = ELEMENTS[format.element];
  return (value, flat) => {
    if (!isObject(value)) refuseKind(value, path, "a frame, as { format, width, height, data }");
    if (value.format !== input.format) {
      refuse(
        "wrong-format",
        `${path}.format is ${describe(value.format)}, but the pipeline declares ${input.format}.`,
        "Convert the frame, or change the format in frame().",
      );
    }
    const data = checkSamples(value.data, format.element, path);
    const width = checkExtent(value.width, path, "width");
    const height = checkExtent(value.height, path, "height");
    checkAllVisible(value.visibleRect, width, height, path);
    const packed = packPlanes(format, width, height);
    checkElementCount(packed.length, path);
    if (value.layout === undefined && data.length !== packed.length) {
      refuseLength(data, path, `a ${width}×${height} ${input.format} frame has ${packed.length}`);
    }
    const planes = value.layout === undefined ? packed.planes : readLayout(value.layout, packed.planes, bytes, path);

    flat.scalars[input.widthSlot] = width;
    flat.scalars[input.heightSlot] = height;
    planes.forEach(({ offset, stride, rows }, index) => {
      const length = checkElementCount((rows - 1) * stride + packed.planes[index].stride, path);
      if (offset + length > data.length) refuseLength(data, path, `plane ${index} ends at ${offset + length}`);
      const samples = sliceOf(data, offset, length);
      flat.scalars[input.planes[index].strideSlot] = stride;
      flat.inputs[input.planes[index].buffer] = samples;
      flat.sources.push(samples);
    });
  };
}

function checkAllVisible(rect: unknown, width: number, height: number, path: string): void {
  if (rect === undefined) return;
  if (isObject(rect) && !rect.x && !rect.y && rect.width === width && rect.height === height) return;
  refuse(
    "wrong-argument",
    `${path}.visibleRect crops the frame, which is not supported.`,
    "Give the visible width and height, and a layout with the offsets and strides of the visible part.",
  );
}

/** A layout counts bytes, as in WebCodecs. */
export function readLayout(
  layout: unknown,
  packed: readonly PlanePlacement[],
  bytes: number,
  path: string,
): PlanePlacement[] {
  if (!isList(layout) || layout.length !== packed.length) {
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
      `Give its offset and its stride in bytes. A row takes ${row * bytes}.`,
    );
  });
}
