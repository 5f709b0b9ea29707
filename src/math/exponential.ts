import { add, div, divide, mul, sub } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Range } from "../ir/range.ts";
import { COEFFICIENTS } from "./coefficients.ts";
import { LN_2, piecesOf } from "./constants.ts";
import { type Format, formatOf } from "./format.ts";
import { absolute, identityNearZero, limit, odd, polynomial, powerOfTwo, square, toBits } from "./reals.ts";

/** The bits that a constant may have if its product with any exponent is to be exact. */
export function bitsBesideExponent({ precision, exponentBits }: Format): number {
  return precision - exponentBits - 1;
}

/** An argument written as k ln(2) + r, with a whole k and |r| ≤ ln(2) / 2. */
interface Reduced {
  /** An integer whose low bits hold k plus the offset that was asked for. */
  readonly bits: Expr;
  /** r is `exact − excess`, to more than the format's precision. */
  readonly exact: Expr;
  readonly excess: Expr;
  readonly r: Expr;
  /** eʳ − 1 − r */
  readonly curve: Expr;
}

/** Reduces `head + tail`. The offset must be even, so that ties round alike whichever is chosen. */
function reduce(offset: number, head: Expr, tail?: Expr): Reduced {
  const format = formatOf(head);
  const [high, low] = piecesOf(LN_2, 2, bitsBesideExponent(format));
  const rounded = add(mul(tail ? add(head, tail) : head, Math.LOG2E), format.rounder + offset);
  const k = sub(rounded, format.rounder + offset);
  const exact = sub(head, mul(k, high));
  const excess = tail ? sub(mul(k, low), tail) : mul(k, low);
  const r = sub(exact, excess);
  const curve = mul(square(r), polynomial(r, COEFFICIENTS.exp[format.type]));
  return { bits: toBits(rounded), exact, excess, r, curve };
}

export const quickly = ({ r, curve }: Reduced): Expr => add(add(r, curve), 1);

/** Only the last sum loses much, so a result that the format can hold comes out exactly. */
export function carefully({ exact, excess, curve }: Reduced): Expr {
  const line = add(exact, 1);
  const lost = sub(exact, sub(line, 1));
  return add(line, add(sub(lost, excess), curve));
}

export function exp(x: Expr): Expr {
  return expOfSum(quickly, x.range, x);
}

/** e^(head + tail), where `head` lies in `range` and |tail| ≤ 1. `expOfReduced` gives eʳ. */
export function expOfSum(expOfReduced: (reduced: Reduced) => Expr, range: Range, head: Expr, tail?: Expr): Expr {
  const format = formatOf(head);
  const { bias, precision } = format;
  const held = limit(head, -(bias + precision + 4) * Math.LN2, (bias + 4) * Math.LN2, range);
  // 2^k may not be a normal real, so it is applied as two factors. One is a constant if the result cannot be huge.
  const lift = 2 * precision + 1;
  if (range.max * Math.LOG2E + lift + 3 < bias) {
    const reduced = reduce(bias + lift, held, tail);
    return mul(mul(expOfReduced(reduced), powerOfTwo(format, reduced.bits)), 2 ** -lift);
  }
  const reduced = reduce(2 * bias, held, tail);
  const half = div(reduced.bits, 2);
  return mul(mul(expOfReduced(reduced), powerOfTwo(format, half)), powerOfTwo(format, sub(reduced.bits, half)));
}

/** (eˣ − 1) / 8, which is finite for every x, and large enough to overflow when the hyperbolic functions should. */
function eighthOfExpm1(x: Expr): Expr {
  const format = formatOf(x);
  const held = limit(x, -(format.precision + 4) * Math.LN2, (format.bias + 3) * Math.LN2);
  const { bits, exact, excess, curve } = reduce(format.bias - 3, held);
  const scale = powerOfTwo(format, bits);
  return add(add(mul(scale, exact), sub(scale, 1 / 8)), mul(scale, sub(curve, excess)));
}

export function expm1(x: Expr): Expr {
  return identityNearZero(x, mul(eighthOfExpm1(x), 8));
}

export function sinh(x: Expr): Expr {
  const ofMagnitude = (magnitude: Expr): Expr => {
    const eighth = eighthOfExpm1(magnitude);
    return add(mul(eighth, 4), mul(divide(eighth, add(eighth, 1 / 8)), 0.5));
  };
  return identityNearZero(x, odd(x, ofMagnitude));
}

export function cosh(x: Expr): Expr {
  const half = add(mul(eighthOfExpm1(absolute(x)), 4), 0.5);
  return add(half, divide(0.25, half));
}

export function tanh(x: Expr): Expr {
  const ofMagnitude = (magnitude: Expr): Expr => {
    const eighth = eighthOfExpm1(add(magnitude, magnitude));
    return divide(eighth, add(eighth, 1 / 4));
  };
  return identityNearZero(x, odd(x, ofMagnitude));
}
