import * as ir from "../../src/ir/build.ts";
import type { Expr } from "../../src/ir/expr.ts";
import type { Operator } from "../../src/ir/operators.ts";
import { between, contains, magnitude, type Range, rangeOfElement } from "../../src/ir/range.ts";
import type { RealType } from "../../src/ir/types.ts";
import type { Random } from "./random.ts";

// Random operations on given operands. Integer operands are first confined to a range, which keeps every result
// within 64 bits, also where an operand is a recurrence whose range is not yet known.

export type NumberType = "int" | RealType;

export const [U8, I8, U16, I16, U32, I32] = (["u8", "i8", "u16", "i16", "u32", "i32"] as const).map(rangeOfElement);

/** Leaves room for a sum or a bitwise operation. */
export const WIDE: Range = between(-(2 ** 60), 2 ** 60);

const apply = (op: Operator, ...operands: ir.Operand[]): Expr =>
  ir.apply(
    op,
    operands.map((each) => (typeof each === "number" ? ir.int(each) : each)),
  );

/** Brings an integer into `range`, mostly in a way that keeps it varied. */
export function confine(random: Random, value: Expr, range: Range): Expr {
  if (contains(range, value.range)) return value;
  const size = range.max - range.min + 1;
  const bits = Math.log2(size);
  const excess = magnitude(value.range) / magnitude(range);
  const shifted = excess <= 256 ? apply("shr", value, Math.max(Math.ceil(Math.log2(excess)), 1)) : value;
  const clamped = (): Expr => ir.clamp(value, range.min, range.max);
  if (size > 2 ** 32) return contains(range, shifted.range) ? shifted : clamped();
  return random.weighted(
    [[I8, I16, I32].includes(range) ? 8 : 0, () => apply("wrap", value, bits)],
    [Number.isInteger(bits) ? 4 : 0, () => offset(ir.bitAnd(value, size - 1), range.min)],
    [1, () => offset(ir.mod(value, size > 16 ? size - random.oneOf([0, 1, 5]) : size), range.min)],
    [contains(range, shifted.range) ? 2 : 0, () => shifted],
    [excess <= 2 ? 3 : 0.1, clamped],
  );
}

export function offset(value: Expr, amount: number): Expr {
  return amount === 0 ? value : ir.add(value, amount);
}

/** Like `confine`, but also stretches a narrow value so that it fills `range`. */
function spread(random: Random, value: Expr, range: Range): Expr {
  const room = Math.min(Math.floor(range.max / (magnitude(value.range) + 1)), 2 ** 52);
  return confine(
    random,
    room < 4 ? value : ir.mul(value, random.integer(room >= 8 ? Math.floor(room / 2) : 3, room)),
    range,
  );
}

/** One operation, or a fixed-point idiom, on operands in `range`. */
export function integerOperation(random: Random, range: Range, operand: () => Expr): Expr {
  const inRange = (limits: Range): Expr => (random.chance(0.6) ? spread : confine)(random, operand(), limits);
  const any = (): Expr => inRange(range);
  const constant = (): number => random.integer(Math.max(range.min, -(2 ** 40)), Math.min(range.max, 2 ** 40));
  const other = (): ir.Operand => (random.chance(0.25) ? constant() : any());
  const bits = Math.min(Math.round(Math.log2(range.max - range.min)), 60);
  const half = between(range.min < 0 ? -(2 ** (bits / 2 - 1)) : 0, 2 ** (range.min < 0 ? bits / 2 - 1 : bits / 2) - 1);
  const factors = bits <= 16 ? range : I32;
  const count = (most: number): ir.Operand =>
    random.chance(0.7) ? random.integer(0, most) : confine(random, operand(), between(0, most));
  const divisor = (): ir.Operand =>
    random.weighted<ir.Operand>(
      [4, () => random.oneOf([2, 3, 4, 5, 7, 9, 10, 16, 25, -2, -3])],
      [bits > 8 ? 2 : 0, () => random.oneOf([100, 255, 256, 257, 1000])],
      [3, () => inRange(half)],
      [1, any],
    );
  const blend = (): Expr => {
    const weight = inRange(U8);
    const total = ir.add(ir.mul(inRange(factors), weight), ir.mul(inRange(factors), ir.sub(255, weight)));
    return random.chance(0.5) ? ir.div(ir.add(total, 127), 255) : apply("shr", total, 8);
  };
  return random.weighted(
    [6, () => apply(random.oneOf(["add", "sub"]), any(), other())],
    [2, () => ir.mul(inRange(half), inRange(half))],
    [2, () => ir.mul(inRange(factors), random.chance(0.5) ? inRange(factors) : random.integer(-9, 40) || 3)],
    [2, () => apply(random.oneOf(["min", "max"]), any(), any())],
    [2, () => apply(random.oneOf(["neg", "abs"]), any())],
    [5, () => apply(random.oneOf(["div", "mod", "rem"]), any(), divisor())],
    [4, () => apply(random.oneOf(["bitAnd", "bitOr", "bitXor"]), any(), other())],
    [1.5, () => apply("shl", inRange(half), count(bits / 2))],
    [0.5, () => apply("shl", any(), count(2))],
    [2, () => apply("shr", any(), count(random.chance(0.1) ? 63 : bits / 2))],
    [1, () => apply("wrap", any(), random.oneOf([8, 16, 32]))],
    [0.7, () => apply("clz", confine(random, operand(), bits <= 16 && range.min === 0 ? range : U32))],
    [1, () => ir.clamp(apply(random.oneOf(["add", "sub"]), any(), any()), range.min, range.max)],
    [1, () => apply("shr", offset(ir.add(any(), any()), random.integer(0, 1)), 1)],
    [1, () => ir.abs(ir.sub(any(), any()))],
    [1, () => apply("shr", ir.mul(inRange(factors), inRange(factors)), Math.min(bits, 32) - random.integer(0, 1))],
    [1, blend],
  );
}

/** One operation that seldom makes a NaN, since a NaN hides whatever went before. */
export function realOperation(random: Random, type: RealType, operand: () => Expr): Expr {
  const constant = (): Expr => ir.constant(type, random.oneOf([0.1, 0.5, -0.75, 1, 1 / 3, 2, -3, 1.7, 10]));
  const other = (): Expr => (random.chance(0.3) ? constant() : operand());
  const positive = (): Expr => ir.add(ir.abs(operand()), 0.25);
  return random.weighted(
    [6, () => apply(random.oneOf(["add", "sub"]), operand(), other())],
    [3, () => ir.mul(operand(), other())],
    [2, () => ir.add(ir.mul(operand(), other()), other())],
    [2, () => ir.divide(operand(), random.chance(0.6) ? positive() : other())],
    [2, () => apply(random.oneOf(["min", "max"]), operand(), operand())],
    [0.2, () => apply(random.oneOf(["add", "min", "max"]), operand(), ir.constant(type, random.oneOf([0, -0])))],
    [2, () => apply(random.oneOf(["neg", "abs"]), operand())],
    [1.5, () => apply("sqrt", random.chance(0.9) ? ir.abs(operand()) : operand())],
    [4, () => apply(random.oneOf(["floor", "ceil", "trunc", "round", "nearest"]), ir.mul(operand(), 4.5))],
    [0.7, () => ir.apply(`${type}FromBits`, [ir.bitXor(bitsOf(operand()), random.integer(1, 2 ** 22))])],
  );
}

/** A NaN's encoding is not specified, so 0 stands in for it. */
function bitsOf(real: Expr): Expr {
  return apply("toBits", ir.select(ir.eq(real, real), real, 0));
}

export function convert(random: Random, value: Expr, type: NumberType): Expr {
  if (value.type === type) return value;
  if (type !== "int") {
    const real = ir.toReal(type, value);
    const reach = value.type === "int" ? magnitude(value.range) : 0;
    if (reach === Infinity) return ir.toReal(type, confine(random, value, I16));
    return reach > 2 ** 10 || (reach > 16 && random.chance(0.5)) ? ir.mul(real, random.oneOf([4, 100]) / reach) : real;
  }
  const scaled = ir.mul(value, random.oneOf([1, 16.5, 255, 1000]));
  return random.weighted(
    [4, () => ir.toInt(random.chance(0.5) ? scaled : apply("floor", scaled), I32.min, I32.max)],
    [2, () => saturate(random.chance(0.7) ? value : scaled, random.oneOf([U8, I8, U16, I16, U32]))],
    [0.5, () => saturate(ir.mul(scaled, 1e9), WIDE)],
    [2, () => apply("shr", bitsOf(value), value.type === "f32" ? random.oneOf([0, 12]) : random.oneOf([2, 40]))],
  );
}

export function saturate(real: Expr, { min, max }: Range): Expr {
  return ir.toInt(real, min, max);
}

/** A test that tends to come out both ways. */
export function comparison(random: Random, range: Range, operand: () => Expr): Expr {
  const first = operand();
  if (first.type !== "int") {
    const second = random.chance(0.3)
      ? ir.constant(first.type, 0.5)
      : convert(random, operand(), first.type as RealType);
    if (random.chance(0.2)) return ir.eq(apply("floor", first), apply("floor", second));
    return apply(random.oneOf(["lt", "le"]), first, second);
  }
  const second = (): Expr => convert(random, operand(), "int");
  return random.weighted(
    [4, () => apply(random.oneOf(["lt", "le"]), spread(random, first, range), spread(random, second(), range))],
    [2, () => ir.lt(confine(random, first, U8), random.integer(40, 200))],
    [
      1,
      () =>
        ir.eq(confine(random, first, between(0, 3)), random.chance(0.5) ? 1 : confine(random, second(), between(0, 3))),
    ],
    [0.5, () => equalsLeast(spread(random, first, range), spread(random, second(), range))],
  );
}

function equalsLeast(a: Expr, b: Expr): Expr {
  return ir.eq(a, ir.min(a, b));
}

/** A value, of the first one's type, that depends on both. */
export function merge(random: Random, a: Expr, b: Expr): Expr {
  if (a.type !== "int") return apply(random.oneOf(["add", "sub"]), a, convert(random, b, a.type as RealType));
  const [left, right] = [a, convert(random, b, "int")].map((each) =>
    confine(random, each, magnitude(each.range) < Infinity ? WIDE : I32),
  );
  return apply(random.oneOf(["add", "sub", "bitXor"]), left, right);
}
