"use calotype";
import { compile, i32, image, pipeline, range, scalar, sum, toImage, u8, u32 } from "calotype";
import { expect, test } from "vitest";
import { autoSchedule, optimize } from "../../src/compiler/passes.ts";
import { variantsOf } from "../../src/compiler/variants.ts";
import { WASM } from "../../src/emit/wasm/capabilities.ts";
import { tracePipeline } from "../../src/language/trace-pipeline.ts";

const inputs = { src: image(u8), r: scalar(i32) };
const box = pipeline(inputs, ({ src, r }) => {
  const window = [range(-r, r + 1), range(-r, r + 1)];
  return toImage(u32, [src.width, src.height], (x, y) => sum(window, (dx, dy) => src(x + dx, y + dy)));
});
const shift = pipeline(inputs, ({ src, r }) => toImage(u8, [src.width, src.height], (x, y) => src(x + r, y)));

test("only a pipeline whose window a scalar sizes has a wide variant", () => {
  const wideOf = (declared) => variantsOf(tracePipeline(declared).graph, (variant) => variant).wide();
  expect([box, shift].map(wideOf)).toEqual(["wide", undefined]);
});

test("the wide variant still stores a window's rows, so its time does not grow with the window's area", () => {
  const { graph } = optimize(tracePipeline(box).graph, "wide", { reproducible: false, tolerance: 0 });
  expect(Object.keys(autoSchedule(graph, "wide", WASM).schedule.stages).length).toBeGreaterThan(1);
});

test.each(["wasm", "auto"])(
  "%s is right on both sides of the fast variant's radius",
  async (target) => {
    const [judge, run] = await Promise.all(["interpreter", target].map((each) => compile(box, { target: each })));
    const src = { width: 5, height: 3, data: Uint8Array.from({ length: 15 }, (_, at) => 255 - at * at) };
    for (const r of [64, 65, 140, 3, -70]) expect(run.sync({ src, r })).toEqual(judge.sync({ src, r }));
  },
  30_000,
);
