import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { canonicalInteger, type Scalar } from "../../src/base/meaning.ts";
import { evaluate } from "../../src/interpreter/interpret.ts";
import * as ir from "../../src/ir/build.ts";
import { applyEdgeRule } from "../../src/ir/edges.ts";
import type { Expr, Variable } from "../../src/ir/expr.ts";
import { ELEMENTARY, type Operator } from "../../src/ir/operators.ts";
import { between, rangeOfElement } from "../../src/ir/range.ts";
import type { ValueType } from "../../src/ir/types.ts";
import { integers, reals } from "./operands.ts";

const options = { seed: 1, numRuns: 100 };

/** A variable, and some values in its range that include the ends. */
interface Operand {
  readonly node: Variable;
  readonly values: readonly Scalar[];
}

function operand(type: ValueType, values: fc.Arbitrary<Scalar>, unbounded = type === "int"): fc.Arbitrary<Operand> {
  const openEnd = fc.nat(7).map((draw) => unbounded && draw === 7);
  return fc.tuple(fc.array(values, { minLength: 1, maxLength: 3 }), openEnd, openEnd).map(([drawn, below, above]) => {
    const nan = drawn.some(Number.isNaN);
    const numbers = drawn.map(Number).filter((value) => !Number.isNaN(value));
    if (numbers.length === 0) numbers.push(1);
    const [min, max] = [Math.min(...numbers), Math.max(...numbers)];
    const candidates = [...drawn, min, max, 0, -0, 1, -1];
    if (type === "int") candidates.push(BigInt(min) + 1n, BigInt(max) - 1n, 2n ** 63n - 1n, 1n - 2n ** 63n);
    const range = between(below ? -Infinity : min, above ? Infinity : max, nan);
    const inside = candidates.filter((value) => Number.isNaN(value) || (range.min <= value && value <= range.max));
    const canonical = type === "f32" || type === "f64" ? inside : inside.map(canonicalInteger);
    const distinct = canonical.filter(
      (value, index) => canonical.findIndex((each) => Object.is(each, value)) === index,
    );
    return { node: ir.variable("v", type, range), values: distinct };
  });
}

const anyOf = (type: "int" | "f32" | "f64") => operand(type, type === "int" ? integers : reals(type));
const upTo = (max: number) => operand("int", fc.nat(max), false);
const booleans = operand("bool", fc.nat(1));

/** Whatever `define` builds must hold its values, both in the ranges of its nodes and where ranges fold it away. */
function expectSound(operands: fc.Arbitrary<Operand>[], define: (...nodes: Expr[]) => Expr) {
  const property = fc.property(fc.tuple(...operands), (drawn) => {
    const root = define(...drawn.map(({ node }) => node));
    const unranged = drawn.map(({ node }) => ir.variable("v", node.type));
    const plain = define(...unranged);
    const combinations = drawn.reduce<Scalar[][]>(
      (rows, { values }) => rows.flatMap((row) => values.map((value) => [...row, value])),
      [[]],
    );
    const stride = combinations.length > 100 ? 7 : 1;
    for (const row of combinations.filter((_, index) => index % stride === 0)) {
      const bindings = row.flatMap((value, index) => [
        [drawn[index].node, value] as const,
        [unranged[index], value] as const,
      ]);
      if (!Object.is(evaluate(root, bindings, { checking: true }), evaluate(plain, bindings))) return false;
    }
    return true;
  });
  expect(() => fc.assert(property, { ...options, includeErrorInReport: true, endOnFailure: true })).not.toThrow();
}

const applying =
  (op: Operator) =>
  (...nodes: Expr[]) =>
    ir.apply(op, nodes);

describe.each(["int", "f32", "f64"] as const)("ranges of %s hold the values", (type) => {
  const value = anyOf(type);
  const pairs: Operator[] = ["pow", "hypot", "atan2", "fmod"];
  const binary: Operator[] = type === "int" ? ["div", "mod", "rem", "bitAnd", "bitOr", "bitXor"] : ["divide", ...pairs];
  const roundings: Operator[] = ["floor", "ceil", "trunc", "round", "nearest"];
  const unary: Operator[] =
    type === "int"
      ? ["f32FromBits", "f64FromBits"]
      : ["sqrt", "toBits", ...roundings, ...ELEMENTARY.filter((op) => !pairs.includes(op))];

  test.each<Operator>(["neg", "abs", "toF32", "toF64", ...unary])("of %s", (op) => expectSound([value], applying(op)));

  test.each<Operator>(["add", "sub", "mul", "min", "max", "eq", "lt", "le", ...binary])("of %s", (op) =>
    expectSound([value, value], applying(op)),
  );

  test("of a square", () => expectSound([value], (a) => ir.mul(a, a)));

  test("of mux", () => expectSound([upTo(1), value, value], applying("mux")));

  test.each<[string, (a: Expr, b: Expr, c: Expr) => Expr]>([
    ["a < b", (a, b) => ir.lt(a, b)],
    ["b <= a", (a, b) => ir.le(b, a)],
    ["a == b || !(c == a)", (a, b, c) => ir.or(ir.eq(a, b), ir.not(ir.eq(c, a)))],
    ["a == a", (a) => ir.eq(a, a)],
    ["a < a", (a) => ir.lt(a, a)],
    ["b < a && likely(a <= c)", (a, b, c) => ir.and(ir.lt(b, a), ir.apply("likely", [ir.le(a, c)]))],
    ["a <= b || c < a", (a, b, c) => ir.or(ir.le(a, b), ir.lt(c, a))],
    ["!(a < b) && (a < c || c < b)", (a, b, c) => ir.and(ir.not(ir.lt(a, b)), ir.or(ir.lt(a, c), ir.lt(c, b)))],
  ])("of a choice on %s", (_, condition) =>
    expectSound([value, value, value], (a, b, c) => {
      const test = condition(a, b, c);
      return ir.min(
        ir.min(ir.select(test, a, 1), ir.select(test, 1, a)),
        ir.select(test, b, ir.select(ir.lt(c, a), c, a)),
      );
    }),
  );

  test.each(["add", "min", "max"] as const)("of a reduction by %s", (reducer) => {
    const position = ir.variable("position");
    expectSound([upTo(3), value, value], (count, even, odd) => {
      const term = ir.mux(ir.mod(position, 2), [even, odd]);
      // An empty minimum or maximum of integers has no value to compare.
      const from = ir.int(type === "int" && reducer !== "add" ? -1 : 1);
      return ir.reduce(reducer, position, from, count, [term])[0];
    });
  });
});

describe("ranges hold the values", () => {
  const value = anyOf("int");

  test.each<Operator>(["shl", "shr"])("of %s", (op) => expectSound([value, upTo(63)], applying(op)));
  test.each([8, 16, 32])("of wrap to %i", (bits) => expectSound([value], (a) => ir.apply("wrap", [a, ir.int(bits)])));
  test("of clz", () =>
    expectSound(
      [
        operand(
          "int",
          fc.maxSafeNat().map((a) => a % 2 ** 32),
          false,
        ),
      ],
      applying("clz"),
    ));
  test.each<Operator>(["and", "or", "eq"])("of %s", (op) => expectSound([booleans, booleans], applying(op)));
  test.each<Operator>(["not", "likely"])("of %s", (op) => expectSound([booleans], applying(op)));

  test.each([
    [0, 255],
    [3, 9],
    [-9, -3],
    [-(2 ** 62), 2 ** 62],
  ])("of toInt into [%d, %d]", (low, high) => expectSound([anyOf("f64")], (a) => ir.toInt(a, low, high)));

  test("of a blend", () => {
    const whole = operand("int", fc.integer({ min: 250, max: 300 }));
    const weight = operand("int", fc.integer({ min: -5, max: 260 }));
    expectSound([value, value, weight, whole], (a, b, t, k) => ir.add(ir.mul(a, t), ir.mul(ir.sub(k, t), b)));
    expectSound([weight, whole], (t, k) => ir.add(ir.mul(ir.sub(k, t), ir.sub(k, t)), ir.mul(t, t)));
  });
});

describe("ranges are tight", () => {
  const [a, b, t] = ["a", "b", "t"].map((name) => ir.variable(name, "int", rangeOfElement("u8")));
  const any = ir.variable("any");
  const wide = ir.variable("wide", "int", rangeOfElement("i64"));
  const extent = ir.variable("extent", "int", between(1, 2 ** 23));
  const blend = (first: Expr, weight: Expr) => ir.add(ir.mul(first, weight), ir.mul(b, ir.sub(255, weight)));

  test.each<[string, Expr, number, number]>([
    ["a blend", blend(a, t), 0, 255 * 255],
    ["a lopsided blend", blend(ir.mul(a, 256), ir.min(t, 1)), 0, 255 * 256 + 255 * 255],
    ["a square", ir.mul(ir.sub(a, b), ir.sub(a, b)), 0, 255 * 255],
    ["a quotient by what may be 0", ir.div(ir.sub(a, 10), b), -10, 245],
    ["a quotient by a huge divisor", ir.div(a, ir.max(any, 2)), 0, 127],
    ["a guarded value", ir.select(ir.and(ir.lt(0, any), ir.lt(any, 10)), any, 5), 1, 9],
    ["a repeated edge", applyEdgeRule("repeat", any, extent), 0, 2 ** 23 - 1],
    ["a 64-bit choice", ir.max(ir.neg(wide), wide), -(2 ** 63), 2 ** 63],
    ["a 64-bit shift", ir.apply("shr", [wide, ir.int(52)]), -2048, 2048],
    ["an inexact sum", ir.add(ir.mul(ir.sub(ir.min(a, 2), 1), 2 ** 60), 1), -(2 ** 60), 2 ** 60 + 256],
  ])("for %s", (_, node, min, max) => expect(node.range).toEqual(between(min, max)));

  test("for a real square, which is never NaN", () => {
    const real = ir.variable("real", "f32", between(-Infinity, Infinity));
    expect(ir.mul(real, real).range).toEqual(between(0, Infinity));
  });
});

test("a choice on a test that is huge as a tree has a range", () => {
  const value = ir.variable("value");
  let test = ir.lt(value, 0);
  for (let step = 0; step < 10_000; step++) test = ir.and(ir.apply("likely", [test]), test);
  expect(ir.select(ir.and(test, ir.lt(value, 5)), value, 0).range.max).toBe(4);
});
