/** The types that a buffer can hold. `i64` occurs only in the compiler's own storage. */
export const ELEMENTS = {
  u8: { bytes: 1, min: 0, max: 2 ** 8 - 1, Storage: Uint8Array },
  i8: { bytes: 1, min: -(2 ** 7), max: 2 ** 7 - 1, Storage: Int8Array },
  u16: { bytes: 2, min: 0, max: 2 ** 16 - 1, Storage: Uint16Array },
  i16: { bytes: 2, min: -(2 ** 15), max: 2 ** 15 - 1, Storage: Int16Array },
  u32: { bytes: 4, min: 0, max: 2 ** 32 - 1, Storage: Uint32Array },
  i32: { bytes: 4, min: -(2 ** 31), max: 2 ** 31 - 1, Storage: Int32Array },
  i64: { bytes: 8, min: -(2 ** 63), max: 2 ** 63, Storage: BigInt64Array },
  f32: { bytes: 4, min: -Infinity, max: Infinity, Storage: Float32Array },
  f64: { bytes: 8, min: -Infinity, max: Infinity, Storage: Float64Array },
} as const;

export type Element = keyof typeof ELEMENTS;

/** The element types of arguments and results. */
export type PublicElement = Exclude<Element, "i64">;

export type Samples =
  | Uint8Array
  | Uint8ClampedArray
  | Int8Array
  | Uint16Array
  | Int16Array
  | Uint32Array
  | Int32Array
  | Float32Array
  | Float64Array;

export function isRealElement(element: Element): element is "f32" | "f64" {
  return element === "f32" || element === "f64";
}
