import { describe, test } from "vitest";
import { BASELINE_GPU } from "../../src/base/gpu-capabilities.ts";
import { GPU_TARGETS } from "../support/gpu.ts";
import { expectNear } from "../support/images.ts";
import { testTools } from "../support/native.ts";
import { interpretedOutput, randomArguments } from "../support/random-arguments.ts";
import { randomPipeline } from "../support/random-graph.ts";
import { deviceWith } from "./support.ts";

// A longer run, or one case: SEEDS=0-500 npx vitest run test/device/random.test.ts
const [first, last] = (process.env.SEEDS ?? (testTools ? "0-59" : "0-19")).split("-").map(Number);
const seeds = Array.from({ length: (last ?? first) - first + 1 }, (_, index) => first + index);

describe.skipIf(GPU_TARGETS.length === 0)("on each GPU target", () => {
  test.each(seeds)("random pipeline %i agrees with the interpreter", { timeout: 240_000 }, async (seed) => {
    for (const target of GPU_TARGETS) {
      const { gpu, compile } = await deviceWith(target, seed % 4 === 3 ? { capabilities: BASELINE_GPU } : {});
      const pipeline = randomPipeline(seed, {
        complexity: seed % 6,
        without: gpu.facts.capabilities.f64 ? [] : ["f64"],
      });
      const run = await compile({ ...pipeline, tolerance: 0 }, { reproducible: true });
      for (const [index, size] of [undefined, [149, 9], [1, 1]].entries()) {
        const call = randomArguments(pipeline, seed + index, size);
        expectNear((await run(call.args)).data, interpretedOutput(pipeline, call));
      }
    }
  });
});
