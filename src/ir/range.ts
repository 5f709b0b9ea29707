import { ELEMENTS, type Element, isRealElement } from "../base/elements.ts";

/**
 * Constant limits on a value, both included. Booleans count as 0 and 1. An infinite end means "unbounded" for an
 * integer, and that a real may be infinite. Integer ends past 2⁵³ are rounded outwards.
 */
export interface Range {
  readonly min: number;
  readonly max: number;
  readonly nan: boolean;
}

export function between(min: number, max: number, nan = false): Range {
  return { min, max, nan };
}

export const ANY_INTEGER: Range = between(-Infinity, Infinity);
export const ANY_REAL: Range = between(-Infinity, Infinity, true);
export const ANY_BOOLEAN: Range = between(0, 1);

export function rangeOfElement(element: Element): Range {
  return isRealElement(element) ? ANY_REAL : between(ELEMENTS[element].min, ELEMENTS[element].max);
}

export function union(a: Range, b: Range): Range {
  return between(Math.min(a.min, b.min), Math.max(a.max, b.max), a.nan || b.nan);
}

/** The values that lie in both. If none does, the end of `a` that is nearest to `b` stands for the empty range. */
export function intersection(a: Range, b: Range): Range {
  return clampRange(b, a);
}

/** The values of `range` once they are clamped into `limits`. */
export function clampRange(range: Range, limits: Range): Range {
  const hold = (end: number): number => Math.min(Math.max(end, limits.min), limits.max);
  return between(hold(range.min), hold(range.max), range.nan && limits.nan);
}

export function contains(outer: Range, inner: Range): boolean {
  return outer.min <= inner.min && inner.max <= outer.max && (outer.nan || !inner.nan);
}

export function includes(range: Range, value: number): boolean {
  return range.min <= value && value <= range.max;
}

export function magnitude(range: Range): number {
  return Math.max(Math.abs(range.min), Math.abs(range.max));
}

export function isFiniteRange(range: Range): boolean {
  return !range.nan && magnitude(range) < Infinity;
}

/** The narrowest element type that holds every integer of `range`. */
export function narrowestElement(range: Range): Element {
  return NARROW_ELEMENTS.find((each) => ELEMENTS[each].min <= range.min && range.max <= ELEMENTS[each].max) ?? "i64";
}

const NARROW_ELEMENTS = ["u8", "i8", "i16", "u16", "i32", "u32"] as const;
