"use calotype";
import { array, compile, f32, func, image, pipeline, range, sum, toImage, u8 } from "calotype";
import { expect, test } from "vitest";
import { optimize } from "../../src/compiler/passes.ts";
import { stagesOf } from "../../src/ir/stages.ts";
import { validateGraph } from "../../src/ir/validate.ts";
import { tracePipeline } from "../../src/language/trace-pipeline.ts";
import { Random } from "../support/random.ts";

/** Filters down and then across, with the caller's weights for each row and column. */
const filter = (finish = (value) => value, options = { tolerance: 1 }) =>
  pipeline(
    { src: image(u8), down: array(f32, ["h", "m"]), across: array(f32, ["w", "n"]) },
    ({ src, down, across }) => {
      const rows = func((x, y) => sum(range(down.shape[1]), (k) => down(y, k) * src(x, y + k)));
      const both = func((x, y) => sum(range(across.shape[1]), (k) => across(x, k) * rows(x + k, y)));
      return toImage(u8, [across.shape[0], down.shape[0]], (x, y) => finish(both(x, y)), options);
    },
  );

function isRounded(declared, reproducible = false) {
  const { graph, tolerance } = tracePipeline(declared);
  const optimized = optimize(graph, "fast", { reproducible, tolerance }, (pass, each) => validateGraph(each, pass));
  return stagesOf(optimized.graph).some(({ name }) => name === "rows.weights");
}

test("weights are rounded only under a tolerance, and only where their error can be followed to the output", () => {
  expect(isRounded(filter())).toBe(true);
  expect(isRounded(filter((value) => Math.max(3 * value - 7, 0)))).toBe(true);
  expect(isRounded(filter(), true)).toBe(false);
  expect(isRounded(filter(undefined, {}))).toBe(false);
  expect(isRounded(filter((value) => value * value))).toBe(false);
  expect(isRounded(filter((value) => (value > 100 ? value : 0)))).toBe(false);
  expect(isRounded(filter((value) => 9 * u8(value)))).toBe(false);
});

test("a filter that feeds another through a rounding keeps its weights, since the second would magnify a flip", () => {
  const chained = pipeline({ src: image(u8), w: array(f32, [2, "m"]) }, ({ src, w }) => {
    const rows = func((x, y) => u8(sum(range(w.shape[1]), (k) => w(0, k) * src(x, y + k))));
    const edges = func((x, y) => sum(range(w.shape[1]), (k) => w(1, k) * rows(x, y + k)));
    return toImage(u8, [src.width, src.height], edges, { tolerance: 1 });
  });
  expect(isRounded(chained)).toBe(false);
});

const [WIDTH, HEIGHT] = [70, 5];
const random = new Random(7);
const src = { width: WIDTH, height: 300, data: Uint8Array.from({ length: WIDTH * 300 }, () => random.integer(0, 255)) };
const table = (rows, taps, weightAt) => ({
  shape: [rows, taps],
  data: Float32Array.from({ length: rows * taps }, (_, at) => weightAt(at % taps, Math.floor(at / taps))),
});
const even = (taps) => () => random.integer(0, 2000) / 1000 / taps;

test.each([
  ["an odd number of taps", table(HEIGHT, 7, even(7)), table(WIDTH, 4, even(4))],
  ["one tap", table(HEIGHT, 1, even(1)), table(WIDTH, 1, even(1))],
  ["more taps than 32 bits can add", table(HEIGHT, 290, even(290)), table(WIDTH, 2, even(2))],
  ["weights too great for 16 bits", table(HEIGHT, 2, (k, y) => (k ? -y : y + 1)), table(WIDTH, 2, even(9))],
  ["weights that round to nothing, then magnified", table(HEIGHT, 4, () => 2e-5), table(WIDTH, 2, () => 5000)],
  ["weights that are no numbers", table(HEIGHT, 3, (_, y) => (y === 2 ? Number.NaN : 0.3)), table(WIDTH, 2, even(2))],
])("with %s, the result stays within the tolerance", async (_, down, across) => {
  const [exact, ...results] = await Promise.all(
    ["interpreter", "wasm", "auto"].map(async (target) => {
      const run = await compile(filter(), { target, reproducible: target === "interpreter" });
      return run.sync({ src, down, across }).data;
    }),
  );
  expect(new Set(exact).size).toBeGreaterThan(20);
  for (const data of results)
    expect(Math.max(...Array.from(exact, (value, at) => Math.abs(value - data[at])))).toBeLessThanOrEqual(1);
});
