import * as ir from "../../src/ir/build.ts";
import type { Expr, Variable } from "../../src/ir/expr.ts";
import { between } from "../../src/ir/range.ts";
import type { Random } from "./random.ts";

/** Three integers, with ranges from a few values to those of coordinates. */
export function indexVariables(random: Random): Variable[] {
  return ["x", "y", "z"].map((name) => {
    const reach = random.oneOf([3, 20, 1000, 2 ** 23]);
    return ir.variable(name, "int", between(random.oneOf([0, 1, -reach]), reach));
  });
}

/** Index arithmetic over `leaves`, to which it adds its parts, so that later formulas share them. */
export function randomIndex(random: Random, leaves: Expr[], depth: number): Expr {
  if (depth === 0) return random.oneOf(leaves);
  const part = (): Expr => randomIndex(random, leaves, random.integer(0, depth - 1));
  const small = (): Expr => ir.int(random.oneOf([-7, -2, -1, 0, 1, 2, 2, 3, 4, 6, 8, 255]));
  const either = (): Expr => (random.chance(0.4) ? small() : part());
  const node = random.weighted(
    [5, () => random.oneOf([ir.add, ir.sub])(part(), either())],
    [4, () => random.oneOf([ir.mul, ir.div, ir.div, ir.mod])(part(), small())],
    [4, () => random.oneOf([ir.min, ir.max])(part(), either())],
    [1, () => random.oneOf([ir.mul, ir.div, ir.mod])(either(), part())],
    [1, () => random.oneOf([ir.neg, ir.abs])(part())],
    [1, () => ir.select(random.oneOf([ir.lt, ir.le, ir.eq])(part(), either()), either(), part())],
    [1, () => ir.toInt(randomReal(random, leaves, depth), random.oneOf([0, 2, -(2 ** 30)]), 2 ** 30)],
  );
  if (node.op !== "const" && Math.max(-node.range.min, node.range.max) < 2 ** 31) leaves.push(node);
  return Math.max(-node.range.min, node.range.max) < 2 ** 60 ? node : leaves[0];
}

/** The arithmetic of resampling: scaled, shifted and rounded coordinates. */
export function randomReal(random: Random, leaves: Expr[], depth: number): Expr {
  if (depth <= 1) return ir.toReal("f32", random.oneOf(leaves));
  const part = (): Expr => randomReal(random, leaves, random.integer(1, depth - 1));
  const either = (): Expr =>
    random.chance(0.5) ? ir.constant("f32", random.oneOf([-1.5, -0, 0, 0.1, 0.5, 1, 3, Infinity])) : part();
  const binary = random.oneOf([ir.add, ir.sub, ir.mul, ir.mul, ir.divide, ir.min, ir.max]);
  return random.weighted(
    [3, () => binary(part(), either())],
    [1, () => binary(either(), part())],
    [2, () => ir.apply(random.oneOf(["floor", "ceil", "trunc", "round", "nearest", "neg", "abs"]), [part()])],
  );
}
