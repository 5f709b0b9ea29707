import { applyOperator, canonicalInteger, type Scalar } from "../../src/base/meaning.ts";
import { variable } from "../../src/ir/build.ts";
import type { Expr, Variable } from "../../src/ir/expr.ts";
import type { Operator } from "../../src/ir/operators.ts";
import { ANY_BOOLEAN, between, type Range } from "../../src/ir/range.ts";
import { folder } from "../../src/ir/traverse.ts";
import { isReal, type Type } from "../../src/ir/types.ts";
import type { Random } from "./random.ts";

const POWERS = [7, 8, 15, 16, 22, 23, 24, 26, 31, 32, 51, 52, 53, 62];
const REALS = [0, 0.5, 1, 1.5, 2.5, 254.5, 255.5, 0.49999997, 0.49999999999999994, 2 ** 22 + 0.5, 1e-45, 5e-324];
const LARGE_REALS = [3.4028234e38, Number.MAX_VALUE, Infinity];

/** A number of `type` that is likely to lie where something changes. */
export function edgeValue(random: Random, type: Type): number {
  if (type === "bool") return random.integer(0, 1);
  const size = random.weighted(
    [4, () => random.integer(0, 4)],
    [2, () => random.integer(0, 300)],
    [3, () => 2 ** random.oneOf(POWERS) + random.integer(-1, 1)],
    [1, () => Math.floor(2 ** (60 * random.fraction()))],
    [isReal(type) ? 6 : 0, () => random.oneOf([...REALS, ...LARGE_REALS])],
    [isReal(type) ? 2 : 0, () => random.integer(0, 4000) / 1000],
  );
  const value = random.chance(isReal(type) ? 0.5 : 0.35) ? -size : size;
  return type === "f32" ? Math.fround(value) : type === "f64" ? value : value + 0;
}

export function randomRange(random: Random, type: Type): Range {
  if (type === "bool") return ANY_BOOLEAN;
  const ends = [edgeValue(random, type), edgeValue(random, type)];
  return between(Math.min(...ends), Math.max(...ends), isReal(type) && random.chance(0.3));
}

export function randomVariable(random: Random, name: string, type: Type): Variable {
  return variable(name, type, randomRange(random, type));
}

/** A value that a node may take: often an end of its range, a zero or NaN. */
export function valueIn(random: Random, { type, range }: Pick<Expr, "type" | "range">): Scalar {
  const { min, max, nan } = range;
  for (;;) {
    const value = random.weighted<Scalar>(
      [2, () => random.oneOf([min, max])],
      [3, () => edgeValue(random, type)],
      [2, () => (isReal(type) ? Math.fround : Math.floor)(min + random.fraction() * (max - min))],
      [type === "int" ? 1 : 0, () => (random.chance(0.5) ? BigInt(min) + 1n : BigInt(max) - 1n)],
      [isReal(type) ? 2 : 0, () => random.oneOf([0, -0, Number.NaN])],
    );
    if (Number.isNaN(value) ? nan : min <= value && value <= max) return isReal(type) ? value : canonicalInteger(value);
  }
}

/** Evaluates operators by their meaning alone. It is far quicker to set up than the interpreter. */
export function evaluator(values: ReadonlyMap<Expr, Scalar>): (root: Expr) => Scalar {
  return folder<Scalar>(
    (node, operands) => applyOperator(node.op as Operator, node.args[0].type, operands),
    (node) => (node.op === "const" ? node.value : values.get(node)),
  );
}

export function randomValues(random: Random, variables: readonly Expr[]): Map<Expr, Scalar> {
  return new Map(variables.map((each) => [each, valueIn(random, each)]));
}
