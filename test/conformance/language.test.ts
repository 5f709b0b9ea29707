/** Small programs, compiled for each target, against the same source run as plain JavaScript. */
import { compile } from "calotype";
import { describe, expect, test } from "vitest";
import { plainModule } from "../examples/plain.js";
import { evaluate, mapInputs } from "../examples/reference.js";
import { capabilitiesOf, GPU_TARGETS } from "../support/gpu.ts";
import * as code from "./code.js";
import * as numbers from "./numbers.js";
import * as stages from "./stages.js";
import { ALL_TARGETS, TARGETS } from "./targets.ts";

const SIZES = [
  [1, 1],
  [5, 3],
  [67, 11],
];

/** Beyond the sizes that the first program of a pipeline assumes. */
const WIDE = [16391, 1];
const ALSO_WIDE = ["reads in branches not taken", "totals keep their low bits"];

const WILD = [NaN, Infinity, -Infinity, 0, -0, 0.5, 1.5, 2.5, -0.5, -1, 254.5, 65535.5, 2 ** 31, -1e10, 3e38, 1e-40];

/** A GPU may take any f32 below this for 0. */
const LEAST_NORMAL = 2 ** -126;
/** The last is small, yet its lowest bit is not that small. */
const WILD_ON_GPU = WILD.with(-1, 1e-30);

const plain = (file) => plainModule(new URL(file, import.meta.url));
const { inputs } = plain("inputs.js").program(() => undefined);

/** Integers include their type's extremes, and every image starts with its type's maximum and then 0 down its side. */
function argumentsAt([width, height], wild = WILD) {
  let seed = 1;
  const random = () => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return seed / 2 ** 32;
  };
  const sample = (type, isWild) => {
    const pick = (choices) => choices[Math.floor(random() * choices.length)];
    if (type.label.startsWith("f")) return isWild && random() < 0.7 ? pick(wild) : 8 * random() - 4;
    return random() < 0.3 ? pick([type(-Infinity), type.max, 0, 1, 3]) : Math.floor(random() * 2 ** 32);
  };
  const names = Object.fromEntries(Object.keys(inputs).map((name) => [name, name]));
  return mapInputs(inputs, names, ({ kind, type, channels = 1, fallback }, name) => {
    if (kind === "scalar") return fallback;
    const length = kind === "array" ? 100 : width * height * channels;
    const data = type.Storage.from({ length }, () => sample(type, name.startsWith("wild")));
    if (kind === "array") return { data: data.sort(), shape: [length] };
    [data[0], data[width * channels]] = [type.max, 0];
    return { data, width, height };
  });
}

function leavesOf(tree, isLeaf, path = "result") {
  if (isLeaf(tree)) return [[path, tree]];
  return Object.entries(tree).flatMap(([key, part]) => leavesOf(part, isLeaf, `${path}.${key}`));
}

function expectedOf(pipeline, args) {
  return leavesOf(evaluate(pipeline, args), (part) => "fields" in part).map(([path, { type, length, at, fields }]) => [
    path,
    { ...fields, data: type.Storage.from({ length }, (_, index) => at(index)) },
  ]);
}

/** A few roundings' worth, relative to the value. */
const TOLERANCES = { 4: 2 ** -20, 8: 2 ** -49 };

function expectResult(result, expected, isExact, flushedBelow = 0) {
  const leaves = leavesOf(result, (part) => "data" in part);
  expect(leaves.map(([path]) => path)).toEqual(expected.map(([path]) => path));
  for (const [index, [path, { data, ...fields }]] of expected.entries()) {
    const [, leaf] = leaves[index];
    const tolerance = isExact ? 0 : TOLERANCES[data.BYTES_PER_ELEMENT];
    const agree = (due, got) =>
      due === got ||
      Object.is(due, got) ||
      (got === 0 && Math.abs(due) < flushedBelow) ||
      Math.abs(got / due - 1) < tolerance ||
      (!isExact && Math.abs(got - due) < 1e-44);
    const at = data.findIndex((due, element) => !agree(due, leaf.data[element]));
    expect({ ...leaf, data: leaf.data.length }).toMatchObject({ ...fields, data: data.length });
    expect(leaf.data[at], `${path}.data[${at}] of ${data.length}`).toBe(data[at]);
  }
}

for (const [file, programs] of Object.entries({ "numbers.js": numbers, "code.js": code, "stages.js": stages })) {
  for (const group of ["exact", "approximate"]) {
    for (const [name, pipeline] of Object.entries(programs[group] ?? {})) {
      const check = async (targets, wild, flushedBelow) => {
        const calls = [...SIZES, ...(ALSO_WIDE.includes(name) ? [WIDE] : [])].map((size) => argumentsAt(size, wild));
        const expected = calls.map((args) => expectedOf(plain(file)[group][name], args));
        for (const target of targets) {
          const run = await compile(pipeline, { target });
          for (const [index, args] of calls.entries())
            expectResult(await run(args), expected[index], group === "exact", flushedBelow);
        }
      };
      test(name, { timeout: 60_000 }, () => check(TARGETS, WILD, 0));
      test.each(GPU_TARGETS)(`${name}, on %s`, { timeout: 120_000 }, async (target) => {
        const checking = check([target], WILD_ON_GPU, LEAST_NORMAL);
        if (!name.endsWith("in f64") || (await capabilitiesOf(target)).f64) await checking;
        else await expect(checking).rejects.toThrow(/has no f64.*choose a CPU target/s);
      });
    }
  }
}

describe.each(ALL_TARGETS)("on %s", { timeout: 60_000 }, (target) => {
  test.each(Object.entries(code.outOfRange))("a bad index into %s rejects the call", async (_, pipeline) => {
    const run = await compile(pipeline, { target });
    const file = expect.stringMatching(/code\.js$/);
    await expect(run(argumentsAt([19, 2]))).rejects.toMatchObject({ code: "index-out-of-range", file });
  });
});

describe.each(TARGETS)("on %s", { timeout: 60_000 }, (target) => {
  test.each(Object.entries({ ...numbers.approximate, ...stages.approximate }))(
    "%s gives the interpreter's bits when it is reproducible",
    async (_, pipeline) => {
      const args = argumentsAt([19, 2]);
      const [run, reference] = await Promise.all(
        [target, "interpreter" as const].map((each) => compile(pipeline, { target: each, reproducible: true })),
      );
      expect(await run(args)).toEqual(await reference(args));
    },
  );
});
