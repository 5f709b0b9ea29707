import { add, divide, eq, lt, mul, select, sub } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { COEFFICIENTS } from "./coefficients.ts";
import { LN_2, LOG10_2, piecesOf } from "./constants.ts";
import { bitsBesideExponent } from "./exponential.ts";
import { formatOf } from "./format.ts";
import { decompose, identityNearZero, like, limit, odd, polynomial, sqrt, square } from "./reals.ts";

/** ln(m) is 2 atanh(s) for s = (m − 1) / (m + 1). Writing 2s as f − sf keeps the largest term, f = m − 1, exact. */
export function logOfMantissa(mantissa: Expr): Expr {
  const f = sub(mantissa, 1);
  const s = divide(f, add(mantissa, 1));
  const curve = mul(square(s), polynomial(square(s), COEFFICIENTS.log[formatOf(s).type]));
  return sub(f, mul(s, sub(f, curve)));
}

/** ln(x) is `exponent × ln(2) + rest`. The exponent alone carries a result that is not finite. */
function logInParts(x: Expr, least?: number): { exponent: Expr; rest: Expr } {
  const { mantissa, exponent } = decompose(x, least);
  const ofPositive = select(lt(x, Infinity), exponent, x);
  return {
    exponent: select(lt(x, 0), NaN, select(eq(x, 0), -Infinity, ofPositive)),
    rest: logOfMantissa(mantissa),
  };
}

function addMultiple(rest: Expr, exponent: Expr, constant: bigint): Expr {
  const [high, low] = piecesOf(constant, 2, bitsBesideExponent(formatOf(rest)));
  return add(mul(exponent, high), add(mul(exponent, low), rest));
}

export function log(x: Expr): Expr {
  const { exponent, rest } = logInParts(x);
  return addMultiple(rest, exponent, LN_2);
}

export function log2(x: Expr): Expr {
  const { exponent, rest } = logInParts(x);
  return add(exponent, mul(rest, Math.LOG2E));
}

export function log10(x: Expr): Expr {
  const { exponent, rest } = logInParts(x);
  return addMultiple(mul(rest, Math.LOG10E), exponent, LOG10_2);
}

/** ln(1 + x), plus ln(2) for each of `doublings`. It loses the sign of zero. */
function logOfOnePlus(x: Expr, doublings?: Expr): Expr {
  const { precision } = formatOf(x);
  const least = 2 ** -precision;
  const { exponent, rest } = logInParts(add(x, 1), least);
  // What rounding took from 1 + x, times the slope there. The limits keep it finite.
  const held = limit(x, least - 1, 2 ** (precision - 1));
  const correction = divide(sub(held, sub(add(held, 1), 1)), add(held, 1));
  return addMultiple(add(rest, correction), doublings ? add(exponent, doublings) : exponent, LN_2);
}

export function log1p(x: Expr): Expr {
  return identityNearZero(x, logOfOnePlus(x));
}

/** ln(1 + excess), or ln(2x) where x is so large that they agree and the square inside `excess` might overflow. */
function logOfNearlyDouble(x: Expr, excess: Expr): Expr {
  const large = lt(2 ** formatOf(x).precision, x);
  return logOfOnePlus(select(large, x, excess), select(large, like(x, 1), 0));
}

export function asinh(x: Expr): Expr {
  return odd(x, (a) => logOfNearlyDouble(a, add(a, divide(square(a), add(sqrt(add(square(a), 1)), 1)))));
}

export function acosh(x: Expr): Expr {
  const t = sub(x, 1);
  return select(lt(x, 1), NaN, logOfNearlyDouble(x, add(t, sqrt(add(square(t), add(t, t))))));
}

export function atanh(x: Expr): Expr {
  return odd(x, (a) => mul(logOfOnePlus(divide(add(a, a), sub(1, a))), 0.5));
}
