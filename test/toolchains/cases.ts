/** What every toolchain and processor must get right. The expected results are the interpreter's. */
import { createEngine } from "../../src/api/interpreter-backend.ts";
import { tracePipeline } from "../../src/language/trace-pipeline.ts";
import { createRunner } from "../../src/runtime/runner.ts";
import { exampleArguments } from "../examples/arguments.js";
import { EXACT_EXAMPLES, exampleNames, plainPipeline } from "../examples/plain.js";
import { randomArguments } from "../support/random-arguments.ts";
import { randomPipeline } from "../support/random-graph.ts";

/** Wide enough for two of the widest vectors between the borders, and a tail. */
const WIDE = {
  width: 149,
  height: 13,
  extents: { h: 5, w: 19, m: 15, k: 21, n: 83 },
  scalars: { width: 83, height: 9, side: 37 },
};
const TINY = {
  width: 3,
  height: 2,
  extents: { h: 3, w: 3, m: 1, k: 2, n: 3 },
  scalars: { width: 2, height: 1, side: 1 },
};

const SEEDS = Array.from({ length: 12 }, (_, index) => 1000 + index);

/** Examples take the liberties that users get by default. */
async function exampleCase(name) {
  const traced = tracePipeline((await import(`../../examples/${name}.ts`)).default);
  const { inputs } = plainPipeline(name);
  const calls = [WIDE, TINY].map((sizes) => exampleArguments(inputs, sizes));
  const allowedError = (expected) => {
    if (expected instanceof Float32Array) return 1e-5 * expected.reduce((most, x) => Math.max(most, Math.abs(x)), 0);
    // A fused multiply-add may round a near tie the other way.
    return EXACT_EXAMPLES.includes(name) ? 0 : Math.max(1, Math.ceil(traced.tolerance));
  };
  return caseOf(traced, false, ["fast"], calls, allowedError);
}

/** Random pipelines are too ill-conditioned for that, so they are compiled to be reproducible. */
function randomCase(seed) {
  const pipeline = randomPipeline(seed, { complexity: seed % 6 });
  const calls = [
    [149, 7],
    [1, 1],
  ].map((size, index) => randomArguments(pipeline, seed + index, size).args);
  return caseOf({ ...pipeline, tolerance: 0 }, true, ["fast", "general"], calls, () => 0);
}

function caseOf(traced, reproducible, variants, argumentLists, allowedError) {
  const run = createRunner(traced.signature, createEngine(traced, { reproducible }));
  const calls = argumentLists.map((args) => {
    const expected = run.sync(args).data;
    return { args, expected, allowedError: allowedError(expected) };
  });
  return { traced, reproducible, variants, calls };
}

/** A function that makes each case, by its name. */
export const CASES = new Map([
  ...exampleNames.map((name) => [name, () => exampleCase(name)]),
  ...SEEDS.map((seed) => [`random pipeline ${seed}`, () => randomCase(seed)]),
]);
