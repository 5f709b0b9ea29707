import fc from "fast-check";
import { applyOperator } from "../../src/base/meaning.ts";
import { evaluate } from "../../src/interpreter/interpret.ts";
import { constant, variable } from "../../src/ir/build.ts";
import type { Expr } from "../../src/ir/expr.ts";
import type { Elementary } from "../../src/ir/operators.ts";
import { ANY_REAL, type Range } from "../../src/ir/range.ts";
import type { RealType } from "../../src/ir/types.ts";
import { validateExpr } from "../../src/ir/validate.ts";
import { formatOf } from "../../src/math/format.ts";
import { expandElementary } from "../../src/math/index.ts";

export const TYPES = ["f32", "f64"] as const;

export const arityOf = (op: Elementary) => (["pow", "hypot", "fmod", "atan2"].includes(op) ? 2 : 1);
export const factsOf = (type: RealType) => formatOf(constant(type, 0));
export const rounderOf = (type: RealType) => (type === "f32" ? Math.fround : Number);

/** An operand is a variable with that range, or a constant. */
export function operandsOf(type: RealType, operands: readonly (Range | number)[]): Expr[] {
  return operands.map((each) => (typeof each === "number" ? constant(type, each) : variable("x", type, each)));
}

/** Runs the expansion in the interpreter, which checks the range of every node on the way. */
export function expanded(op: Elementary, type: RealType, operands = Array(arityOf(op)).fill(ANY_REAL)) {
  const args = operandsOf(type, operands);
  const root = expandElementary(op, args);
  validateExpr(
    [root],
    args.filter((arg) => arg.op === "var"),
  );
  return (...values: number[]) => {
    const bindings = args.map((arg, index) => [arg, rounderOf(type)(values[index])] as const);
    return Number(evaluate(root, bindings, { checking: true }));
  };
}

/** How many reals apart two results are. A wrong NaN or a wrong sign of zero is infinitely far. */
export function ulpsBetween(type: RealType, a: number, b: number): number {
  if (Object.is(a, b)) return 0;
  if (Number.isNaN(a) || Number.isNaN(b) || a === b) return Infinity;
  const rank = (x: number) => BigInt(Math.sign(x)) * BigInt(applyOperator("toBits", type, [Math.abs(x)]));
  return Math.abs(Number(rank(a) - rank(b)));
}

export function specialValues(type: RealType): number[] {
  const { precision, bias, smallestNormal } = factsOf(type);
  const ulp = 2 ** (1 - precision);
  const extremes = [smallestNormal * ulp, smallestNormal, (2 - ulp) * 2 ** bias, Infinity];
  const sizes = [0, 0.5, 1 - ulp / 2, 1, 1 + ulp, 2, 3, 2 ** precision - 1, 2 ** precision, ...extremes];
  return [NaN, ...sizes, ...sizes.map((size) => -size)];
}

/** Seeded, evenly spread numbers from 0 to 1. */
export function fractions(count: number, seed: number): number[] {
  return fc.sample(fc.noBias(fc.maxSafeNat()), { numRuns: count, seed }).map((each) => each / 2 ** 53);
}

/** Reals of every size, and many where some function cancels, overflows or changes its method. */
export function hardValues(type: RealType, count: number, seed: number): number[] {
  const { precision, bias } = factsOf(type);
  const kinds = [
    (u: number) => 2 ** (u * (2 * bias + precision) + 1 - bias - precision),
    (u: number) => 2 ** (u * 60 - 30),
    (u: number) => u,
    (u: number) => u * 8,
    (u: number) => 1 + 2 ** (-u * precision),
    (u: number) => 1 - 2 ** (-u * precision),
    (u: number) => (bias - 2 + u * 5) * Math.LN2,
    (u: number) => u * (bias + precision) * Math.LN2,
    (u: number) => (Math.round(2 ** (u * 30)) * Math.PI) / 2,
  ];
  const [choices, signs] = [fractions(count, seed + 100), fractions(count, seed + 200)];
  return fractions(count, seed).map((u, index) => {
    const size = kinds[Math.floor(choices[index] * kinds.length)](u);
    return rounderOf(type)(signs[index] < 0.4 ? -size : size);
  });
}
