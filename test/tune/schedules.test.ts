import { expect, test, vi } from "vitest";
import blur from "../../examples/blur.ts";
import { compile, compileExactly } from "../../src/api/compile.ts";
import { chooseSchedule } from "../../src/compiler/choose-schedule.ts";
import { autoSchedule, optimize } from "../../src/compiler/passes.ts";
import { readSchedule, saveSchedule } from "../../src/compiler/saved-schedule.ts";
import { WASM } from "../../src/emit/wasm/capabilities.ts";
import { tracePipeline } from "../../src/language/trace-pipeline.ts";
import { agree } from "../../src/tune/agreement.ts";
import { neighboursOf } from "../../src/tune/neighbours.ts";
import { searchSchedules } from "../../src/tune/search.ts";
import { exampleNames } from "../examples/plain.js";
// Never edit this file: every release must open it.
import first from "./version-1.schedule.json";

vi.setConfig({ testTimeout: 120_000 });

const [width, height] = [67, 21];
const args = { src: { width, height, data: Uint8Array.from({ length: width * height }, (_, i) => (i * i) % 251) } };
const expected = (await compile(blur, { target: "interpreter" })).sync(args);

function scheduled(pipeline) {
  const traced = tracePipeline(pipeline);
  const { graph } = optimize(traced.graph, "fast", { reproducible: false, tolerance: traced.tolerance });
  return { traced, graph, schedule: autoSchedule(graph, "fast", WASM).schedule };
}

const withStage = (index, change) => ({
  ...first,
  stages: first.stages.with(index, { ...first.stages[index], ...change }),
});

test("a schedule of version 1 opens and applies", async () => {
  const run = await compile(blur, { target: "wasm", schedule: first });
  expect(run.tuned).toBe(true);
  expect(run.sync(args)).toEqual(expected);
});

test.each(exampleNames)("the schedule of %s survives saving", async (name) => {
  const { graph, schedule } = scheduled((await import(`../../examples/${name}.ts`)).default);
  const saved = readSchedule(JSON.parse(JSON.stringify(saveSchedule(schedule, graph, "wasm"))), name);
  expect(chooseSchedule(graph, "fast", WASM, saved).schedule).toEqual(schedule);
});

test.each([
  ["a path", "blur.json", "bad-schedule", "its top"],
  ["another format", { ...first, format: "other" }, "bad-schedule", "format"],
  ["a misspelt field", withStage(1, { folds: "y" }), "bad-schedule", "stages.1.folds"],
  ["one lane", withStage(1, { loops: [{ name: "x", kind: "vector", lanes: 1 }] }), "bad-schedule", "loops.0.lanes"],
  ["a later version", { format: first.format, version: 2 }, "newer-schedule", "version 2"],
])("%s is refused", async (_, schedule, code, text) => {
  await expect(compile(blur, { schedule })).rejects.toMatchObject({ code, message: expect.stringContaining(text) });
});

test.each([
  ["another target", { ...first, target: "native" }, "for the target native"],
  ["a renamed stage", withStage(1, { name: "along" }), "across"],
  ["a stage that has gone", { ...first, others: ["box", "gone"] }, "no stage gone"],
  ["an unknown loop", withStage(1, { computeAt: { stage: "output", loop: "z" } }), "no loop z"],
  ["shared storage", withStage(1, { storeAt: "root" }), "threads would share"],
])("with %s, the automatic schedule is used and a warning says why", async (_, schedule, reason) => {
  const warning = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  const run = await compile(blur, { target: "wasm", schedule });
  expect(warning.mock.calls.map(([message]) => message)).toEqual([expect.stringContaining(reason)]);
  warning.mockRestore();
  expect(run.tuned).toBe(false);
  expect(run.sync(args)).toEqual(expected);
});

test("each neighbour of a schedule is illegal or right", async () => {
  const { traced, graph } = scheduled(blur);
  const { schedule } = chooseSchedule(graph, "fast", WASM, readSchedule(first, "first"));
  let legal = 0;
  for (const neighbour of neighboursOf(graph, schedule).flat()) {
    const settings = {
      target: "wasm",
      threads: 2,
      reproducible: false,
      schedule: saveSchedule(neighbour, graph, "wasm"),
    };
    const run = await compileExactly(traced, "wasm", settings).catch((error) =>
      expect(error.code).toBe("illegal-schedule"),
    );
    if (typeof run !== "function") continue;
    expect(run.sync(args)).toEqual(expected);
    legal++;
  }
  expect(legal).toBeGreaterThan(15);
});

test("the search climbs to the best, tries nothing twice, and stops when time is up", async () => {
  const { graph } = scheduled(blur);
  const { schedule } = chooseSchedule(graph, "fast", WASM, readSchedule(first, "first"));
  const miss = ({ stages }) => Math.abs(Math.log2(stages.output.steps[0].factor / 128));
  const tried = [];
  const beats = async (candidate, best) => tried.push(JSON.stringify(candidate)) > 0 && miss(candidate) < miss(best);
  expect(miss(await searchSchedules(graph, schedule, beats, () => true))).toBe(0);
  expect(new Set(tried).size).toBe(tried.length);
  expect(await searchSchedules(graph, schedule, beats, () => false)).toBe(schedule);
});

test.each([
  [Uint8Array.of(1, 2), Uint8Array.of(1, 3), false, false],
  [Uint8Array.of(1, 2), Uint8Array.of(1, 3), true, true],
  [Uint8Array.of(1, 2), Uint8Array.of(1, 4), true, false],
  [Uint8Array.of(1, 2), Uint8Array.of(2, 3), true, false],
  [Float32Array.of(1, Number.NaN), Float32Array.of(1.000001, Number.NaN), true, true],
  [Float32Array.of(1, 2), Float32Array.of(1, Number.NaN), true, false],
  [Float32Array.of(1, Infinity), Float32Array.of(1.001, Infinity), true, false],
])("results %o and %o, with reals %s, agree: %s", (a, b, fromReals, agrees) => {
  expect(agree(a, b, fromReals)).toBe(agrees);
});
