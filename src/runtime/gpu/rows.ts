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

/** What lies between the host's rows stays behind. */
export function upload(driver: Driver, from: Uint8Array, hostStride: number, to: DeviceRows): void {
  const isAlike = to.rows === 1 || hostStride === to.strideBytes;
  const bytes = isAlike ? from : new Uint8Array(spanOf(to));
  if (!isAlike) copyRows(to, from, hostStride, bytes, to.strideBytes);
  driver.write(to.buffer, 0, bytes);
}

/** Fills `to` densely. Call what this returns once the driver has finished. */
export function download(driver: Driver, from: DeviceRows, to: Uint8Array): () => undefined {
  const bytes = spanOf(from) === to.length ? to : new Uint8Array(spanOf(from));
  driver.read(from.buffer, 0, bytes);
  return () => {
    if (bytes !== to) copyRows(from, bytes, from.strideBytes, to, from.rowBytes);
  };
}
