import { describe, expect, test } from "vitest";
import { sharedPool } from "../../src/api/native-backend.ts";
import { emitNative } from "../../src/compiler/native.ts";
import { autoSchedule, optimize } from "../../src/compiler/passes.ts";
import { nativeTarget } from "../../src/emit/llvm/capabilities.ts";
import { hostProcessor, processorAt } from "../../src/llvm/processor.ts";
import { compileObjectSync } from "../../src/llvm/toolchain.ts";
import { createNativeEngine } from "../../src/runtime/native/engine.ts";
import { guarded } from "../support/guarded.ts";
import { noNative } from "../support/native.ts";
import { interpretedOutput, randomArguments } from "../support/random-arguments.ts";
import { randomPipeline } from "../support/random-graph.ts";
import { randomSchedule } from "../support/random-schedule.ts";

// A longer run, or one case: SEEDS=0-500 npx vitest run test/compiler/random-native.test.ts
const [first, last] = (process.env.SEEDS ?? "0-23").split("-").map(Number);
const seeds = Array.from({ length: (last ?? first) - first + 1 }, (_, index) => first + index);

// One has a window past its buffer that does not change in its loop, and one a vector that comes to a constant.
if (!process.env.SEEDS) seeds.push(201, 311);

function sourceOf(pipeline, variant, processor, scheduleFor) {
  const full = nativeTarget(processor);
  const target = { ...full, idioms: { ...full.idioms, fma: undefined } };
  const optimized = optimize(pipeline.graph, variant, { reproducible: true, tolerance: 0 });
  const scheduled = autoSchedule(optimized.graph, variant, target);
  const schedule = scheduleFor?.(optimized.graph) ?? scheduled.schedule;
  return emitNative(pipeline.graph, pipeline.signature, optimized, { ...scheduled, schedule }, target);
}

async function check(seed, processor, scheduleFor) {
  const pipeline = randomPipeline(seed, { complexity: seed % 6 });
  const build = (variant) => {
    const source = sourceOf(pipeline, variant, processor, scheduleFor);
    return { ...source, object: compileObjectSync(source.ir, processor) };
  };
  const programs = { fast: build(seed % 5 === 0 ? "general" : "fast"), general: () => build("general") };
  const engine = createNativeEngine(programs, await sharedPool(hostProcessor()), pipeline.signature, 2);
  for (const [index, size] of [undefined, [37, 9], [1, 1], [141, 11]].entries()) {
    const call = randomArguments(pipeline, seed + index, size);
    const expected = interpretedOutput(pipeline, call);
    for (const side of ["start", "end"]) {
      const actual = guarded(new expected.constructor(expected.length), side);
      engine
        .prepare({ scalars: call.scalars, inputs: call.buffers.map((each) => guarded(each, side)) })
        .runSync([actual]);
      const wrong = expected.findIndex((value, at) => !Object.is(value, actual[at]));
      expect(wrong < 0 ? "right" : `call ${index}: element ${wrong} is ${actual[wrong]}, not ${expected[wrong]}`).toBe(
        "right",
      );
    }
  }
}

describe.skipIf(noNative)("between guard pages, random pipeline", () => {
  test.each(seeds)(
    "%i agrees with the interpreter under its own schedule",
    (seed) => check(seed, hostProcessor()),
    120_000,
  );

  test.each(seeds)(
    "%i agrees with the interpreter under a random schedule",
    (seed) => check(seed, hostProcessor(), (graph) => randomSchedule(graph, seed)),
    120_000,
  );
});

const PROCESSORS = [
  processorAt("avx512", () => true),
  ...["avx512", "sse4.1", "neon"].map((level) => processorAt(level, () => false)),
];

test.skipIf(noNative).each(seeds.slice(0, 8))(
  "random pipeline %i compiles for another processor",
  (seed) => {
    const processor = PROCESSORS[seed % PROCESSORS.length];
    const { ir } = sourceOf(randomPipeline(seed, { complexity: seed % 6 }), "fast", processor);
    expect(Buffer.from(compileObjectSync(ir, processor)).toString("latin1", 1, 4)).toBe("ELF");
  },
  120_000,
);
