import { expect, test, vi } from "vitest";
import { times } from "../../src/base/collections.ts";
import { eq, mod, select, within } from "../../src/ir/build.ts";
import { mapExpressions } from "../../src/ir/stages.ts";
import { rewriter } from "../../src/ir/traverse.ts";
import { Random } from "../support/random.ts";
import { interpretedOutput, randomArguments } from "../support/random-arguments.ts";
import { randomPipeline } from "../support/random-graph.ts";
import { expectSameMeaning, OUT_OF_RANGE } from "./prepared.ts";

vi.setConfig({ testTimeout: 60_000 });

const SEEDS = times(40, (seed) => seed);

function callOf(pipeline, seed) {
  const call = randomArguments(pipeline, seed, [1 + (seed % 7), 1 + (seed % 3)]);
  const output = interpretedOutput(pipeline, call).fill(0);
  return { scalars: call.scalars, buffers: [...call.buffers, output] };
}

test.each(SEEDS)("random pipeline %i keeps its meaning, within its ranges", (seed) => {
  const pipeline = randomPipeline(seed, { complexity: 1 + (seed % 5) });
  const { scalars, buffers } = callOf(pipeline, seed);
  expect(expectSameMeaning(pipeline.graph, scalars, buffers)).toHaveLength(buffers.length);
});

/** Makes some of the integers read from memory fail a check for one value in 31. */
function withFailingChecks(graph, random) {
  return mapExpressions(
    graph,
    rewriter((node) => {
      if (node.type !== "int" || (node.op !== "read" && node.op !== "call") || !random.chance(0.1)) return node;
      const { min, max } = node.range;
      if (!Number.isSafeInteger(max + 1) || !Number.isSafeInteger(min) || min === max) return node;
      return within(select(eq(mod(node, 31), 7), max + 1, node), min, max, OUT_OF_RANGE);
    }),
  );
}

test.each(SEEDS)("random pipeline %i with failing checks rejects the same calls", (seed) => {
  const pipeline = randomPipeline(seed, { complexity: 1 + (seed % 5) });
  const { scalars, buffers } = callOf(pipeline, seed);
  expectSameMeaning(withFailingChecks(pipeline.graph, new Random(seed)), scalars, buffers);
});
