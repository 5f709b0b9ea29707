import { ELEMENTS, type PublicElement } from "../base/elements.ts";
import { MAX_ELEMENTS } from "../base/limits.ts";
import type { ImageSignature } from "../base/signature.ts";
import { isPicture, pixelsOf } from "./browser-images.ts";
import {
  checkElementCount,
  checkExtent,
  checkSamples,
  type Fields,
  isObject,
  isWholeBetween,
  refuseKind,
  refuseLength,
  sliceOf,
} from "./checks.ts";
import type { Reader } from "./reader.ts";
import { describe, refuse } from "./refusals.ts";

/** What sharp calls each element type. */
export const SHARP_DEPTHS = {
  u8: "uchar",
  i8: "char",
  u16: "ushort",
  i16: "short",
  u32: "uint",
  i32: "int",
  f32: "float",
  f64: "double",
} as const satisfies Record<PublicElement, string>;

export function imageReader(input: ImageSignature, path: string): Reader {
  const { element, channels } = input;
  return (given, flat) => {
    const value = isPicture(given) ? pixelsOf(given, input, path) : given;
    if (!isObject(value)) refuseKind(value, path, "an image, as { data, width, height }");
    const fields = isObject(value.info) && value.width === undefined ? value.info : value;
    const data = checkSamples(reinterpretRaw(value.data, fields, element, path), element, path);
    const width = checkExtent(fields.width, path, "width");
    const height = checkExtent(fields.height, path, "height");
    if (fields.channels !== undefined && fields.channels !== channels) refuseChannels(fields.channels, channels, path);

    const row = width * channels;
    const { stride = row } = fields;
    if (!isWholeBetween(stride, row, MAX_ELEMENTS - 1)) {
      refuse("bad-stride", `${path}.stride is ${describe(stride)}.`, `Give the elements per row: ${row} or more.`);
    }
    const length = checkElementCount((height - 1) * stride + row, path);
    // Only a stride makes the image a window, which more data may follow.
    const isWindow = fields.stride !== undefined;
    if (isWindow ? data.length < length : data.length !== length) {
      const evident = data.length / (width * height);
      if (!isWindow && isWholeBetween(evident, 1, 4)) refuseChannels(evident, channels, path);
      refuseLength(data, path, `a ${width}×${height}×${channels} image with a stride of ${stride} has ${length}`);
    }

    const samples = sliceOf(data, 0, length);
    flat.scalars[input.widthSlot] = width;
    flat.scalars[input.heightSlot] = height;
    flat.scalars[input.strideSlot] = stride;
    flat.inputs[input.buffer] = samples;
    flat.sources.push(samples);
  };
}

/** sharp hands over bytes whatever the samples are, and names their type beside them. */
function reinterpretRaw(data: unknown, { depth }: Fields, element: PublicElement, path: string): unknown {
  if (typeof depth !== "string" || !(data instanceof Uint8Array)) return data;
  if (depth !== SHARP_DEPTHS[element]) {
    refuse(
      "wrong-element-type",
      `${path} has the depth ${describe(depth)}, but the pipeline declares ${element}.`,
      `Ask sharp for raw({ depth: "${SHARP_DEPTHS[element]}" }).`,
    );
  }
  const { Storage, bytes } = ELEMENTS[element];
  const aligned = data.byteOffset % bytes === 0 ? data : new Uint8Array(data);
  return new Storage(aligned.buffer as ArrayBuffer, aligned.byteOffset, Math.floor(aligned.length / bytes));
}

function refuseChannels(given: unknown, declared: number, path: string): never {
  refuse(
    "wrong-channels",
    `${path} has ${describe(given)} ${given === 1 ? "channel" : "channels"}, but the pipeline declares ${declared}.`,
    "Convert the image, or change the channel count in image().",
  );
}
