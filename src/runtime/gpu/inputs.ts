/** Decides how a call's inputs lie on the device, and puts them there. */
import { roundUp } from "../../base/arithmetic.ts";
import type { Samples } from "../../base/elements.ts";
import { WORD_BYTES } from "../../base/gpu-signature.ts";
import type { InputTree } from "../../base/signature.ts";
import type { Call } from "../engine.ts";
import type { Driver } from "./driver.ts";
import { holdingOf } from "./resident.ts";
import { bytesOf, EVERYTHING, type Reach, type Rows, upload } from "./rows.ts";

/** Texels are copied fastest to rows that lie a multiple of this many bytes apart. */
const TEXTURE_ROW_BYTES = 256;

export type Input = Rows &
  ({ readonly buffer: unknown } | { fill(driver: Driver, buffer: unknown, reach?: Reach): void });

/** The slot of each buffer's stride. An array has none. */
export function strideSlotsOf(input: InputTree, slots = new Map<number, number>()): ReadonlyMap<number, number> {
  if (input.kind === "list") for (const item of input.items) strideSlotsOf(item, slots);
  else if (input.kind === "record") for (const [, field] of input.fields) strideSlotsOf(field, slots);
  else if (input.kind === "image") slots.set(input.buffer, input.strideSlot);
  else if (input.kind === "frame") for (const { buffer, strideSlot } of input.planes) slots.set(buffer, strideSlot);
  return slots;
}

/** Gives the scalars with the device's strides in place of the host's. */
export function layOutInputs(
  call: Call,
  strideSlots: ReadonlyMap<number, number>,
): { inputs: Input[]; scalars: number[] } {
  const scalars = [...call.scalars];
  const inputs = call.inputs.map((samples, number) => {
    const slot = strideSlots.get(number);
    const input = layOut(samples, slot === undefined ? samples.byteLength : scalars[slot] * samples.BYTES_PER_ELEMENT);
    if (slot !== undefined) scalars[slot] = input.strideBytes / samples.BYTES_PER_ELEMENT;
    return input;
  });
  return { inputs, scalars };
}

function layOut(samples: Samples, hostStride: number): Input {
  const holding = holdingOf(samples);
  if (holding && "planes" in holding) return holding.planes.get(samples.byteOffset) as Input;
  // The samples end with the last row.
  const rows = Math.ceil(samples.byteLength / hostStride);
  const rowBytes = samples.byteLength - (rows - 1) * hostStride;
  const shape = { rows, rowBytes, strideBytes: roundUp(rowBytes, holding ? TEXTURE_ROW_BYTES : WORD_BYTES) };
  const fill = (driver: Driver, buffer: unknown, reach = EVERYTHING): void =>
    holding
      ? driver.copyTexels("to buffer", holding.texture, buffer, shape.strideBytes)
      : upload(driver, bytesOf(samples), hostStride, { ...shape, buffer }, reach);
  return { ...shape, fill };
}

/** The same input, of which only `reach` need be uploaded. */
export function narrowed(input: Input, reach: Reach | undefined): Input {
  return "fill" in input ? { ...input, fill: (driver, buffer) => input.fill(driver, buffer, reach) } : input;
}
