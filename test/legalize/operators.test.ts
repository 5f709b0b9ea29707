import { describe, expect, test } from "vitest";
import { times } from "../../src/base/collections.ts";
import * as ir from "../../src/ir/build.ts";
import { printExpr, printRange } from "../../src/ir/print.ts";
import { ANY_REAL, between, magnitude, rangeOfElement } from "../../src/ir/range.ts";
import { nodesOf } from "../../src/ir/traverse.ts";
import { Random } from "../support/random.ts";
import { edgeValue, evaluator, randomRange, valueIn } from "../support/ranged-values.ts";
import { runFormula, runFormulaOnGpu } from "./machine.ts";

const INTEGER_RANGES = [
  ...["u8", "i8", "u16", "i16", "u32", "i32"].map(rangeOfElement),
  ...[between(0, 100), between(1, 255), between(-9, -1), between(0, 2 ** 15 - 1), between(-(2 ** 22), 2 ** 22)],
  ...[between(1, 2 ** 40), between(-(2 ** 51), 2 ** 51), between(-(2 ** 61), 2 ** 61)],
];

const GPU = "a GPU's";

const fitsMachine = ({ type, range }) => type !== "int" || magnitude(range) < 2 ** 63;

function expectRight(formula, columns, laneCounts) {
  const inputs = formula.free;
  const rowOf = (row) => new Map(inputs.map((each, at) => [each, columns[at][row]]));
  const expected = times(columns[0].length, (row) => evaluator(rowOf(row))(formula));
  for (const lanes of laneCounts) {
    const actual = (lanes === GPU ? runFormulaOnGpu : runFormula)(formula, inputs, columns, lanes);
    const row = expected.findIndex((value, at) => !Object.is(value, actual[at]));
    if (row < 0) continue;
    const given = [...rowOf(row)].map(([{ name, range }, value]) => `${name} = ${value} in ${printRange(range)}`);
    expect(actual[row], `${printExpr(formula)} in ${lanes} lanes, with ${given}`).toBe(expected[row]);
  }
}

/** Tries `define` on operands with random ranges, alone and under a user that wants only its low bits. */
function check(type, define, count = 40) {
  let tried = 0;
  for (let seed = 0; tried < count; seed++) {
    const random = new Random(seed + 1000 * define.toString().length);
    const operand = (name) => {
      const usual = type === "int" ? random.oneOf(INTEGER_RANGES) : ANY_REAL;
      return ir.variable(name, type, random.chance(type === "int" ? 0.8 : 0.3) ? usual : randomRange(random, type));
    };
    const [a, b] = [operand("a"), operand("b")];
    const second = random.weighted([2, () => b], [1, () => ir.constant(type, edgeValue(random, type))]);
    const twin = ir.variable("twin", type, a.range);
    let formula = define(a, random.chance(0.2) ? twin : second, random);
    if (formula.type === "bool") formula = ir.select(formula, 7, 2);
    else if (formula.type === "int" && random.chance(0.25)) formula = ir.mod(formula, random.oneOf([256, 65536]));
    if (formula.free.length === 0 || !nodesOf([formula]).every(fitsMachine)) continue;
    const columns = formula.free.map((each) => times(48, () => valueIn(random, each)));
    expectRight(formula, columns, [1, random.oneOf([3, 4, 8, 16]), ...(tried % 5 === 0 ? [GPU] : [])]);
    tried++;
  }
}

const applying = (op, arity) => (a, b) => ir.apply(op, [a, b].slice(0, arity));
const COMMON = ["add", "sub", "mul", "min", "max", "eq", "lt", "le"];
const LIMITS = [...["u8", "i8", "u16", "i16", "u32", "i32"].map(rangeOfElement), between(-(2 ** 30), 2 ** 30)];

describe.each(["int", "f32", "f64"])("on %s", (type) => {
  const isInteger = type === "int";
  const roundings = ["floor", "ceil", "trunc", "round", "nearest"];
  const conversions = ["toF32", "toF64"].filter((op) => op.toLowerCase() !== `to${type}`);

  test.each([...COMMON, ...(isInteger ? ["bitAnd", "bitOr", "bitXor"] : ["divide"])])("%s", (op) =>
    check(type, applying(op, 2), 24),
  );

  test.each(["neg", "abs", ...conversions, ...(isInteger ? [] : ["sqrt", ...roundings])])("%s", (op) =>
    check(type, applying(op, 1), 12),
  );

  test("select and logic", () =>
    check(type, (a, b, random) => {
      const both = random.oneOf([ir.and, ir.or, ir.eq])(ir.lt(a, b), ir.not(ir.le(a, 3)));
      return ir.select(both, a, b);
    }));

  test("mux", () =>
    check(type, (a, b) => ir.mux(ir.variable("index", "int", between(0, 2)), [a, b, ir.constant(type, 5)]), 12));
});

describe("on integers", () => {
  test.each(["div", "mod", "rem"])("%s", (op) => check("int", applying(op, 2), 120));

  test.each(["shl", "shr"])("%s", (op) =>
    check("int", (a, _, random) => {
      const most = random.oneOf([1, 7, 8, 16, 31, 32, 63]);
      return ir.apply(op, [a, random.chance(0.5) ? ir.int(most) : ir.variable("count", "int", between(0, most))]);
    }),
  );

  test.each(["lt", "le", "eq"])("%s of a quotient", (op) =>
    check(
      "int",
      (a, b, random) => {
        const [top, bottom] = [a, b].map((each) => ir.toReal("f64", each));
        return ir.apply(op, [
          ir.divide(top, bottom),
          random.oneOf([ir.constant("f64", 1), ir.divide(bottom, top), top]),
        ]);
      },
      12,
    ),
  );

  test("a quotient in f64", () => check("int", (a, b) => ir.divide(ir.toReal("f64", a), ir.toReal("f64", b))));

  test("wrap", () => check("int", (a, _, random) => ir.apply("wrap", [a, ir.int(random.oneOf([8, 16, 32]))])));

  test("clz", () => check("int", (a) => ir.apply("clz", [ir.clamp(a, 0, 2 ** 32 - 1)]), 16));

  test.each(["f32FromBits", "f64FromBits"])("%s", (op) => check("int", applying(op, 1), 16));

  const clamped = (value, { min, max }) => ir.clamp(value, min, max);
  test.each([
    ["an average", (a, b) => ir.div(ir.add(ir.add(a, b), 1), 2)],
    ["a rounded product", (a, b) => ir.div(ir.add(ir.mul(a, b), 16384), 32768)],
    ["a distance", (a, b) => ir.abs(ir.sub(a, b))],
    ["an excess", (a, b) => ir.max(ir.sub(a, b), 0)],
    ["two products", (a, b) => ir.add(ir.mul(a, b), ir.mul(a, -3))],
    ["saturation", (a, b, random) => clamped(random.oneOf([ir.add, ir.sub, ir.mul])(a, b), random.oneOf(LIMITS))],
  ])("%s", (_, define) => check("int", define, 60));

  test("the rounded product of the lowest 16-bit values", () => {
    const [a, b] = ["a", "b"].map((name) => ir.variable(name, "int", rangeOfElement("i16")));
    expectRight(ir.div(ir.add(ir.mul(a, b), 16384), 32768), [[-32768], [-32768]], [1, 8]);
  });
});

describe.each(["f32", "f64"])("the corners of %s", (type) => {
  const exactly = (values) => values.map(type === "f32" ? Math.fround : Number);

  test("toBits", () => {
    const number = ir.variable("a", type, between(-Infinity, Infinity));
    expectRight(ir.apply("toBits", [number]), [exactly([0, -0, 1, -1.5, 1e-45, Infinity, -Infinity])], [1, 4, GPU]);
  });

  test("toInt, at any limits", () =>
    check(
      type,
      (a, _, random) => {
        const { min, max } = random.oneOf([...LIMITS, between(3, 9), between(-9, -3), between(0, 1023)]);
        return ir.toInt(random.chance(0.3) ? ir.apply("floor", [a]) : a, min, max);
      },
      80,
    ));

  test.each([...LIMITS, between(3, 9), between(-9, -3)])("toInt, around $min and $max", ({ min, max }) => {
    const near = [min, 0, max].flatMap((end) => times(13, (step) => end + (step - 6) / 4));
    const column = exactly([...near, Number.NaN, -0, Infinity, -Infinity, 2 ** 22, 2 ** 31, 2 ** 32, 2 ** 63, -1e30]);
    expectRight(ir.toInt(ir.variable("a", type), min, max), [column], [1, 4, 16, GPU]);
  });

  test("round, beside halves", () => {
    const ulp = type === "f32" ? 2 ** -24 : 2 ** -53;
    const halves = [0, 0.5, 1.5, 2.5, 0.25 / ulp + 0.5, 0.5 / ulp - 0.5, 0.5 / ulp + 1, 1 / ulp - 1, 1 / ulp, 2 / ulp];
    const column = halves.flatMap((half) => [half, half * (1 - ulp), half * (1 + 2 * ulp)]).flatMap((x) => [x, -x]);
    expectRight(ir.apply("round", [ir.variable("a", type)]), [exactly(column)], [1, 4, GPU]);
  });

  test.each([ir.min, ir.max])("extremes of signed zeros %#", (extreme) => {
    const ranges = [ANY_REAL, between(-1, 1), between(0, 1), between(-1, 0, true)];
    const makers = [
      ...ranges.map((range) => () => ir.variable("a", type, range)),
      () => ir.abs(ir.variable("a", type, between(-1, 1))),
      () => ir.toReal(type, ir.variable("n", "int", between(-1, 1))),
      () => ir.constant(type, 0),
      () => ir.constant(type, -0),
    ];
    const random = new Random(1);
    for (const formula of makers.flatMap((first) => makers.map((second) => extreme(first(), second())))) {
      const zeroOrAny = (each) =>
        random.chance(0.3) ? valueIn(random, each) : random.oneOf([0, each.type === "int" ? 0 : -0]);
      const columns = formula.free.map((each) => times(32, () => zeroOrAny(each)));
      if (columns.length > 0) expectRight(formula, columns, [1, 4, GPU]);
    }
  });
});
