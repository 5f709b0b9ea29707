import type { FrameResult, PlaneLayout } from "../../formats/frame-data.ts";
import { bytesPerElementOf, FRAME_FORMATS, packPlanes } from "../../formats/frames.ts";
import { type CheckedFrame, checkFrame, layoutOf, readLayout } from "./checked-frame.ts";

/** Copies between frames of one format and size, which may overlap. */
export function copyPlanes(from: CheckedFrame, to: CheckedFrame): void {
  packPlanes(FRAME_FORMATS[from.format], from.width, from.height).planes.forEach(({ stride: row, rows }, index) => {
    const [source, target] = [from.planes[index], to.planes[index]];
    const samples = source.samples.buffer === target.samples.buffer ? source.samples.slice() : source.samples;
    for (let y = 0; y < rows; y++) {
      target.samples.set(samples.subarray(y * source.stride, y * source.stride + row), y * target.stride);
    }
  });
}

/** A copy that is tightly packed, unless it is given a layout. */
export function copyOut(frame: CheckedFrame, given?: readonly PlaneLayout[]): FrameResult {
  const { format: name, width, height, colorSpace } = frame;
  const format = FRAME_FORMATS[name];
  const [packed, bytes] = [packPlanes(format, width, height).planes, bytesPerElementOf(format)];
  const placements = given === undefined ? packed : readLayout(given, packed, bytes, "The copy");
  const data = new Uint8Array(
    bytes * Math.max(...placements.map(({ offset, stride, rows }) => offset + stride * rows)),
  );
  const copy = {
    format: name,
    width,
    height,
    data,
    layout: layoutOf(placements, format),
    colorSpace: { ...colorSpace },
  };
  copyPlanes(frame, checkFrame(copy, "The copy"));
  return copy;
}
