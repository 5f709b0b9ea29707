import { ELEMENTS, type PublicElement } from "../base/elements.ts";
import * as ir from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { between, contains, rangeOfElement } from "../ir/range.ts";
import { roundedRatio } from "./rounding.ts";
import { isInteger, isWhole, type Numeric, recordNumber, type Traced, uniformity } from "./values.ts";

export type IntegerElement = Exclude<PublicElement, "f32" | "f64">;

/** An integer with the same low 32 bits as JavaScript's ToInt32. */
function lowBitsOf(value: Traced): Expr {
  const { expr, traits } = value;
  if (isInteger(value)) return expr;
  if (traits.ratio) return roundedRatio("trunc", traits.ratio);
  const whole = isWhole(value) ? expr : ir.apply("trunc", [expr]);
  const { min, max } = ELEMENTS.i32;
  if (whole.range.min >= min && whole.range.max <= max) return ir.toInt(whole, min, max);
  const rest = ir.sub(whole, ir.mul(ir.apply("nearest", [ir.mul(whole, 2 ** -32)]), 2 ** 32));
  return ir.select(ir.eq(rest, 2 ** 31), min, ir.toInt(rest, min, max));
}

function wrapInteger(element: IntegerElement, value: Expr): Expr {
  if (contains(rangeOfElement(element), value.range)) return value;
  const { bytes, min } = ELEMENTS[element];
  return min === 0 ? ir.mod(value, 2 ** (8 * bytes)) : ir.apply("wrap", [value, ir.int(8 * bytes)]);
}

const signed = (value: Traced): Expr => wrapInteger("i32", lowBitsOf(value));
const unsigned = (value: Traced): Expr => wrapInteger("u32", lowBitsOf(value));

function shifted(op: "shl" | "shr", value: Expr, by: Traced): Expr {
  const bits = lowBitsOf(by);
  const count = contains(between(0, 31), bits.range) ? bits : ir.mod(bits, 32);
  if (count.op !== "const") return ir.apply(op, [value, count]);
  return count.value === 0 ? value : (op === "shl" ? ir.mul : ir.div)(value, 2 ** count.value);
}

const onBits =
  (build: (...operands: Traced[]) => Expr) =>
  (...operands: Traced[]): Numeric =>
    recordNumber(build(...operands), uniformity(operands));

/** `v | 0` is only a way to truncate. */
const merging = (build: (a: Expr, b: Expr) => Expr): ((a: Traced, b: Traced) => Numeric) =>
  onBits((a, b) => (b.expr === ir.int(0) ? signed(a) : build(signed(a), signed(b))));

export const bitAnd = onBits((a, b) => ir.bitAnd(signed(a), signed(b)));
export const bitOr = merging(ir.bitOr);
export const bitXor = merging(ir.bitXor);
export const bitNot = onBits((a) => ir.sub(-1, signed(a)));
export const shiftLeft = onBits((a, b) => wrapInteger("i32", shifted("shl", signed(a), b)));
export const shiftRight = onBits((a, b) => shifted("shr", signed(a), b));
export const shiftRightUnsigned = onBits((a, b) => shifted("shr", unsigned(a), b));
export const imul = onBits((a, b) => wrapInteger("i32", ir.mul(signed(a), signed(b))));
export const clz32 = onBits((a) => ir.apply("clz", [unsigned(a)]));

/** What storing `value` in a typed array of `element` leaves. */
export function wrapped(element: IntegerElement, value: Traced): Numeric {
  return recordNumber(wrapInteger(element, lowBitsOf(value)), uniformity([value]));
}
