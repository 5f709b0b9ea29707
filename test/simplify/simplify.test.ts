import { expect, test } from "vitest";
import { times } from "../../src/base/collections.ts";
import { add, div, int, max, min, mod, mul, sub, variable } from "../../src/ir/build.ts";
import { printExpr } from "../../src/ir/print.ts";
import { between } from "../../src/ir/range.ts";
import { nodesOf } from "../../src/ir/traverse.ts";
import { canonicalIndex } from "../../src/simplify/indices.ts";
import { isAtMost, largestDifference } from "../../src/simplify/prove.ts";
import { ruleFor, simplify } from "../../src/simplify/simplify.ts";
import { Random } from "../support/random.ts";
import { indexVariables, randomIndex, randomReal } from "../support/random-formula.ts";
import { evaluator, randomValues } from "../support/ranged-values.ts";

/** Calls `check` with two formulas that share parts, and with evaluators at some points. */
function forRandomFormulas(check, second = randomIndex) {
  for (let seed = 0; seed < 1500; seed++) {
    const random = new Random(seed);
    const variables = indexVariables(random);
    const leaves = [...variables];
    const formulas = [randomIndex(random, leaves, 4), second(random, leaves, 4)];
    check(
      formulas,
      times(8, () => evaluator(randomValues(random, variables))),
    );
  }
}

function expectSame(before, after, points) {
  const wrong = points.find((at) => !Object.is(at(before), at(after)));
  if (wrong) expect(wrong(after), `${printExpr(before)} became ${printExpr(after)}`).toBe(wrong(before));
}

test("a canonical index has the same value", () => {
  forRandomFormulas((formulas, points) => {
    for (const node of nodesOf(formulas)) expectSame(node, canonicalIndex(node), points);
  });
});

test("a simplified formula has the same value", () => {
  forRandomFormulas((formulas, points) => {
    for (const node of formulas) expectSame(node, simplify(node), points);
  }, randomReal);
});

test("simplifying again would change nothing", () => {
  const unsettled = [];
  forRandomFormulas((formulas) => {
    // `simplify` remembers its results, so its steps are asked directly.
    for (const node of nodesOf(formulas.map((each) => simplify(each)))) {
      if (simplify(node) !== node || canonicalIndex(node) !== node || ruleFor(node)) unsettled.push(printExpr(node));
    }
  }, randomReal);
  expect(unsettled.slice(0, 5)).toEqual([]);
});

test("no difference exceeds the largest", () => {
  forRandomFormulas((formulas, points) => {
    for (const [a, b] of [formulas, formulas.map((each) => simplify(each))]) {
      const largest = Math.min(largestDifference(a, b), isAtMost(a, b) ? 0 : Infinity);
      const wrong = points.find((at) => BigInt(at(a)) - BigInt(at(b)) > largest);
      if (wrong) expect.fail(`${printExpr(a)} - ${printExpr(b)} is ${wrong(a)} - ${wrong(b)}, above ${largest}`);
    }
  });
});

const [x, y] = ["x", "y"].map((name) => variable(name, "int", between(-(2 ** 23), 2 ** 23)));

test("equal indices are one node", () => {
  expect(simplify(sub(div(add(mul(x, 2), 3), 2), x))).toBe(int(1));
  expect(simplify(add(add(y, 1), mul(x, 3)))).toBe(simplify(sub(add(mul(add(x, 1), 3), y), 2)));
  expect(simplify(mod(add(mul(x, 4), y), 2))).toBe(mod(y, 2));
  expect(simplify(min(add(x, 1), min(y, x)))).toBe(min(y, x));
});

test("the prover sees through clamps and quotients", () => {
  expect(largestDifference(min(add(x, 8), y), min(x, y))).toBe(8);
  expect(largestDifference(max(add(x, 2), 0), max(sub(x, 2), 0))).toBe(4);
  expect(largestDifference(div(add(x, 7), 2), div(x, 2))).toBe(4);
});

test("the prover does not round a difference between large ranges down", () => {
  const [large, small] = [variable("a", "int", between(0, 2 ** 60)), variable("b", "int", between(-1, 1))];
  expect(largestDifference(large, small) >= 2n ** 60n + 1n).toBe(true);
});
