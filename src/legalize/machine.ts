import { constant, instruction } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { magnitude, type Range } from "../ir/range.ts";
import type { BitsType, Type } from "../ir/types.ts";

/**
 * What legalization leaves for emitters: `instruction` nodes with these names, on machine types and any number of
 * lanes, beside constants, variables, parameters, loads, shuffles and loops. A suffix says how bits are read.
 */
export type MachineOp =
  // Integers, which wrap, and reals.
  | ("add" | "sub" | "mul" | "neg" | "abs")
  // Integers. Division truncates and its divisor is not zero. A shift's count is below the width.
  | `${"min" | "max" | "div" | "rem" | "shr" | "lt" | "le"}_${Sign}`
  | ("shl" | "clz")
  // Integers and booleans. `eq` and `select` take any type.
  | ("and" | "or" | "xor" | "not" | "eq" | "select")
  // Whether any lane of a mask holds, as a scalar.
  | "any"
  // Changes of width. `narrow` halves a signed integer's width, and saturates to a signed or an unsigned one.
  | (`extend_${Sign}` | "truncate" | `narrow_${Sign}`)
  // Idioms. `avgr_u` is `(a + b + 1) >> 1`, and `q15mulr` is `(a * b + 2¹⁴) >> 15`, both without overflow.
  | (`${"add" | "sub"}_sat_${Sign}` | "avgr_u" | "q15mulr")
  // `dot(a, b, c, d)` is `a * b + c * d`, from signed lanes to lanes of twice the width.
  // `dot_us` reads `a` and `c` as unsigned, and its result must fit.
  | ("dot" | "dot_us")
  // The high half of a product.
  | `mulhi_${Sign}`
  // `lookup(table, indices, pages?)` gives the table's element at each index. Where whole registers are permuted, a
  // table longer than one permute's reach has pages of that length, and only an index's place in its page matters.
  | "lookup"
  // `fma(a, b, c)` is `a * b + c`, rounded once.
  | "fma"
  // To the nearest 32-bit integer. NaN and what is too low give at most 0 and the least, and what is too high gives junk.
  | "round_word"
  // Reals. `min` and `max` are `Math`'s. `pmin(a, b)` is `b < a ? b : a`, and `pmax(a, b)` is `a < b ? b : a`.
  | ("div" | "sqrt" | "floor" | "ceil" | "trunc" | "nearest" | "min" | "max" | "pmin" | "pmax" | "lt" | "le")
  // To a real from an integer or the other real; to a saturated signed integer from a whole real, with 0 for NaN.
  | (`convert_${Sign}` | "convert" | "trunc_sat" | "reinterpret")
  // To the nearest integer of the same width. Exact within `SMALL_REAL`, and above it gives at least that.
  | "round_small";

export type Sign = "s" | "u";

export const SMALL_REAL = { f32: 2 ** 22, f64: 2 ** 51 } as const;

export function machine(op: MachineOp, type: Type, ...args: Expr[]): Expr {
  return instruction(op, type, args);
}

export function bitsType(bits: number): BitsType {
  return bits === 8 ? "b8" : bits === 16 ? "b16" : bits === 32 ? "b32" : "b64";
}

const BITS: Partial<Record<Type, number>> = { b8: 8, b16: 16, b32: 32, b64: 64, f32: 32, f64: 64 };

/** 0 for a type with no width of its own. */
export function bitsOf(type: Type): number {
  return BITS[type] ?? 0;
}

/** Holds the signed reading of the value's low bits. */
export function bitsConstant(bits: number, value: number): Expr {
  const fits = Math.abs(value) < 2 ** (bits - 1);
  return constant(bitsType(bits), fits ? value : Number(BigInt.asIntN(bits, BigInt(value))));
}

export function fitsSigned({ min, max }: Range, bits: number): boolean {
  return bits === 64 || (min >= -(2 ** (bits - 1)) && max < 2 ** (bits - 1));
}

export function fitsUnsigned(range: Range, bits: number): boolean {
  return range.min >= 0 && magnitude(range) < 2 ** bits;
}

/** The narrowest lanes that tell a range's values apart. */
export function bitsFor(range: Range): number {
  return lanesToHold(range.min >= 0 ? range.max : 2 * Math.max(range.max, -1 - range.min));
}

export function signedBitsFor(range: Range): number {
  return lanesToHold(2 * Math.max(range.max, -1 - range.min));
}

function lanesToHold(size: number): number {
  return size < 2 ** 8 ? 8 : size < 2 ** 16 ? 16 : size < 2 ** 32 ? 32 : 64;
}

export function signFor(range: Range, bits: number): Sign {
  return fitsSigned(range, bits) ? "s" : "u";
}

/** Saturates signed lanes down to `bits`, by halves. */
export function narrowTo(value: Expr, bits: number, sign: Sign): Expr {
  const half = bitsOf(value.type) / 2;
  return half === bits
    ? machine(`narrow_${sign}`, bitsType(bits), value)
    : narrowTo(machine("narrow_s", bitsType(half), value), bits, sign);
}
