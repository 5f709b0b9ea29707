import { expect, test } from "vitest";
import { run } from "../language/support.ts";
import { exampleArguments } from "./arguments.js";
import { EXACT_EXAMPLES, exampleNames, plainPipeline } from "./plain.js";
import * as reference from "./reference.js";

const SIZES = {
  width: 7,
  height: 5,
  extents: { h: 3, w: 4, m: 3, k: 5, n: 4 },
  scalars: { width: 4, height: 6, side: 3 },
};

test.each(exampleNames)(
  "%s gives what plain JavaScript gives",
  async (name) => {
    const plain = plainPipeline(name);
    const args = exampleArguments(plain.inputs, SIZES);
    const expected = reference.evaluate(plain, args);
    const { data, layout, colorSpace, ...fields } = run((await import(`../../examples/${name}.ts`)).default, args);
    expect({ ...fields, length: data.length }).toEqual({ ...expected.fields, length: expected.length });

    const errors = Array.from(data, (value, index) => Math.abs(value - expected.at(index)));
    if (expected.type === reference.f32) {
      expect(Math.max(...errors)).toBeLessThan(1e-5 * Math.max(...data.map(Math.abs)));
    } else {
      // f32 may round a near tie the other way.
      expect(Math.max(...errors)).toBeLessThanOrEqual(1);
      expect(errors.filter(Boolean).length).toBeLessThanOrEqual(EXACT_EXAMPLES.includes(name) ? 0 : 2);
    }
  },
  60_000,
);
