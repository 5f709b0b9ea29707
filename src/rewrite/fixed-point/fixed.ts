import { isPowerOfTwo, nextPowerOfTwo } from "../../base/arithmetic.ts";
import { add, div, int, mul, sub, withArgs } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import { magnitude } from "../../ir/range.ts";
import { variationOf } from "./variation.ts";

/**
 * An integer that stands for a real: `|real − (value / scale + offset)| ≤ error`. Every function here keeps that
 * true whatever it is given. Integers never wrap, so a poor choice of scale can only cost wider lanes.
 */
export interface Fixed {
  readonly value: Expr;
  readonly scale: number;
  /** Carried along for free, so that constants and the bias of rounding down are added once, at the end. */
  readonly offset: number;
  readonly error: number;
}

/** Held back from the tolerance, for the rounding of the reals that stay real and of the bounds themselves. */
export const MARGIN = 1 / 16;

export const MOST_I16 = 2 ** 15 - 1;
export const MOST_U16 = 2 ** 16 - 1;
export const Q15 = 2 ** 15;

export const exactly = (value: Expr): Fixed => ({ value, scale: 1, offset: 0, error: 0 });

/** Whether a value's magnitude is within `limit`, in 16-bit lanes that are signed unless it is never negative. */
export function fitsIn({ range }: Expr, limit: number): boolean {
  return magnitude(range) <= (range.min >= 0 ? limit : Math.min(limit, MOST_I16));
}

export const powerOfTwoBelow = (limit: number): number => 2 ** Math.floor(Math.log2(limit));

/** The largest magnitude of what it stands for, short of the error. */
export function reachOf({ value: { range }, scale, offset }: Fixed): number {
  return Math.max(Math.abs(range.min / scale + offset), Math.abs(range.max / scale + offset));
}

export const timesWhole = (value: Expr, factor: number): Expr => (factor === 1 ? value : mul(value, factor));

/** Drops low bits. */
export function shiftedDown(fixed: Fixed, divisor: number): Fixed {
  if (divisor === 1) return fixed;
  const { value, scale, offset, error } = fixed;
  const lost = (divisor - 1) / 2 / scale;
  return { value: div(value, divisor), scale: scale / divisor, offset: offset + lost, error: error + lost };
}

/** Drops low bits, after adding the constant that leaves no offset. */
function shiftedDownToOrigin(fixed: Fixed, divisor: number): Fixed {
  return { ...shiftedDown(withOffset(fixed, -(divisor - 1) / 2 / fixed.scale), divisor), offset: 0 };
}

/** The least power of two that brings a value within `limit`. */
function divisorWithin(value: Expr, limit: number): number {
  return fitsIn(value, limit) ? 1 : nextPowerOfTwo(magnitude(value.range) / Math.min(limit, MOST_I16));
}

export function narrowed(fixed: Fixed, limit: number): Fixed {
  return shiftedDown(fixed, divisorWithin(fixed.value, limit));
}

/** Rounds off 15 bits. After a product of 16-bit values, vector units do both in one instruction. */
export function highHalf({ value, scale, offset, error }: Fixed): Fixed {
  return { value: div(add(value, Q15 / 2), Q15), scale: scale / Q15, offset, error: error + Q15 / 2 / scale };
}

/** Moves as much of the offset into the value as leaves `origin`. */
export function withOffset({ value, scale, offset, error }: Fixed, origin: number): Fixed {
  const steps = Math.round((offset - origin) * scale);
  return { value: plus(value, steps), scale, offset: origin, error: error + Math.abs(offset - origin - steps / scale) };
}

/** A constant joins the part of a sum that varies least, since that part is computed least often. */
function plus(value: Expr, steps: number): Expr {
  if (steps === 0) return value;
  const [left, right] = value.args;
  if (value.op === "neg") return sub(int(steps), left);
  const isSum = value.op === "add" || value.op === "sub";
  if (isSum && variationOf(left) < variationOf(right)) return withArgs(value, [plus(left, steps), right]);
  return add(value, steps);
}

/** The same real at another scale, by a multiplier that is rounded to a whole number. */
export function rescaled({ value, scale: old, offset, error }: Fixed, scale: number, weight = 1): Fixed {
  const factor = Math.round((weight * scale) / old);
  const missed = weight / old - factor / scale;
  const { min, max } = value.range;
  return {
    value: timesWhole(value, factor),
    scale,
    offset: weight * offset + (missed * (min + max)) / 2,
    error: Math.abs(weight) * error + (Math.abs(missed) * (max - min)) / 2,
  };
}

/** A nearby whole number, with a scale of 1 and no offset. */
export function rounded(fixed: Fixed): Fixed {
  const { scale } = fixed;
  if (scale <= 1) return withOffset(rescaled(fixed, 1), 0);
  if (isPowerOfTwo(scale)) return shiftedDownToOrigin(fixed, scale);
  // Unsigned values lose a bit first, since the rounding product is signed.
  const divisor = divisorWithin(withOffset(fixed, 0).value, MOST_I16);
  const factor = Math.max(Math.round((Q15 * divisor) / scale), 1);
  const snapped = rescaled(fixed, (Q15 * divisor) / factor);
  const ready = shiftedDownToOrigin(snapped, divisor);
  return highHalf({ ...ready, value: mul(ready.value, factor), scale: Q15 });
}

/** A product in 16 bits, unless only 32 keep its error within `allowance`. */
export function product(a: Fixed, b: Fixed, allowance: number): Fixed {
  const [left, right] = [a, b].map((each) => atOrigin(each, MOST_I16));
  const exact = exactProduct(left, right);
  if (fitsIn(exact.value, MOST_U16)) return exact;
  const short = highHalf(exactProduct(filled(left), filled(right)));
  return short.error <= allowance ? short : exact;
}

/** With no offset, and within `limit`. */
export function atOrigin(fixed: Fixed, limit: number): Fixed {
  return shiftedDownToOrigin(fixed, divisorWithin(withOffset(fixed, 0).value, limit));
}

function exactProduct(a: Fixed, b: Fixed): Fixed {
  const error = reachOf(a) * b.error + reachOf(b) * a.error + a.error * b.error;
  return { value: mul(a.value, b.value), scale: a.scale * b.scale, offset: 0, error };
}

/** The greatest power of two that a value can be multiplied by in signed 16-bit lanes. */
export function headroomOf({ range }: Expr): number {
  return Math.max(powerOfTwoBelow(MOST_I16 / Math.max(magnitude(range), 1)), 1);
}

function filled(fixed: Fixed): Fixed {
  return rescaled(fixed, fixed.scale * headroomOf(fixed.value));
}
