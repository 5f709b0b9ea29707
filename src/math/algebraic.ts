import { isPowerOfTwo } from "../base/arithmetic.ts";
import { add, and, apply, divide, eq, le, loop, lt, mul, or, select, sub, variable } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { magnitude } from "../ir/range.ts";
import { formatOf } from "./format.ts";
import {
  absolute,
  decompose,
  fromBits,
  leadingBits,
  limit,
  odd,
  polynomial,
  powerOfTwo,
  sqrt,
  square,
  toBits,
} from "./reals.ts";

/** The binomial series of (∛(1 + d) − 1) / d. */
const CUBE_ROOT_SERIES = [1 / 3, -1 / 9, 5 / 81, -10 / 243];

export function cbrt(x: Expr): Expr {
  const format = formatOf(x);
  const rounder = format.rounder + format.bias;
  return odd(x, (a) => {
    const { mantissa, exponent } = decompose(a);
    const third = add(mul(exponent, 1 / 3), rounder);
    const spare = sub(exponent, mul(sub(third, rounder), 3));
    const reduced = mul(mantissa, powerOfTwo(format, toBits(add(spare, rounder))));
    const root = mul(cubeRootNearOne(reduced), powerOfTwo(format, toBits(third)));
    return select(and(lt(0, a), lt(a, Infinity)), root, a);
  });
}

/** Two of Halley's steps from 1 give 16 bits. That guess is cut until its cube is exact, and a series corrects it. */
function cubeRootNearOne(x: Expr): Expr {
  const cubed = (root: Expr): Expr => mul(square(root), root);
  const twice = add(x, x);
  const first = divide(add(twice, 1), add(x, 2));
  const second = mul(first, divide(add(twice, cubed(first)), add(x, mul(cubed(first), 2))));
  const guess = leadingBits(second, Math.floor(formatOf(x).precision / 3));
  const error = divide(sub(x, cubed(guess)), cubed(guess));
  return add(guess, mul(mul(guess, error), polynomial(error, CUBE_ROOT_SERIES)));
}

export function hypot(x: Expr, y: Expr): Expr {
  if (hasNormalSquare(x) && hasNormalSquare(y)) return sqrt(add(square(x), square(y)));
  const format = formatOf(x);
  const { smallestNormal, bias, exponentUnit } = format;
  const [a, b] = [absolute(x), absolute(y)];
  const unit = leadingBits(limit(add(a, b), smallestNormal, 1 / smallestNormal), 1);
  const perUnit = fromBits(format, sub(2 * bias * exponentUnit, toBits(unit)));
  const length = mul(sqrt(add(square(mul(a, perUnit)), square(mul(b, perUnit)))), unit);
  return select(or(eq(a, Infinity), eq(b, Infinity)), Infinity, length);
}

/** Whether x² is sure to be 0 or well inside the normal reals. */
function hasNormalSquare(x: Expr): boolean {
  const largest = 2 ** (formatOf(x).bias / 4);
  const isInteger = (x.op === "toF32" || x.op === "toF64") && x.args[0].type === "int";
  return magnitude(x.range) < largest && (isInteger || absolute(x).range.min > 1 / largest);
}

export function fmod(x: Expr, y: Expr): Expr {
  const divisor = absolute(y);
  return odd(x, (a) => {
    if (divisor.op === "const" && isPowerOfTwo(divisor.value)) return sub(a, mul(wholeQuotient(a, divisor), divisor));
    return select(eq(divisor, Infinity), select(lt(a, Infinity), a, NaN), shortRemainder(shorten(a, divisor), divisor));
  });
}

function wholeQuotient(a: Expr, b: Expr): Expr {
  return apply("trunc", [divide(a, b)]);
}

/** Exact while the quotient has at most half the precision. Rounding may make the quotient one too large. */
function shortRemainder(a: Expr, b: Expr): Expr {
  const quotient = wholeQuotient(a, b);
  const high = leadingBits(b, formatOf(b).halfPrecision);
  const left = sub(sub(a, mul(quotient, high)), mul(quotient, sub(b, high)));
  return select(lt(left, 0), add(left, b), left);
}

/** Takes multiples of `b` from `a` until the quotient is short. The multiple climbs to `a` and comes down with it. */
function shorten(a: Expr, b: Expr): Expr {
  const radix = 2 ** formatOf(a).halfPrecision;
  if (a.range.max < b.range.min * radix) return a;
  const [left, multiple] = [variable("left", a.type), variable("multiple", a.type)];
  const isLong = and(le(mul(b, radix), left), and(lt(0, b), lt(a, Infinity)));
  const climbs = le(mul(multiple, radix), left);
  const next = [
    select(climbs, left, shortRemainder(left, multiple)),
    select(climbs, mul(multiple, radix), mul(multiple, 1 / radix)),
  ];
  return loop([left, multiple], [a, b], isLong, next)[0];
}
