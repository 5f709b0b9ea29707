"use calotype";
import fc from "fast-check";
import { expect, test } from "vitest";
import { f64, func, i16, image, pipeline, toImage, u8 } from "../../src/language/index.ts";
import { bothWays, row, valuesOf } from "./support.ts";

const { transformed, plain } = await bothWays(new URL("formulas.js", import.meta.url));

const special = [0, 1, -1, 0.5, 2.5, -2.5, NaN, Infinity, -Infinity];
const points = fc.sample(
  fc.tuple(
    fc.oneof(fc.nat(255), fc.constantFrom(0, 1, 3, 51, 255)),
    fc.oneof(fc.integer({ min: -32768, max: 32767 }), fc.integer({ min: -12, max: 120 })),
    fc.oneof(
      fc.integer({ min: -9999, max: 9999 }).map((n) => n / 97),
      fc.constantFrom(...special),
    ),
  ),
  { seed: 1, numRuns: 120 },
);
const column = (element, index) =>
  row(
    element,
    points.map((point) => point[index]),
  );
const args = { a: column("u8", 0), b: column("i16", 1), r: column("f64", 2) };

/** Integers must be exact, and there is no −0 among them. */
const close = (actual, expected) =>
  Number.isInteger(actual) && Math.abs(actual) < 2 ** 53
    ? actual === expected
    : Object.is(actual, expected) || Math.abs(actual / expected - 1) < 1e-13;

for (const name of Object.keys(plain)) {
  const expected = points.map((point) => [plain[name](...point)].flat().map(Number));
  const count = expected[0].length;

  test.each(["inline", "through a stage"])(`${name} means what it means in JavaScript, %s`, (way) => {
    const traced = pipeline({ a: image(u8), b: image(i16), r: image(f64) }, ({ a, b, r }) => {
      const formula = (x, y) => transformed[name](a(x, y), b(x, y), r(x, y));
      return toImage(f64, [a.width, 1, count], way === "inline" ? formula : func(formula));
    });
    const actual = valuesOf(traced, args);
    const wrong = expected.flatMap((values, x) =>
      values.flatMap((value, c) =>
        close(actual[x * count + c], value) ? [] : [`[${c}] at ${points[x]}: ${actual[x * count + c]}, not ${value}`],
      ),
    );
    expect(wrong.slice(0, 5)).toEqual([]);
  });

  test(`${name} is unchanged for plain numbers`, () => {
    expect(points.map((point) => [transformed[name](...point)].flat().map(Number))).toEqual(expected);
  });
}
