import { expect, test } from "vitest";
import { interpretedOutput, randomArguments } from "../support/random-arguments.ts";
import { randomPipeline } from "../support/random-graph.ts";
import { simulate } from "./simulator.ts";

// A longer run, or one case: SEEDS=0-2000 npx vitest run test/gpu/random.test.ts
const [first, last] = (process.env.SEEDS ?? "0-59").split("-").map(Number);
const seeds = Array.from({ length: (last ?? first) - first + 1 }, (_, index) => first + index);

const DEVICES = [
  { f64: true },
  { f64: true, narrowStorage: true, subgroups: true, workgroupBytes: 32768 },
  { f64: true, storageBuffers: 2, workgroupSize: 64, workgroupBytes: 4096, groups: 2 },
  { f64: false },
];

test.each(seeds)(
  "random pipeline %i agrees with the interpreter on a simulated GPU",
  async (seed) => {
    const device = DEVICES[seed % DEVICES.length];
    const pipeline = randomPipeline(seed, { complexity: seed % 7, without: device.f64 ? [] : ["real"] });
    const run = await simulate(pipeline, { ...device, reproducible: true, onlyGeneral: seed % 5 === 0 });
    for (const [index, size] of [undefined, seed % 3 ? [137, 19] : [21, 75], [1, 1]].entries()) {
      const call = randomArguments(pipeline, seed + index, size);
      const [expected, { data }] = [interpretedOutput(pipeline, call), await run(call.args)];
      const wrong = expected.findIndex((value, at) => !Object.is(value, data[at]));
      expect(wrong < 0 ? "right" : `call ${index}: element ${wrong} is ${data[wrong]}, not ${expected[wrong]}`).toBe(
        "right",
      );
    }
  },
  60_000,
);
