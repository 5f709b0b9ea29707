import { ELEMENTS, isRealElement, type PublicElement } from "../base/elements.ts";
import { roundToEven } from "../base/meaning.ts";
import { type IntegerElement, wrapped } from "../trace/bits.ts";
import { operandOf } from "../trace/coercion.ts";
import { intrinsic } from "../trace/functions.ts";
import { applyNumericBuiltIn } from "../trace/math.ts";
import { distribute } from "../trace/merge.ts";
import { add, multiply, subtract } from "../trace/operators.ts";
import { converted } from "../trace/rounding.ts";
import { session } from "../trace/session.ts";
import { Choice, isPerPixel, type Numeric } from "../trace/values.ts";
import { badArgument } from "./checks.ts";

/** An element type, which is also the conversion to it. */
export interface ElementType<Name extends PublicElement = PublicElement> {
  (value: number | boolean): number;
  readonly element: Name;
}

export function convert(element: PublicElement, value: unknown): Numeric {
  if (value instanceof Choice) return distribute(value, (each) => convert(element, each)) as Numeric;
  const operand = session.active ? operandOf(value) : undefined;
  if (operand && (isPerPixel(value) || isRealElement(element))) return converted(element, operand);
  if (isRealElement(element)) return element === "f32" ? Math.fround(Number(value)) : Number(value);
  const { min, max } = ELEMENTS[element];
  return Math.min(Math.max(roundToEven(Number(value)) || 0, min), max);
}

function elementType<Name extends PublicElement>(element: Name): ElementType<Name> {
  const conversion = intrinsic((value: number | boolean) => convert(element, value) as number, 1);
  return Object.assign(conversion, { element });
}

/** Each integer type rounds halves to even and saturates, and NaN gives 0. */
export const u8 = elementType("u8");
export const i8 = elementType("i8");
export const u16 = elementType("u16");
export const i16 = elementType("i16");
export const u32 = elementType("u32");
export const i32 = elementType("i32");
export const f32 = elementType("f32");
export const f64 = elementType("f64");

export const ELEMENT_TYPES = { u8, i8, u16, i16, u32, i32, f32, f64 } as const;

export function elementOf(type: unknown, caller: string): PublicElement {
  if (Object.values<unknown>(ELEMENT_TYPES).includes(type)) return (type as ElementType).element;
  return badArgument(`The type given to ${caller}`, type, "one of u8, i8, u16, i16, u32, i32, f32 and f64");
}

/** Converts modulo the type's range, as storing into a typed array does. */
export const wrap = intrinsic((type: ElementType<IntegerElement>, value: number): number => {
  const element = elementOf(type, "wrap");
  if (isRealElement(element)) return badArgument("The type given to wrap", element, "an integer type");
  return (isPerPixel(value) ? wrapped(element, operandOf(value)) : ELEMENTS[element].Storage.of(value)[0]) as number;
});

/** `Math.min(Math.max(value, low), high)` */
export const clamp = intrinsic(
  (value: number, low: number, high: number): number =>
    applyNumericBuiltIn(Math.min, [applyNumericBuiltIn(Math.max, [value, low]), high]) as number,
);

/** `a + (b - a) * t` */
export const mix = intrinsic((a: number, b: number, t: number): number => {
  const { site } = session;
  return add(site, a, multiply(site, subtract(site, b, a), t)) as number;
});
