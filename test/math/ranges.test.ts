import { describe, expect, test } from "vitest";
import { apply } from "../../src/ir/build.ts";
import { ELEMENTARY, type Elementary } from "../../src/ir/operators.ts";
import { ANY_REAL, between, includes, type Range } from "../../src/ir/range.ts";
import { nodesOf } from "../../src/ir/traverse.ts";
import { expandElementary } from "../../src/math/index.ts";
import { arityOf, expanded, fractions, operandsOf, TYPES } from "./support.ts";

const RANGES = [
  between(0, 1),
  between(-0.75, 0.75),
  between(2 ** -4, 2.5),
  between(1, 255),
  between(-200, 0),
  between(-3, -1, true),
  between(2 ** -140, 2 ** -120),
  between(-6144, 2 ** 40),
];

function valuesIn(range: Range, seed: number): number[] {
  const inner = fractions(3, seed).map((u) => range.min + u * (range.max - range.min));
  return [range.min, range.max, ...inner, ...(includes(range, 0) ? [-0] : []), ...(range.nan ? [NaN] : [])];
}

describe.each(TYPES)("%s", (type) => {
  test.each(ELEMENTARY)("%s keeps its bits under narrow ranges, and stays in its node's range", (op) => {
    const general = expanded(op, type);
    const pairs = RANGES.flatMap((a, index) => [0, 2, 5].map((step) => [a, RANGES[(index + step) % RANGES.length]]));
    for (const ranges of arityOf(op) === 1 ? RANGES.map((a) => [a]) : pairs) {
      const special = expanded(op, type, ranges);
      const { range } = apply(op, operandsOf(type, ranges));
      const others = valuesIn(ranges[ranges.length - 1], 2);
      for (const [index, x] of valuesIn(ranges[0], 1).entries()) {
        for (const y of ranges.length === 1 ? [0] : [others[index % others.length], others[others.length - 1]]) {
          const result = special(x, y);
          expect(result, `at ${x}, ${y}`).toBe(general(x, y));
          expect(Number.isNaN(result) ? range.nan : includes(range, result), `${result} at ${x}, ${y}`).toBe(true);
        }
      }
    }
  });

  test("constant arguments give the same bits as any others", () => {
    for (const op of ELEMENTARY.filter((each) => arityOf(each) === 1)) {
      for (const x of [0.3, -7, 1e20]) expect(expanded(op, type, [x])(), op).toBe(expanded(op, type)(x));
    }
  });
});

const nodesIn = (op: Elementary, ...operands: (Range | number)[]) =>
  nodesOf([expandElementary(op, operandsOf("f32", operands))]);

test("f32 functions use no f64", () => {
  for (const op of ELEMENTARY) {
    const nodes = nodesIn(op, ...Array(arityOf(op)).fill(ANY_REAL));
    expect(nodes.map(({ type }) => type)).not.toContain("f64");
  }
});

test("ranges remove the cases that cannot occur", () => {
  const opsIn = (...args: Parameters<typeof nodesIn>) => nodesIn(...args).map(({ op }) => op);
  expect(opsIn("sin", between(-1000, 1000))).not.toContain("loop");
  expect(opsIn("fmod", between(0, 1000), 360)).not.toContain("loop");
  expect(opsIn("log", between(1, 256))).not.toContain("select");
  expect(opsIn("exp", between(-20, 0))).not.toContain("max");
  expect(opsIn("pow", between(0.05, 1), 2.4)).not.toContain("select");
  expect(opsIn("pow", ANY_REAL, 2)).toEqual(["var", "mul"]);
});

test("the sine and the cosine of an angle share its reduction", () => {
  const angle = operandsOf("f32", [ANY_REAL]);
  const nodes = nodesOf([expandElementary("sin", angle), expandElementary("cos", angle)]);
  expect(nodes.filter(({ op }) => op === "loop")).toHaveLength(1);
});
