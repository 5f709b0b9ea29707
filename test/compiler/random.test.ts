import { expect, test } from "vitest";
import { autoSchedule, optimize } from "../../src/compiler/passes.ts";
import { emitWasm } from "../../src/compiler/wasm.ts";
import { WASM } from "../../src/emit/wasm/capabilities.ts";
import { validateGraph } from "../../src/ir/validate.ts";
import { createWasmEngine } from "../../src/runtime/wasm/engine.ts";
import { interpretedOutput, randomArguments } from "../support/random-arguments.ts";
import { randomPipeline } from "../support/random-graph.ts";
import { randomSchedule } from "../support/random-schedule.ts";

// A longer run, or one case: SEEDS=0-5000 npx vitest run test/compiler/random.test.ts
const [first, last] = (process.env.SEEDS ?? "0-119").split("-").map(Number);
const seeds = Array.from({ length: (last ?? first) - first + 1 }, (_, index) => first + index);

// This one takes a minimum of a split sum, whose range is wider than 64 bits.
if (!process.env.SEEDS) seeds.push(575);

const LIBERTIES = { reproducible: true, tolerance: 0 };

function check(seed, scheduleFor) {
  const pipeline = randomPipeline(seed, { complexity: seed % 6 });
  const build = (variant) => {
    const optimized = optimize(pipeline.graph, variant, LIBERTIES, (pass, graph) => validateGraph(graph, pass));
    const scheduled = autoSchedule(optimized.graph, variant, WASM);
    return emitWasm(pipeline.graph, pipeline.signature, optimized, {
      ...scheduled,
      schedule: scheduleFor(optimized.graph) ?? scheduled.schedule,
    });
  };
  const general = () => build("general");
  const engine = createWasmEngine({ fast: seed % 5 === 0 ? general() : build("fast"), general }, pipeline.signature, 2);
  for (const [index, size] of [undefined, [37, 9], [1, 1]].entries()) {
    const call = randomArguments(pipeline, seed + index, size);
    const expected = interpretedOutput(pipeline, call);
    const actual = new expected.constructor(expected.length);
    engine.prepare({ scalars: call.scalars, inputs: call.buffers }).runSync([actual]);
    const wrong = expected.findIndex((value, at) => !Object.is(value, actual[at]));
    expect(
      wrong < 0
        ? "right"
        : `call ${index}: element ${wrong} of ${actual.length} is ${actual[wrong]}, not ${expected[wrong]}`,
    ).toBe("right");
  }
}

test.each(seeds)(
  "random pipeline %i agrees with the interpreter under its own schedule",
  (seed) => check(seed, () => undefined),
  60_000,
);

test.each(seeds)(
  "random pipeline %i agrees with the interpreter under a random schedule",
  (seed) => check(seed, (graph) => randomSchedule(graph, seed)),
  60_000,
);
