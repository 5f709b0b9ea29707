import { expect, test } from "vitest";
import { times } from "../../src/base/collections.ts";
import { add, mul, variable } from "../../src/ir/build.ts";
import { runFormula } from "../legalize/machine.ts";
import { evaluator } from "../support/ranged-values.ts";

test("more shared values and constants than a function may have locals", () => {
  const input = variable("a", "f64");
  // Each step shares one value, which fills 32 registers.
  const column = times(64, (index) => index * 1e7);
  const sum = times(1700, Number).reduce((value, step) => add(mul(value, -0.5), add(value, step)), input);
  expect(runFormula(sum, [input], [column], 64)).toEqual(
    column.map((each) => evaluator(new Map([[input, each]]))(sum)),
  );
}, 60_000);
