import { describe, expect, test } from "vitest";
import { exampleNames } from "../examples/plain.js";
import { GPU_TARGETS } from "../support/gpu.ts";
import { expectNear } from "../support/images.ts";
import { CASES } from "../toolchains/cases.ts";
import { deviceWith } from "./support.ts";

/** These compute in f64 at every pixel. */
const DOUBLES = ["mandelbrot"];

describe.skipIf(GPU_TARGETS.length === 0)("on each GPU target", () => {
  test.each(exampleNames)("%s gives what the interpreter gives", { timeout: 240_000 }, async (name) => {
    const { traced, calls } = await CASES.get(name)();
    for (const target of GPU_TARGETS) {
      const { gpu, compile } = await deviceWith(target);
      if (DOUBLES.includes(name) && !gpu.facts.capabilities.f64) {
        await expect(compile(traced)).rejects.toMatchObject({
          name: "CalotypeError",
          remedy: expect.stringMatching(/f32/),
        });
        continue;
      }
      const run = await compile(traced);
      for (const { args, expected, allowedError } of calls) expectNear((await run(args)).data, expected, allowedError);
    }
  });
});
