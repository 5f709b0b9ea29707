/** Moves rows between the host, where they may lie anywhere, and a device, where each starts on a word. */
import type { Samples } from "../../base/elements.ts";
import type { Driver } from "./driver.ts";

/** An array is one row. */
export interface Rows {
  readonly rows: number;
  readonly rowBytes: number;
  readonly strideBytes: number;
}

export interface DeviceRows extends Rows {
  readonly buffer: unknown;
}

/** Some bytes of a device's buffer, from the start of a word. */
export interface Reach {
  readonly start: number;
  readonly end: number;
}

export const EVERYTHING: Reach = { start: 0, end: Infinity };

export function bytesOf({ buffer, byteOffset, byteLength }: Samples): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

function spanOf({ rows, rowBytes, strideBytes }: Rows): number {
  return (rows - 1) * strideBytes + rowBytes;
}

function copyRows(
  { rows, rowBytes }: Rows,
  from: Uint8Array,
  fromStride: number,
  to: Uint8Array,
  toStride: number,
): void {
  for (let row = 0; row < rows; row++)
    to.set(from.subarray(row * fromStride, row * fromStride + rowBytes), row * toStride);
}

/** What lies between the host's rows stays behind, and so does what lies beyond `reach`. */
export function upload(driver: Driver, from: Uint8Array, hostStride: number, to: DeviceRows, reach: Reach): void {
  const { buffer, strideBytes } = to;
  const end = Math.min(reach.end, spanOf(to));
  if (end <= reach.start) return;
  if (to.rows === 1 || hostStride === strideBytes) {
    driver.write(buffer, reach.start, from.subarray(reach.start, end));
    return;
  }
  const firstRow = Math.floor(reach.start / strideBytes);
  const part = { ...to, rows: Math.ceil(end / strideBytes) - firstRow };
  const packed = new Uint8Array(spanOf(part));
  copyRows(part, from.subarray(firstRow * hostStride), hostStride, packed, strideBytes);
  driver.write(buffer, firstRow * strideBytes, packed);
}

/** Fills `to` densely. Call what this returns once the driver has finished. */
export function download(driver: Driver, from: DeviceRows, to: Uint8Array): () => undefined {
  const bytes = spanOf(from) === to.length ? to : new Uint8Array(spanOf(from));
  driver.read(from.buffer, 0, bytes);
  return () => {
    if (bytes !== to) copyRows(from, bytes, from.strideBytes, to, from.rowBytes);
  };
}
