import type { Site } from "../base/errors.ts";
import { closedOperation, power, quotient } from "./arithmetic.ts";
import * as bits from "./bits.ts";
import { numberOf, operandOf, truthOf } from "./coercion.ts";
import { compare, equals } from "./comparison.ts";
import { distribute, isTruth, negation } from "./merge.ts";
import { session } from "./session.ts";
import { Choice, isPerPixel, Traced } from "./values.ts";

// JavaScript's operators: each does what it always did, unless an operand is per-pixel.

export type Binary = (site: Site | undefined, a: unknown, b: unknown) => unknown;

/** A whole pixel in place of one channel is an easy slip, and deserves a clear refusal. */
function involvesPixels(operand: unknown): boolean {
  return typeof operand === "object" && (isPerPixel(operand) || (Array.isArray(operand) && operand.some(isPerPixel)));
}

function binary(plain: (a: number, b: number) => unknown, traced: (a: Traced, b: Traced) => unknown): Binary {
  return (site, a, b) => {
    if (!involvesPixels(a) && !involvesPixels(b)) return plain(a as number, b as number);
    session.site = site;
    return traced(operandOf(a), operandOf(b));
  };
}

function unary(plain: (a: number) => unknown, traced: (a: Traced) => unknown): (site: Site, a: unknown) => unknown {
  const apply = binary(plain, (a) => traced(a));
  return (site, a) => apply(site, a, 0);
}

function equality(strict: boolean, wanted: boolean): Binary {
  return (site, a, b) => {
    session.site = site;
    const same = equals(a, b, strict);
    return wanted ? same : negation(same);
  };
}

export const add = binary(
  (a, b) => a + b,
  (a, b) => closedOperation("add", [a, b]),
);
export const subtract = binary(
  (a, b) => a - b,
  (a, b) => closedOperation("sub", [a, b]),
);
export const multiply = binary(
  (a, b) => a * b,
  (a, b) => closedOperation("mul", [a, b]),
);
export const divide = binary((a, b) => a / b, quotient);
export const remainder = binary(
  (a, b) => a % b,
  (a, b) => closedOperation("rem", [a, b], "fmod"),
);
export const raise = binary((a, b) => a ** b, power);
export const bitAnd = binary((a, b) => a & b, bits.bitAnd);
export const bitOr = binary((a, b) => a | b, bits.bitOr);
export const bitXor = binary((a, b) => a ^ b, bits.bitXor);
export const shiftLeft = binary((a, b) => a << b, bits.shiftLeft);
export const shiftRight = binary((a, b) => a >> b, bits.shiftRight);
export const shiftRightUnsigned = binary((a, b) => a >>> b, bits.shiftRightUnsigned);
export const less = binary(
  (a, b) => a < b,
  (a, b) => compare("lt", a, b),
);
export const lessOrEqual = binary(
  (a, b) => a <= b,
  (a, b) => compare("le", a, b),
);
export const greater = binary(
  (a, b) => a > b,
  (a, b) => compare("lt", b, a),
);
export const greaterOrEqual = binary(
  (a, b) => a >= b,
  (a, b) => compare("le", b, a),
);
export const same = equality(true, true);
export const notSame = equality(true, false);
export const alike = equality(false, true);
export const notAlike = equality(false, false);

export const negate = unary(
  (a) => -a,
  (a) => closedOperation("neg", [a]),
);
export const plus = unary((a) => +a, numberOf);
export const bitNot = unary((a) => ~a, bits.bitNot);

export function not(_site: Site, value: unknown): unknown {
  return negation(truthOf(value));
}

/** A plain value of the same type, for operators that look only at the type. */
export function specimenOf(value: unknown): unknown {
  return value instanceof Traced ? (isTruth(value) ? false : 0) : value;
}

export function typeOf(site: Site, value: unknown): unknown {
  session.site = site;
  return value instanceof Choice ? distribute(value, (each) => typeOf(site, each)) : typeof specimenOf(value);
}

export function instanceOf(site: Site, value: unknown, type: new () => unknown): unknown {
  if (value instanceof Choice) return distribute(value, (each) => instanceOf(site, each, type));
  return specimenOf(value) instanceof type;
}
