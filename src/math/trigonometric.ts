import { add, bitAnd, bitXor, divide, eq, lt, mul, select, sub } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { type Angle, reduceAngle } from "./angle.ts";
import { COEFFICIENTS } from "./coefficients.ts";
import { formatOf } from "./format.ts";
import { absolute, flipSign, like, odd, oddPolynomial, polynomial, sqrt, square, toBits } from "./reals.ts";

function sineOfRest({ rest }: Angle): Expr {
  return oddPolynomial(rest, COEFFICIENTS.sin[formatOf(rest).type]);
}

function cosineOfRest({ rest }: Angle): Expr {
  return add(mul(square(rest), polynomial(square(rest), COEFFICIENTS.cos[formatOf(rest).type])), 1);
}

function byQuarter({ quarters }: Angle, ifEven: Expr, ifOdd: Expr): Expr {
  return select(eq(bitAnd(quarters, 1), 0), ifEven, ifOdd);
}

/** An encoding whose sign is set in the second half of each turn. */
function signOfHalfTurn(x: Expr, quarters: Expr): Expr {
  return mul(quarters, -formatOf(x).signBit / 2);
}

export function sin(x: Expr): Expr {
  const angle = reduceAngle(x);
  const sign = signOfHalfTurn(x, angle.quarters);
  const size = byQuarter(angle, sineOfRest(angle), cosineOfRest(angle));
  return flipSign(size, x.range.min > 0 ? sign : bitXor(sign, toBits(x)));
}

export function cos(x: Expr): Expr {
  const angle = reduceAngle(x);
  const size = byQuarter(angle, cosineOfRest(angle), sineOfRest(angle));
  return flipSign(size, signOfHalfTurn(x, add(angle.quarters, 1)));
}

export function tan(x: Expr): Expr {
  return odd(x, () => {
    const angle = reduceAngle(x);
    const tangent = oddPolynomial(angle.rest, COEFFICIENTS.tan[formatOf(x).type]);
    return byQuarter(angle, tangent, divide(-1, tangent));
  });
}

/** Past a half, the arcsine of `a` is found from that of √((1 − a) / 2), which is half the arccosine of `a`. */
function reducedArcsine(a: Expr): { steep: Expr; angle: Expr } {
  const steep = lt(0.5, a);
  const folded = mul(sub(1, a), 0.5);
  const coefficients = COEFFICIENTS.asin[formatOf(a).type];
  return {
    steep,
    angle: oddPolynomial(select(steep, sqrt(folded), a), coefficients, select(steep, folded, square(a))),
  };
}

export function asin(x: Expr): Expr {
  return odd(x, (a) => {
    const { steep, angle } = reducedArcsine(a);
    return select(steep, sub(Math.PI / 2, add(angle, angle)), angle);
  });
}

export function acos(x: Expr): Expr {
  const { steep, angle } = reducedArcsine(absolute(x));
  const signed = odd(x, () => angle);
  return select(steep, add(add(signed, signed), select(lt(x, 0), like(x, Math.PI), 0)), sub(Math.PI / 2, signed));
}

/** The direction of a point that has no negative coordinate. */
function firstQuadrant(rise: Expr, run: Expr): Expr {
  const steep = lt(run, rise);
  const slope = divide(select(steep, run, rise), select(steep, rise, run));
  const angle = oddPolynomial(slope, COEFFICIENTS.atan[formatOf(rise).type]);
  const diagonal = select(eq(run, 0), like(run, 0), Math.PI / 4);
  return select(eq(rise, run), diagonal, select(steep, sub(Math.PI / 2, angle), angle));
}

export function atan(x: Expr): Expr {
  return odd(x, (a) => firstQuadrant(a, like(x, 1)));
}

export function atan2(y: Expr, x: Expr): Expr {
  return odd(y, (rise) => {
    const angle = firstQuadrant(rise, absolute(x));
    return x.range.min > 0 ? angle : select(lt(toBits(x), 0), sub(Math.PI, angle), angle);
  });
}
