import { isPowerOfTwo } from "../base/arithmetic.ts";
import type { Expr } from "../ir/expr.ts";
import { between, contains, includes, magnitude } from "../ir/range.ts";
import type { ValueType } from "../ir/types.ts";
import type { Bindings } from "./pattern.ts";

/**
 * An exact identity: the two sides agree to the bit, NaN and −0 included, wherever `when` holds.
 * In patterns, `p` and `q` are booleans, `n` is an integer, and other names have one of the rule's `types`.
 */
export interface Rule {
  readonly from: string;
  readonly to: string;
  readonly types: readonly ValueType[];
  readonly when?: (bound: Bindings) => boolean;
}

const INT = ["int"] as const;
const BOOL = ["bool"] as const;
const REAL = ["f32", "f64"] as const;
const NUMBER = ["int", "f32", "f64"] as const;

const rule = (types: Rule["types"], from: string, to: string, when?: Rule["when"]): Rule => ({ types, from, to, when });

const isNatural = (x: Expr): boolean => x.range.min >= 0;
const isPositive = (x: Expr): boolean => x.range.min > 0;
const fitsIn = (x: Expr, bits: number): boolean => magnitude(x.range) <= 2 ** bits;
const isExactIn = (n: Expr, real: "f32" | "f64"): boolean => fitsIn(n, real === "f32" ? 24 : 52);

/** Whether `x * c0` and `c1` are 16-bit factors, which vector units multiply in one step, and `c0 * c1` is not. */
function widensFactors(...factors: Expr[]): boolean {
  const [x, c0, c1] = factors.map(({ range }) => magnitude(range));
  return x * c0 <= 2 ** 15 && c1 <= 2 ** 15 && c0 * c1 >= 2 ** 15;
}

/** Whether `min(x, y)` is surely `x`. Equal reals may be zeros of different signs. */
function isBelow(x: Expr, y: Expr): boolean {
  const touch = x.range.max === y.range.min && (x.type === "int" || x.range.max !== 0);
  return x.range.max < y.range.min || touch;
}

export function mayBeNegativeZero(x: Expr): boolean {
  if (!includes(x.range, 0)) return false;
  const [a, b] = x.args;
  if (x.op === "const") return Object.is(x.value, -0);
  if (x.op === "toF32" || x.op === "toF64") return a.type !== "int";
  if (x.op === "mul" && b.op === "const")
    return b.value < 2 ** -20 || a.args[0]?.type !== "int" || mayBeNegativeZero(a);
  return x.op !== "abs";
}

export const RULES: readonly Rule[] = [
  rule(INT, "add(x, 0)", "x"),
  rule(REAL, "add(x, 0)", "x", ({ x }) => !mayBeNegativeZero(x)),
  rule(INT, "add(add(x, c0), c1)", "add(x, add(c0, c1))", ({ c0, c1 }) => fitsIn(c0, 51) && fitsIn(c1, 51)),
  rule(NUMBER, "add(x, neg(y))", "sub(x, y)"),
  rule(INT, "sub(x, c0)", "add(x, neg(c0))"),
  rule(REAL, "sub(x, 0)", "x"),
  rule(INT, "sub(x, x)", "0"),
  rule(INT, "sub(add(x, y), y)", "x"),
  rule(NUMBER, "sub(x, neg(y))", "add(x, y)"),
  rule(NUMBER, "mul(x, 1)", "x"),
  rule(NUMBER, "mul(x, -1)", "neg(x)"),
  rule(INT, "mul(mul(x, c0), c1)", "mul(x, mul(c0, c1))", ({ x, c0, c1 }) => {
    return fitsIn(c0, 26) && fitsIn(c1, 26) && !widensFactors(x, c0, c1);
  }),
  rule(NUMBER, "neg(neg(x))", "x"),
  rule(INT, "abs(x)", "x", ({ x }) => isNatural(x)),
  rule(REAL, "divide(x, c0)", "mul(x, divide(1, c0))", ({ c0 }) => isPowerOfTwo(c0.range.min) && fitsIn(c0, 64)),

  rule(NUMBER, "min(x, x)", "x"),
  rule(NUMBER, "max(x, x)", "x"),
  rule(NUMBER, "min(x, y)", "x", ({ x, y }) => isBelow(x, y) && !y.range.nan),
  rule(NUMBER, "min(x, y)", "y", ({ x, y }) => isBelow(y, x) && !x.range.nan),
  rule(NUMBER, "max(x, y)", "y", ({ x, y }) => isBelow(x, y) && !x.range.nan),
  rule(NUMBER, "max(x, y)", "x", ({ x, y }) => isBelow(y, x) && !y.range.nan),
  rule(NUMBER, "min(min(x, c0), c1)", "min(x, min(c0, c1))"),
  rule(NUMBER, "max(max(x, c0), c1)", "max(x, max(c0, c1))"),

  rule(INT, "div(x, 1)", "x"),
  rule(
    INT,
    "div(div(x, c0), c1)",
    "div(x, mul(c0, c1))",
    ({ c0, c1 }) => isPositive(c1) && fitsIn(c0, 26) && fitsIn(c1, 26),
  ),
  rule(INT, "mod(x, y)", "x", ({ x, y }) => isNatural(x) && x.range.max < y.range.min),
  rule(INT, "rem(x, y)", "mod(x, y)", ({ x, y }) => isNatural(x) && isNatural(y)),
  rule(INT, "eq(rem(x, y), 0)", "eq(mod(x, y), 0)"),
  rule(INT, "bitAnd(x, c0)", "mod(x, add(c0, 1))", ({ c0 }) => fitsIn(c0, 52) && isPowerOfTwo(c0.range.min + 1)),
  rule(INT, "bitOr(x, 0)", "x"),
  rule(INT, "bitXor(x, 0)", "x"),
  rule(INT, "shl(x, c0)", "mul(x, shl(1, c0))", ({ c0 }) => contains(between(0, 52), c0.range)),
  rule(INT, "shr(x, c0)", "div(x, shl(1, c0))", ({ c0 }) => contains(between(0, 52), c0.range)),
  rule(INT, "wrap(x, 8)", "x", ({ x }) => contains(between(-(2 ** 7), 2 ** 7 - 1), x.range)),
  rule(INT, "wrap(x, 16)", "x", ({ x }) => contains(between(-(2 ** 15), 2 ** 15 - 1), x.range)),
  rule(INT, "wrap(x, 32)", "x", ({ x }) => contains(between(-(2 ** 31), 2 ** 31 - 1), x.range)),

  rule(INT, "toF32(toF64(n))", "toF32(n)", ({ n }) => isExactIn(n, "f64")),
  rule(["f32"], "toF32(toF64(x))", "x"),
  rule(INT, "floor(toF32(n))", "toF32(n)"),
  rule(INT, "toInt(toF32(n), 0, 255)", "min(max(n, 0), 255)"),

  rule(NUMBER, "select(p, x, x)", "x"),
  rule(NUMBER, "select(not(p), x, y)", "select(p, y, x)"),
  rule(NUMBER, "select(p, select(p, x, y), z)", "select(p, x, z)"),
  rule(NUMBER, "select(p, x, select(p, y, z))", "select(p, x, z)"),
  rule(INT, "select(lt(x, y), x, y)", "min(x, y)"),
  rule(INT, "select(le(x, y), x, y)", "min(x, y)"),
  rule(INT, "select(lt(x, y), y, x)", "max(x, y)"),
  rule(INT, "select(le(x, y), y, x)", "max(x, y)"),
  rule(INT, "select(lt(x, 0), neg(x), x)", "abs(x)"),
  rule(BOOL, "select(p, x, 0)", "and(p, x)"),
  rule(BOOL, "select(p, 1, x)", "or(p, x)"),
  rule(BOOL, "select(p, 0, x)", "and(not(p), x)"),
  rule(BOOL, "select(p, x, 1)", "or(not(p), x)"),
  rule(INT, "eq(select(p, 1, 0), 0)", "not(p)"),
  rule(INT, "eq(x, x)", "1"),
  rule(INT, "not(lt(x, y))", "le(y, x)"),
  rule(INT, "not(le(x, y))", "lt(y, x)"),
  rule(BOOL, "not(not(x))", "x"),
  rule(BOOL, "and(x, 1)", "x"),
  rule(BOOL, "or(x, 0)", "x"),
  rule(BOOL, "and(x, x)", "x"),
  rule(BOOL, "or(x, x)", "x"),
];
