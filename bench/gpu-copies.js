"use calotype";
// Pipelines that copy, which put arguments on a GPU and measure its bandwidth.
import { array, compile, f32, frame, image, pipeline, toArray, toFrame, toImage, u8, u16, u32 } from "calotype";

const TYPES = { Uint8Array: u8, Uint16Array: u16, Uint32Array: u32, Float32Array: f32 };

export function copierOf({ data, format, shape, channels }) {
  const type = TYPES[data.constructor.name];
  if (format) return pipeline(frame(format), (src) => toFrame(format, [src.width, src.height], src));
  if (shape) return pipeline(array(type, shape), (src) => toArray(type, shape, src));
  return pipeline(image(type, channels), (src) => toImage(type, [src.width, src.height, channels], src));
}

/** The same arguments, with each image, array and frame resident on `target`. */
export async function residentArguments(args, target) {
  if (typeof args !== "object") return args;
  if (args.data) return (await compile(copierOf(args), { target }))(args, { resident: true });
  const parts = await Promise.all(Object.values(args).map((part) => residentArguments(part, target)));
  return Array.isArray(args) ? parts : Object.fromEntries(Object.keys(args).map((key, index) => [key, parts[index]]));
}
