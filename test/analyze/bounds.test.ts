import { expect, test } from "vitest";
import { boundsIn } from "../../src/analyze/bounds.ts";
import { directionOf } from "../../src/analyze/direction.ts";
import { add, clamp, div, mul, sub, variable } from "../../src/ir/build.ts";
import { printExpr } from "../../src/ir/print.ts";
import { between } from "../../src/ir/range.ts";
import { simplify } from "../../src/simplify/simplify.ts";
import { Random } from "../support/random.ts";
import { indexVariables, randomIndex, randomReal } from "../support/random-formula.ts";
import { evaluator, randomValues, valueIn } from "../support/ranged-values.ts";

function forRandomFormulas(check) {
  for (let seed = 0; seed < 2000; seed++) {
    const random = new Random(seed);
    const variables = indexVariables(random);
    check((seed % 3 ? randomIndex : randomReal)(random, [...variables], 4), variables, random);
  }
}

const ascending = (random, node, count) =>
  Array.from({ length: count }, () => Number(valueIn(random, node))).sort((a, b) => a - b);

test("bounds hold every value in their scope", () => {
  forRandomFormulas((formula, variables, random) => {
    const varying = variables.slice(0, random.integer(1, 2));
    const endOf = ({ name, range }) => variable(name, "int", range);
    const scope = new Map(varying.map((each) => [each, { min: endOf(each), max: endOf(each) }]));
    const { min, max } = boundsIn(scope)(formula);
    expect([...min.free, ...max.free].filter((each) => scope.has(each))).toEqual([]);
    for (let draw = 0; draw < 8; draw++) {
      const values = randomValues(random, variables);
      for (const [each, ends] of scope) {
        const [low, middle, high] = ascending(random, each, 3);
        values.set(ends.min, low).set(each, middle).set(ends.max, high);
      }
      const [low, value, high] = [min, formula, max].map(evaluator(values));
      if (Number.isNaN(value) || (low <= value && value <= high)) continue;
      expect.fail(`${printExpr(formula)} is ${value}, outside ${low} to ${high}`);
    }
  });
});

test("a formula moves only in its direction", () => {
  let moving = 0;
  forRandomFormulas((formula, variables, random) => {
    const [along] = variables;
    const direction = directionOf(formula, along);
    if (Number.isNaN(direction)) return;
    moving += Math.abs(direction);
    for (let draw = 0; draw < 8; draw++) {
      const values = randomValues(random, variables);
      const [early, late] = ascending(random, along, 2).map((at) => evaluator(values.set(along, at))(formula));
      if ((late > early && direction <= 0) || (late < early && direction >= 0))
        expect.fail(`${printExpr(formula)} goes from ${early} to ${late}, against ${direction}`);
    }
  });
  expect(moving).toBeGreaterThan(300);
});

test("the bounds of a stencil's tap are exact", () => {
  const [x, from, to] = ["x", "from", "to"].map((name) => variable(name, "int", between(0, 2 ** 23)));
  const bound = boundsIn(new Map([[x, { min: from, max: to }]]));
  for (const tap of [(at) => add(mul(at, 2), 1), (at) => div(sub(at, 1), 2), (at) => clamp(sub(at, 3), 0, 99)]) {
    expect(bound(tap(x))).toEqual({ min: simplify(tap(from)), max: simplify(tap(to)) });
  }
  expect(bound(sub(9, x)).min).toBe(simplify(sub(9, to)));
});
