import type { CallLayout, CpuProgram } from "../base/call-block.ts";
import { bug, CalotypeError } from "../base/errors.ts";

// Fills and reads the block of a call, which starts at `slots[base]`.

export interface Measurement {
  readonly sizes: number[];
  readonly fits: boolean;
  readonly work: number;
}

/** All that `measure` reads. */
export function writeScalars(slots: Float64Array, base: number, scalars: readonly number[]): void {
  for (let slot = 0; slot < scalars.length; slot++) slots[base + slot] = scalars[slot];
}

export function readMeasurement(slots: Float64Array, base: number, layout: CallLayout, sizeCount: number): Measurement {
  const sizes: number[] = [];
  for (let axis = 0; axis < sizeCount; axis++) sizes.push(slots[base + layout.sizes + axis]);
  return { sizes, fits: slots[base + layout.fits] !== 0, work: slots[base + layout.work] };
}

/** All that `main` reads, but for the buffers' addresses. */
export function writeCall(
  slots: Float64Array,
  base: number,
  layout: CallLayout,
  scalars: readonly number[],
  tableAddresses: readonly number[],
  threads: number,
): void {
  writeScalars(slots, base, scalars);
  writeScalars(slots, base + layout.tables, tableAddresses);
  slots[base + layout.threads] = threads;
  slots[base + layout.status] = 0;
}

/** Throws if `main` rejected the call. */
export function checkStatus(slots: Float64Array, base: number, { layout, faults }: CpuProgram): void {
  const status = slots[base + layout.status];
  if (status !== 0) throw new CalotypeError(faults[status - 1] ?? bug(`a program ended with status ${status}`));
}
