import { ELEMENTS, type PublicElement, type Samples } from "../base/elements.ts";
import { MAX_ELEMENTS, MAX_EXTENT } from "../base/limits.ts";
import { describe, refuse, withArticle } from "./refusals.ts";

export type Fields = Readonly<Record<string, unknown>>;

export function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null;
}

export function isWholeBetween(value: unknown, min: number, max: number): value is number {
  return typeof value === "number" && Number.isInteger(value) && value >= min && value <= max;
}

/** Arrays and typed arrays both serve as lists. */
export function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

/** `expected` shows the shape that the value should have. */
export function refuseKind(value: unknown, path: string, expected: string): never {
  if (value === undefined) refuse("missing-argument", `${path} is missing.`, `Pass ${expected}.`);
  refuse("wrong-argument", `${path} is ${describe(value)}.`, `Pass ${expected}.`);
}

export function checkExtent(value: unknown, path: string, field: string): number {
  if (isWholeBetween(value, 1, MAX_EXTENT)) return value;
  refuse(
    "bad-size",
    `The ${field} of ${path} is ${describe(value)}.`,
    `A size is a whole number from 1 to ${MAX_EXTENT}.`,
  );
}

export function checkElementCount(count: number, path: string): number {
  if (count < MAX_ELEMENTS) return count;
  refuse("too-large", `${path} spans ${count} elements.`, `A buffer holds under ${MAX_ELEMENTS}: work on it in parts.`);
}

/** Tells built-in classes apart where `instanceof` fails: on values from another realm. */
export function tagOf(value: unknown): string | undefined {
  return (value as Samples | undefined)?.[Symbol.toStringTag];
}

export function checkSamples(data: unknown, element: PublicElement, path: string): Samples {
  const { Storage } = ELEMENTS[element];
  if (data instanceof Storage) return data;
  if (ArrayBuffer.isView(data)) {
    const tag = tagOf(data);
    if (tag === Storage.name || (element === "u8" && tag === "Uint8ClampedArray")) return data as Samples;
  }
  refuse(
    "wrong-element-type",
    `${path}.data is ${describe(data)}, but the pipeline declares ${element}.`,
    `Pass ${withArticle(Storage.name)}.`,
  );
}

export function refuseLength(data: Samples, path: string, due: string): never {
  refuse("wrong-length", `${path}.data has ${data.length} elements, but ${due}.`, "Make the data and its sizes agree.");
}

export function sliceOf(data: Samples, offset: number, length: number): Samples {
  return length === data.length ? data : data.subarray(offset, offset + length);
}
