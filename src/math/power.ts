import { abs, add, and, apply, divide, eq, lt, mul, not, select, sub } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { between, magnitude, type Range } from "../ir/range.ts";
import { COEFFICIENTS } from "./coefficients.ts";
import { LN_2, piecesOf } from "./constants.ts";
import { bitsBesideExponent, carefully, expOfSum, quickly } from "./exponential.ts";
import { formatOf } from "./format.ts";
import { logOfMantissa } from "./logarithm.ts";
import { absolute, decompose, flipSign, leadingBits, like, limit, polynomial, sqrt, square, toBits } from "./reals.ts";

/** The real `head + tail`, left unsummed since it has more digits than the format. */
interface Sum {
  readonly head: Expr;
  readonly tail: Expr;
}

/** Each multiplication may add an ulp of error. */
const LARGEST_MULTIPLIED_EXPONENT = 5;

/** The error of an ordinary logarithm grows with the exponent. This covers the gammas of displays. */
const LARGEST_QUICK_EXPONENT = 2.5;

export function pow(x: Expr, y: Expr): Expr {
  return (y.op === "const" && simplePower(x, y.value)) || generalPower(x, y);
}

function simplePower(x: Expr, y: number): Expr | undefined {
  if (y === 0) return like(x, 1);
  if (y === -1) return divide(1, x);
  if (y === 0.5) return select(eq(x, -Infinity), Infinity, absolute(sqrt(x)));
  return Number.isInteger(y) && y > 0 && y <= LARGEST_MULTIPLIED_EXPONENT ? multiplied(x, y) : undefined;
}

function multiplied(x: Expr, count: number): Expr {
  if (count === 1) return x;
  return count % 2 === 0 ? square(multiplied(x, count / 2)) : mul(multiplied(x, count - 1), x);
}

function generalPower(x: Expr, y: Expr): Expr {
  const base = x.range.min >= 0 ? x : abs(x);
  // Quarters are left to the careful path, because 9 ** 1.5 and its like should be whole.
  const quick =
    y.op === "const" && y.type === "f32" && Math.abs(y.value) <= LARGEST_QUICK_EXPONENT && y.value % 0.25 !== 0;
  const { range } = mul(y, apply("log", [base]));
  const { head, tail } = quick ? quickLogOfPower(base, y.value) : preciseLogOfPower(base, y, range);

  let logarithm = select(eq(base, 0), mul(y, -Infinity), select(lt(base, Infinity), head, mul(y, base)));
  logarithm = select(and(eq(base, 1), eq(abs(y), Infinity)), NaN, logarithm);
  logarithm = select(and(and(lt(x, 0), lt(-Infinity, x)), not(isWhole(y))), NaN, logarithm);
  const size = expOfSum(quick ? quickly : carefully, between(range.min - 1, range.max + 1), logarithm, tail);

  const isOdd = and(isWhole(y), not(isWhole(mul(y, 0.5))));
  const signed = x.range.min > 0 ? size : select(isOdd, flipSign(size, toBits(x)), size);
  return select(eq(y, 0), 1, signed);
}

function isWhole(x: Expr): Expr {
  return eq(apply("trunc", [x]), x);
}

/** y ln(x), for a small f32 constant `y`. */
function quickLogOfPower(x: Expr, y: number): Sum {
  const { mantissa, exponent } = decompose(x);
  const high = leadingBits(like(x, y * Math.LN2), bitsBesideExponent(formatOf(x)));
  const low = y * Math.LN2 - high.range.min;
  return { head: mul(exponent, high), tail: add(mul(exponent, low), mul(logOfMantissa(mantissa), y)) };
}

/** y ln(x), which lies in `range`. The tail is cut to ±1, which happens only far past overflow or underflow. */
function preciseLogOfPower(x: Expr, y: Expr, range: Range): Sum {
  const { halfPrecision, precision, exponentBits } = formatOf(x);
  const { head, tail } = preciseLog(x);
  // Past this, every power of a base other than 1 is 0 or infinite.
  const largest = 2 ** (precision + exponentBits);
  const held = limit(y, -largest, largest);
  const high = leadingBits(held, halfPrecision);
  const rest = add(mul(sub(held, high), head), mul(held, tail));
  const most = magnitude(range) * 2 ** (3 - halfPrecision);
  return { head: mul(high, head), tail: limit(rest, -1, 1, between(-most, most)) };
}

/** ln(x), with a head of half the precision. A power needs as many more bits of it as an exponent has. */
function preciseLog(x: Expr): Sum {
  const format = formatOf(x);
  const { mantissa, exponent } = decompose(x);
  const [high, low] = piecesOf(LN_2, 2, bitsBesideExponent(format));
  const { exact, rest } = termsOfLog(mantissa);
  const [largest, ...smaller] = [mul(exponent, high), ...exact, add(rest, mul(exponent, low))];
  const head = leadingBits(smaller.reduce(add, largest), format.halfPrecision);
  return { head, tail: smaller.reduce(add, sub(largest, head)) };
}

/**
 * Terms that add up to ln(m): short, exact ones in falling order, and a small rest. They come from
 * ln(m) = 2 atanh(s) + 2 atanh(d), where s is (m − 1) / (m + 1) cut short, and the tiny d makes up for the cut.
 */
function termsOfLog(mantissa: Expr): { exact: Expr[]; rest: Expr } {
  const { type, precision, halfPrecision } = formatOf(mantissa);
  const bits = type === "f32" ? halfPrecision : Math.floor(precision / 3);
  const [f, sum] = [sub(mantissa, 1), add(mantissa, 1)];
  const s = leadingBits(divide(f, sum), bits);
  const high = leadingBits(f, precision - bits);
  const [twice, product] = [add(s, s), mul(s, high)];
  const residue = sub(sub(sub(f, twice), product), mul(s, sub(f, high)));
  const d = divide(residue, sub(sum, mul(s, f)));
  const [squared, cube] = [square(s), mul(square(s), s)];
  if (type === "f32") {
    return { exact: [twice], rest: add(add(d, d), mul(cube, polynomial(squared, COEFFICIENTS.preciseLog.f32))) };
  }

  // The wider exponent of f64 needs the cubic term exactly too.
  const cubic = leadingBits(mul(cube, 2 / 3), halfPrecision);
  const restOfCubic = mul(sub(add(cube, cube), mul(cubic, 3)), 1 / 3);
  const ofCut = mul(d, add(mul(square(d), 2 / 3), 2));
  const pastCube = mul(mul(cube, squared), polynomial(squared, COEFFICIENTS.preciseLogPastCube.f64));
  return { exact: [twice, cubic], rest: add(add(restOfCubic, ofCut), pastCube) };
}
