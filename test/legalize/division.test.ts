import { expect, test } from "vitest";
import { times } from "../../src/base/collections.ts";
import { apply, int, variable } from "../../src/ir/build.ts";
import { between } from "../../src/ir/range.ts";
import { runFormula } from "./machine.ts";

const MEANINGS = {
  div: (a, b) => (b === 0 ? 0 : Math.floor(a / b) + 0),
  mod: (a, b) => (b === 0 ? 0 : a - b * Math.floor(a / b)),
  rem: (a, b) => (b === 0 ? 0 : (a % b) + 0),
};

function expectEveryDividend(op, min, max, divisors, lanes) {
  const dividend = variable("a", "int", between(min, max));
  const column = times(max - min + 1, (index) => min + index);
  for (const divisor of divisors) {
    const actual = runFormula(apply(op, [dividend, int(divisor)]), [dividend], [column], lanes);
    const wrong = column.find((value, index) => actual[index] !== MEANINGS[op](value, divisor));
    expect(wrong, `${op} by ${divisor}`).toBeUndefined();
  }
}

test("every byte, divided by every byte constant", () => expectEveryDividend("div", 0, 255, times(257, Number), 16));

const DIVISORS = [3, 7, 9, 25, 255, 257, 1000, 32767, 65535, -3, -256];

test.each([
  ["div", 0, 65535, 8],
  ["div", -32768, 32767, 8],
  ["div", 0, 32767, 8],
  ["div", 0, 9 * 255, 16],
  ["div", 0, 25 * 255, 16],
  ["div", -4000, 4000, 1],
  ["mod", 0, 65535, 8],
  ["mod", -128, 127, 16],
  ["mod", -128, 127, 1],
  ["rem", -128, 127, 16],
  ["rem", -128, 127, 1],
])("%s of every value from %i to %i by constants, in %i lanes", (op, min, max, lanes) =>
  expectEveryDividend(op, min, max, DIVISORS, lanes),
);

test("the mean of every number of bytes up to 128", () => {
  for (let count = 2; count <= 128; count++) expectEveryDividend("div", 0, 255 * count, [count], 8);
});

test.each(["div", "mod", "rem"].flatMap((op) => [0, -128].map((low) => [op, low])))(
  "%s of every pair of bytes from %i",
  (op, low) => {
    const inputs = ["a", "b"].map((name) => variable(name, "int", between(low, low + 255)));
    const [a, b] = [times(65536, (index) => low + (index & 255)), times(65536, (index) => low + (index >> 8))];
    for (const lanes of [1, 16]) {
      const actual = runFormula(apply(op, inputs), inputs, [a, b], lanes);
      expect(actual.findIndex((value, index) => value !== MEANINGS[op](a[index], b[index]))).toBe(-1);
    }
  },
);
