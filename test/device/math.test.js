"use calotype";
/** Drivers optimize real arithmetic in their own ways, which could undo what keeps these functions accurate. */
import { array, compile, f32, pipeline, toArray } from "calotype";
import { expect, test } from "vitest";
import { ELEMENTARY } from "../../src/ir/operators.ts";
import { arityOf, factsOf, hardValues, specialValues, ulpsBetween } from "../math/support.ts";
import { GPU_TARGETS } from "../support/gpu.ts";

const applying = (name, x, y) => (name === "fmod" ? x % y : arityOf(name) === 2 ? Math[name](x, y) : Math[name](x));

const functions = pipeline([array(f32, ["n"]), array(f32, ["n"])], ([xs, ys]) =>
  ELEMENTARY.map((name) => toArray(f32, xs.shape, (i) => applying(name, xs(i), ys(i)))),
);

const isDenormal = (value) => value !== 0 && Math.abs(value) < factsOf("f32").smallestNormal;
const specials = specialValues("f32");
const others = hardValues("f32", 4000, 2);
const pairs = [
  ...specials.flatMap((x) => specials.map((y) => [x, y])),
  ...hardValues("f32", 4000, 1).map((x, index) => [x, others[index]]),
].filter((pair) => !pair.some(isDenormal));

test.for(["vulkan", "webgpu"])(
  "on %s, every Math function is within 4 ulp of JavaScript",
  { timeout: 240_000 },
  async (target, { skip }) => {
    skip(!GPU_TARGETS.includes(target));
    const run = await compile(functions, { target });
    const results = await run(
      [0, 1].map((side) => ({ data: Float32Array.from(pairs, (pair) => pair[side]), shape: [pairs.length] })),
    );
    const faults = ELEMENTARY.flatMap((name, output) =>
      pairs
        .map(([x, y], index) => ({
          name,
          x,
          y,
          actual: results[output].data[index],
          wanted: Math.fround(applying(name, x, y)),
        }))
        .filter(({ actual, wanted }) => ulpsBetween("f32", actual, wanted) > 4 && !(isDenormal(wanted) && actual === 0))
        // A remainder by so small a number passes through denormals.
        .filter(({ y }) => name !== "fmod" || !isDenormal(y * 2 ** -24))
        .slice(0, 3),
    );
    expect(faults.map((fault) => Object.values(fault).map(String).join(" "))).toEqual([]);
  },
);
