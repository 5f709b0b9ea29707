import { describe, expect, test } from "vitest";
import { times } from "../../src/base/collections.ts";
import { applyOperator } from "../../src/base/meaning.ts";
import { ELEMENTARY, type Elementary } from "../../src/ir/operators.ts";
import { ANY_REAL } from "../../src/ir/range.ts";
import {
  arityOf,
  expanded,
  factsOf,
  fractions,
  hardValues,
  rounderOf,
  specialValues,
  TYPES,
  ulpsBetween,
} from "./support.ts";

describe.each(TYPES)("%s", (type) => {
  const { bias, precision } = factsOf(type);
  const specials = specialValues(type);

  function expectWithin(ulps: number, op: Elementary, inputs: number[][], run = expanded(op, type)) {
    const results = inputs
      .map((args) => args.map(rounderOf(type)))
      .map((args) => ({ args, actual: run(...args), wanted: Number(applyOperator(op, type, args)) }));
    expect(results.filter(({ actual, wanted }) => ulpsBetween(type, actual, wanted) > ulps)).toEqual([]);
  }

  function expectValues(op: Elementary, cases: number[][]) {
    const run = expanded(op, type);
    expect(cases.map((each) => run(...each.slice(0, -1)))).toEqual(
      cases.map((each) => rounderOf(type)(each[each.length - 1])),
    );
  }

  test.each(ELEMENTARY)("%s is within 4 ulp of JavaScript", (op) => {
    const [xs, ys] = [hardValues(type, 250, 1), hardValues(type, 250, 2)];
    const inputs =
      arityOf(op) === 1
        ? [...specials, ...xs].map((x) => [x])
        : [...specials.flatMap((x) => specials.map((y) => [x, y])), ...xs.map((x, index) => [x, ys[index]])];
    expectWithin(op === "fmod" ? 0 : 4, op, inputs);
  });

  test("pow holds where the exponent magnifies the logarithm's error most", () => {
    const bases = fractions(200, 3).map((u) => 0.65 + u * 0.85);
    const sizes = fractions(200, 4).map((u) => (u < 0.5 ? bias - u * 20 : -bias - precision + u * 30));
    expectWithin(
      4,
      "pow",
      bases.map((x, index) => [x, sizes[index] / Math.log2(x)]),
    );
  });

  test.each([0, 1, 2, 3, 4, 5, 6, -1, -2, -3, 0.5, 1.5, 2.4, 1 / 2.4, -2.49, 32, NaN, Infinity])(
    "pow with the constant exponent %d",
    (y) => {
      const inputs = [...specials, ...hardValues(type, 40, 5)].map((x) => [x, y]);
      expectWithin(4, "pow", inputs, expanded("pow", type, [ANY_REAL, y]));
    },
  );

  test.each([1, -8, 0.25, 360, 0.1, 0, Infinity])("fmod with the constant divisor %d", (y) => {
    const inputs = [...specials, ...hardValues(type, 40, 6)].map((x) => [x, y]);
    expectWithin(0, "fmod", inputs, expanded("fmod", type, [ANY_REAL, y]));
  });

  test.each(["sin", "cos", "tan"] as const)("%s holds at the reals nearest to a multiple of π / 2", (op) => {
    const hardest = type === "f32" ? [252.89821, 16367173 * 2 ** 72] : [45.553093477052, 6381956970095103 * 2 ** 797];
    expectWithin(
      4,
      op,
      hardest.map((x) => [x]),
    );
  });

  test("logarithms of their bases' powers are whole", () => {
    const twos = [2 - bias - precision, -bias, ...times(41, (n) => n - 20), bias];
    const tens = times(type === "f32" ? 76 : 616, (n) => n - (type === "f32" ? 37 : 307));
    expectValues(
      "log2",
      twos.map((n) => [2 ** n, n]),
    );
    expectValues(
      "log10",
      tens.map((n) => [Number(`1e${n}`), n]),
    );
  });

  test("powers and roots that the format holds are exact", () => {
    const powers = [2, 3, -3, 5, 7, 10, 255, 1.5].flatMap((x) => {
      const cases = [[x, 0, 1]];
      for (let y = 1, power = x; Math.abs(power) * 2 ** (x % 1 ? y : 0) < 2 ** precision; y++, power *= x) {
        cases.push([x, y, power]);
      }
      return cases;
    });
    const xs = hardValues(type, 50, 7);
    expectValues("pow", [...powers, ...xs.map((x) => [x, 1, x]), ...xs.map((y) => [1, y, 1])]);
    expectValues("pow", [
      [2, -10, 1 / 1024],
      [9, 0.5, 3],
      [9, 1.5, 27],
      [81, 0.25, 3],
    ]);
    expectValues(
      "cbrt",
      times(101, (n) => [(n - 50) ** 3, n - 50]),
    );
    expectValues(
      "hypot",
      times(30, (n) => [2 * n, n * n - 1, n * n + 1]),
    );
  });

  test("well-known values are exact", () => {
    for (const op of ["exp", "cos", "cosh"] as const) expectValues(op, [[0, 1]]);
    for (const op of ["log", "acos", "acosh"] as const) expectValues(op, [[1, 0]]);
    expectValues("sin", [[Math.PI / 2, 1]]);
    expectValues("cos", [[Math.PI, -1]]);
    expectValues("asin", [[1, Math.PI / 2]]);
    expectValues("acos", [[-1, Math.PI]]);
    expectValues("atan", [[1, Math.PI / 4]]);
    const sides = [-1, -0, 0, 1];
    expectValues(
      "atan2",
      sides.flatMap((y) => sides.map((x) => [y, x, Math.atan2(y, x)])),
    );
  });

  test("results that should stop at 1 do", () => {
    const small = fractions(100, 8).map((u) => 2 ** (-u * precision));
    const [cosh, cos, sin, tanh] = (["cosh", "cos", "sin", "tanh"] as const).map((op) => expanded(op, type));
    expect(Math.min(...small.map((x) => cosh(x)))).toBe(1);
    expect(Math.max(...small.flatMap((x) => [cos(x), sin(Math.PI / 2 - x), tanh(1 / x)]))).toBe(1);
  });
});

test("pow is right for a huge exponent and a base near 1, where V8 is hundreds of ulp off", () => {
  expect(expanded("pow", "f64")(0.9999999122600546, 8027619681.344873)).toBe(1.2815814987962787e-306);
});
