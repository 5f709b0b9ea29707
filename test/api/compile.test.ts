"use calotype";
import { array, compile, f32, frame, i32, image, pipeline, scalar, toArray, toFrame, toImage, u8 } from "calotype";
import { describe, expect, test } from "vitest";
import { noNative } from "../support/native.ts";

const brighten = pipeline({ src: image(u8), by: scalar(u8, 1) }, ({ src, by }) =>
  toImage(u8, [src.width, src.height], (x, y) => src(x, y) + by),
);
const refusal = (code) => ({ name: "CalotypeError", code });

describe.each([...(noNative ? [] : ["native"]), "wasm", "interpreter"])("on %s", { timeout: 60_000 }, (target) => {
  test("a window into an image is filtered, with or without a promise", async () => {
    const run = await compile(brighten, { target });
    const src = { data: new Uint8Array([1, 2, 99, 3, 255]), width: 2, height: 2, stride: 3 };
    const into = await run({ src });
    expect(into).toEqual({ data: new Uint8ClampedArray([2, 3, 4, 255]), width: 2, height: 2, channels: 1 });
    expect(into.data.buffer).toBeInstanceOf(ArrayBuffer);
    expect(run.sync({ src, by: 10 }, { into }).data).toEqual(new Uint8ClampedArray([11, 12, 13, 255]));
    expect(run.target).toBe(target);
  });

  test("an odd-sized frame with padded rows is repacked", async () => {
    const repack = pipeline({ src: frame("NV12") }, ({ src }) =>
      toFrame("I420", [src.width, src.height], { y: src.y, u: src.u, v: src.v }),
    );
    const data = new Uint8Array([1, 2, 3, 99, 99, 4, 5, 6, 99, 99, 10, 20, 11, 21]);
    const layout = [0, 10].map((offset) => ({ offset, stride: 5 }));
    const run = await compile(repack, { target });
    const result = await run({ src: { format: "NV12", width: 3, height: 2, data, layout } });
    expect(result.data).toEqual(new Uint8Array([1, 2, 3, 4, 5, 6, 10, 11, 20, 21]));
  });

  test("a bad read or size rejects its call alone", async () => {
    const head = pipeline({ list: array(f32, ["n"]), count: scalar(i32) }, ({ list, count }) =>
      toArray(f32, [count], (index) => list(index)),
    );
    const run = await compile(head, { target });
    const list = { data: new Float32Array([5, 6]), shape: [2] };
    await expect(run({ list, count: 3 })).rejects.toMatchObject(refusal("index-out-of-range"));
    await expect(run({ list, count: 0 })).rejects.toMatchObject(refusal("bad-size"));
    expect(await run({ list, count: 1 })).toEqual({ data: new Float32Array([5]), shape: [1] });
  });
});

test("auto chooses native where it can run, and takes more threads than there are cores", async () => {
  expect((await compile(brighten, { threads: 10_000 })).target).toBe(noNative ? "wasm" : "native");
});

test.each([
  ["unavailable-target", { target: "opencl" }],
  ["bad-option", { target: "cuda" }],
  ["bad-option", { threads: 0 }],
  ["bad-option", { threads: 1.5 }],
  ["bad-option", { reproducible: "yes" }],
  ["bad-option", { thread: 2 }],
  ["bad-option", "wasm"],
])("%s for the options %j", async (code, options) => {
  await expect(compile(brighten, options)).rejects.toMatchObject(refusal(code));
});

test("only a pipeline compiles", async () => {
  await expect(compile({ default: brighten })).rejects.toMatchObject(refusal("not-a-pipeline"));
});
