import {
  abs,
  add,
  apply,
  bitAnd,
  bitXor,
  constant,
  div,
  int,
  lt,
  max,
  min,
  mod,
  mul,
  select,
  sub,
  toReal,
} from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Range } from "../ir/range.ts";
import { type Format, formatOf } from "./format.ts";

// Steps that several functions share. Where a range lets one be left out, the result keeps the same bits.

export const sqrt = (x: Expr): Expr => apply("sqrt", [x]);
export const square = (x: Expr): Expr => mul(x, x);
export const toBits = (x: Expr): Expr => apply("toBits", [x]);
export const fromBits = ({ type }: Format, bits: Expr): Expr => apply(`${type}FromBits`, [bits]);

/** The real `value`, in the type of `model`. */
export const like = (model: Expr, value: number): Expr => constant(model.type, value);

/** NaN stays NaN. `range` is for callers that know more about `x` than its node does. */
export function limit(x: Expr, low: number, high: number, range: Range = x.range): Expr {
  const raised = range.min < low ? max(x, low) : x;
  return range.max > high ? min(raised, high) : raised;
}

export function absolute(x: Expr): Expr {
  return x.range.min > 0 ? x : abs(x);
}

/** Negates `value` where the encoding `bits` has its sign set. */
export function flipSign(value: Expr, bits: Expr): Expr {
  const format = formatOf(value);
  return fromBits(format, bitXor(toBits(value), bitAnd(bits, format.signBit)));
}

/** Extends a function of the non-negative reals so that f(−x) = −f(x). */
export function odd(x: Expr, ofMagnitude: (magnitude: Expr) => Expr): Expr {
  return x.range.min > 0 ? ofMagnitude(x) : flipSign(ofMagnitude(abs(x)), toBits(x));
}

/** For a function with slope 1 at the origin: keeps the sign of zero and every bit of a subnormal. */
export function identityNearZero(x: Expr, value: Expr): Expr {
  return select(lt(abs(x), 2 ** -(formatOf(x).precision + 1)), x, value);
}

/** Horner's rule over pairs of terms, which halves the chain of dependent operations. */
export function polynomial(x: Expr, coefficients: readonly number[]): Expr {
  const [first, second, ...rest] = coefficients;
  if (second === undefined) return like(x, first);
  if (rest.length === 1) return add(mul(polynomial(x, [second, ...rest]), x), first);
  const pair = add(mul(x, second), first);
  return rest.length === 0 ? pair : add(mul(polynomial(x, rest), square(x)), pair);
}

/** s + s³ P(s²) */
export function oddPolynomial(s: Expr, coefficients: readonly number[], squared: Expr = square(s)): Expr {
  return add(s, mul(mul(s, squared), polynomial(squared, coefficients)));
}

/** `x`, cut towards zero to its first `count` significant bits. */
export function leadingBits(x: Expr, count: number): Expr {
  const format = formatOf(x);
  return fromBits(format, bitAnd(toBits(x), -(2 ** (format.precision - count))));
}

/** The power of two whose biased exponent is in the low bits of `bits`. */
export function powerOfTwo(format: Format, bits: Expr): Expr {
  return fromBits(format, mul(bits, format.exponentUnit));
}

/** Just under √½, and short enough for its encoding to be an exact constant. */
const LEAST_MANTISSA = 181 / 256;

/**
 * Writes a positive, finite `x` as `mantissa × 2^exponent`, with the mantissa between about √½ and √2. Any other `x`
 * gives finite nonsense. `least` is a floor under the positive values that matter.
 */
export function decompose(x: Expr, least: number = x.range.min): { mantissa: Expr; exponent: Expr } {
  const format = formatOf(x);
  const { type, bias, precision, exponentUnit, smallestNormal } = format;
  const origin = (bias - 2 + 2 * LEAST_MANTISSA) * exponentUnit;
  let bits = sub(toBits(x), origin);
  if (least < smallestNormal) {
    const normalized = sub(toBits(mul(x, 2 ** precision)), origin + precision * exponentUnit);
    bits = select(lt(x, smallestNormal), normalized, bits);
  }
  if (type === "f32") bits = apply("wrap", [bits, int(32)]);
  return {
    mantissa: fromBits(format, add(mod(bits, exponentUnit), origin)),
    exponent: toReal(type, div(bits, exponentUnit)),
  };
}
