import { type Element, isRealElement } from "../base/elements.ts";

export type RealType = "f32" | "f64";

/** The types of the language. An `int` is exact and has no width: its range gives it one during legalization. */
export type ValueType = "bool" | "int" | RealType;

/** Machine integers, which wrap. Their operations, not their types, say whether they are signed. */
export type BitsType = "b8" | "b16" | "b32" | "b64";

/** A `tuple` is the result of a loop or reduction, an `address` is a buffer, and `register` is a machine vector. */
export type Type = ValueType | BitsType | "tuple" | "address" | "register";

export function isReal(type: Type): type is RealType {
  return type === "f32" || type === "f64";
}

export function valueTypeOf(element: Element): ValueType {
  return isRealElement(element) ? element : "int";
}
