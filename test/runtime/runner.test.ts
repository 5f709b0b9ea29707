import { runInNewContext } from "node:vm";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { createRunner } from "../../src/runtime/runner.ts";

const image = (element, channels) => ({
  kind: "image",
  element,
  channels,
  buffer: 0,
  widthSlot: 0,
  heightSlot: 1,
  strideSlot: 2,
});
const array = (buffer, ...shape) => ({ kind: "array", element: "f32", buffer, shape });
const scalar = (element, rest) => ({ kind: "scalar", element, slot: 0, ...rest });
const record = (fields) => ({ kind: "record", fields: Object.entries(fields) });
const nv12 = {
  kind: "frame",
  format: "NV12",
  widthSlot: 0,
  heightSlot: 1,
  planes: [0, 1].map((buffer) => ({ buffer, strideSlot: 2 + buffer })),
};
const gray = { kind: "image", element: "u8", channels: 1 };
const count = (length, Storage = Uint8Array) => Storage.from({ length }, (_, index) => index);

/** A runner whose engine notes the call, and fills each output buffer with its number from 1 up. */
function spy(inputs, output = gray, sizes = [1, 1]) {
  const calls = [];
  const fill = (outputs) => void outputs.map((buffer, index) => buffer.fill(index + 1));
  const engine = { prepare: (call) => calls.push(call) && { sizes, run: fill, runSync: fill } };
  return Object.assign(createRunner({ inputs, output, scalarCount: 4, inputBufferCount: 0 }, engine), { calls });
}

function flatten(inputs, args) {
  const run = spy(inputs);
  run.sync(args);
  return { scalars: run.calls[0].scalars, inputs: run.calls[0].inputs.map((buffer) => [...buffer]) };
}

const refusal = (code, text = "") =>
  expect.objectContaining({ name: "CalotypeError", code, message: expect.stringContaining(text) });

describe("images", () => {
  const rgb = record({ src: image("u8", 3) });
  const src = { data: count(18), width: 3, height: 2 };

  test.each([
    ["a Uint8Array", src],
    ["a Buffer", { ...src, data: Buffer.from(src.data), channels: 3 }],
    ["clamped bytes", { ...src, data: count(18, Uint8ClampedArray) }],
    ["bytes of another realm", { ...src, data: runInNewContext("Uint8Array").from(src.data) }],
    ["inherited fields, as in ImageData", Object.create(src)],
  ])("%s is taken", (_, src) => {
    expect(flatten(rgb, { src })).toEqual({ scalars: [3, 2, 9, 0], inputs: [[...count(18)]] });
  });

  test("sharp's raw output is taken, at any depth", async () => {
    const picture = sharp(src.data, { raw: { width: 3, height: 2, channels: 3 } });
    const raw = (depth) => picture.raw({ depth }).toBuffer({ resolveWithObject: true });
    expect(flatten(rgb, { src: await raw("uchar") }).inputs).toEqual([[...count(18)]]);
    const floats = await raw("float");
    expect(flatten(image("f32", 3), { data: floats.data, ...floats.info }).inputs).toEqual([[...count(18)]]);
    expect(() => flatten(rgb, { src: floats })).toThrow(refusal("wrong-element-type", "uchar"));
  });

  test("a stride makes a window, whose last row needs no padding", () => {
    for (const length of [7, 20]) {
      expect(flatten(image("u8", 1), { data: count(length), width: 2, height: 2, stride: 5 })).toEqual({
        scalars: [2, 2, 5, 0],
        inputs: [[...count(7)]],
      });
    }
  });

  test.each([
    ["missing-argument", undefined],
    ["wrong-argument", null],
    ["wrong-argument", "photo.png"],
    ["wrong-element-type", { ...src, data: count(18, Int8Array) }],
    ["wrong-element-type", { ...src, data: [...src.data] }],
    ["wrong-element-type", { ...src, data: new DataView(src.data.buffer) }],
    ["wrong-channels", { ...src, channels: 4 }],
    ["wrong-channels", { ...src, data: count(24) }],
    ["wrong-length", { ...src, data: count(17) }],
    ["wrong-length", { ...src, data: count(19) }],
    ["wrong-length", { ...src, stride: 10 }],
    ["bad-stride", { ...src, stride: 8 }],
    ["bad-stride", { ...src, stride: 9.5 }],
    ...[0, -1, 1.5, Number.NaN, "3", undefined, 2 ** 23 + 1].map((width) => ["bad-size", { ...src, width }]),
    ["too-large", { ...src, width: 2 ** 16, height: 2 ** 15 }],
  ])("%s (%#)", (code, src) => {
    expect(() => flatten(rgb, { src })).toThrow(refusal(code, "src"));
  });
});

describe("arrays", () => {
  const [m, k] = ["m", "k"].map((name, slot) => ({ name, slot }));
  const pair = record({ a: array(0, m, k), b: array(1, k, 2) });
  const a = { data: count(6, Float32Array), shape: [2, 3] };
  const b = { ...a, shape: [3, 2] };

  test("named extents become scalars", () => {
    expect(flatten(pair, { a, b }).scalars).toEqual([2, 3, 0, 0]);
  });

  test.each([
    [
      [3, 1],
      [0, 1, 2, 3, 4, 5],
    ],
    [
      [1, 2],
      [0, 2, 4, 1, 3, 5],
    ],
    [
      [0, 1],
      [0, 1, 2, 0, 1, 2],
    ],
  ])("strides %j are made dense", (strides, dense) => {
    expect(flatten(pair, { a: { ...a, strides }, b }).inputs[0]).toEqual(dense);
  });

  test.each([
    ["wrong-shape", { ...b, shape: [6] }],
    ["wrong-shape", { ...b, shape: [3, 3] }],
    ["wrong-shape", { data: count(4, Float32Array), shape: [2, 2] }],
    ["bad-size", { data: count(0, Float32Array), shape: [0, 2] }],
    ["wrong-length", { ...b, data: count(7, Float32Array) }],
    ["wrong-length", { ...b, strides: [3, 1] }],
    ["bad-stride", { ...b, strides: [-2, 1] }],
    ["bad-stride", { ...b, strides: [1] }],
    ["wrong-element-type", { ...b, data: count(6, Float64Array) }],
  ])("%s (%#)", (code, b) => {
    expect(() => flatten(pair, { a, b })).toThrow(refusal(code));
  });
});

describe("frames", () => {
  const video = { format: "NV12", width: 3, height: 1, data: count(7) };
  const layout = [
    { offset: 0, stride: 8 },
    { offset: 8, stride: 8 },
  ];

  test("an odd-sized frame splits into its planes", () => {
    expect(flatten(nv12, video)).toEqual({
      scalars: [3, 1, 3, 4],
      inputs: [
        [0, 1, 2],
        [3, 4, 5, 6],
      ],
    });
  });

  test("a layout places the planes", () => {
    expect(flatten(nv12, { ...video, data: count(16), layout })).toEqual({
      scalars: [3, 1, 8, 8],
      inputs: [
        [0, 1, 2],
        [8, 9, 10, 11],
      ],
    });
  });

  test.each([
    ["wrong-format", { format: "I420" }],
    ["wrong-length", { data: count(6) }],
    ["wrong-length", { layout }],
    ["bad-stride", { layout: [layout[0], { offset: 3, stride: 3 }] }],
    ["wrong-argument", { layout: layout.slice(1) }],
    ["bad-region", { visibleRect: { x: 1, y: 0, width: 2, height: 1 } }],
  ])("%s (%#)", (code, change) => {
    expect(() => flatten(nv12, { ...video, ...change })).toThrow(refusal(code));
  });
});

describe("scalars and groups", () => {
  test.each([
    [scalar("f32"), Number.NaN, Number.NaN],
    [scalar("f32"), -0, -0],
    [scalar("i8"), -0, 0],
    [scalar("u8", { fallback: 7 }), undefined, 7],
    [scalar("f64", { min: 0 }), Infinity, Infinity],
  ])("a valid value is passed on (%#)", (input, given, passed) => {
    expect(flatten(input, given).scalars[0]).toBe(passed);
  });

  test.each([
    ["bad-scalar", scalar("u8"), 256],
    ["bad-scalar", scalar("i32"), 0.5],
    ["bad-scalar", scalar("i32", { min: 1, max: 4 }), 0],
    ["bad-scalar", scalar("f32", { max: 1 }), Number.NaN],
    ["wrong-argument", scalar("f32", { fallback: 1 }), "2"],
    ["wrong-argument", scalar("f32", { fallback: 1 }), null],
    ["missing-argument", scalar("f32"), undefined],
  ])("%s (%#)", (code, input, given) => {
    expect(() => flatten(input, given)).toThrow(refusal(code));
  });

  const gains = { kind: "list", items: [0, 1].map((slot) => scalar("f32", { slot, fallback: 1 })) };
  const nested = record({ camera: record({ gains, valueOf: scalar("u8", { slot: 2, fallback: 9 }) }) });

  test("groups nest, and fall back on their defaults", () => {
    expect(flatten(nested, {}).scalars).toEqual([1, 1, 9, 0]);
    expect(flatten(nested, { camera: { gains: new Float32Array([2, 3]) } }).scalars).toEqual([2, 3, 9, 0]);
  });

  test.each([
    ["unknown-argument", { camera: { gain: [1, 1] } }, '"gain"'],
    ["wrong-argument", { camera: { gains: [1] } }, "camera.gains is [1]"],
    ["wrong-argument", { camera: { gains: [1, "2"] } }, 'camera.gains[1] is "2"'],
    ["wrong-argument", { camera: [] }, "{ gains, valueOf }"],
  ])("%s (%#)", (code, args, text) => {
    expect(() => flatten(nested, args)).toThrow(refusal(code, text));
  });
});

describe("results", () => {
  const none = record({});
  const vector = { kind: "array", element: "f32", rank: 2 };
  const i420 = { kind: "frame", format: "I420" };

  test("each kind has its fields", async () => {
    expect(await spy(none, gray, [2, 1])({})).toEqual({
      data: new Uint8ClampedArray([1, 1]),
      width: 2,
      height: 1,
      channels: 1,
    });
    expect(await spy(none, vector, [1, 2])({})).toEqual({ data: new Float32Array([1, 1]), shape: [1, 2] });
    expect(await spy(none, i420, [3, 1])({})).toMatchObject({
      format: "I420",
      width: 3,
      height: 1,
      data: new Uint8Array([1, 1, 1, 2, 2, 3, 3]),
      layout: [
        { offset: 0, stride: 3 },
        { offset: 3, stride: 2 },
        { offset: 5, stride: 2 },
      ],
    });
  });

  test.each([gray, vector, i420])("into takes an earlier $kind of the same size only", async (output) => {
    const run = spy(none, output, [4, 2]);
    const into = await run({});
    into.data.fill(0);
    expect(await run({}, { into })).toBe(into);
    expect(into).toEqual(run.sync({}));
    await expect(spy(none, output, [2, 4])({}, { into })).rejects.toEqual(refusal("wrong-into"));
    for (const wrong of [null, into.data, { ...into, data: into.data.subarray(1) }]) {
      await expect(run({}, { into: wrong })).rejects.toEqual(refusal("wrong-into"));
    }
    const data = new Int16Array(into.data.length);
    await expect(run({}, { into: { ...into, data } })).rejects.toEqual(refusal("wrong-element-type"));
    await expect(run({}, into)).rejects.toEqual(refusal("bad-option"));
  });

  test("into may share a buffer with an input, but no bytes", () => {
    const bytes = count(8);
    const at = (offset) => ({ data: bytes.subarray(offset, offset + 4), width: 2, height: 2 });
    const run = spy(image("u8", 1), gray, [2, 2]);
    expect(() => run.sync(at(0), { into: at(3) })).toThrow(refusal("into-overlaps-input"));
    run.sync(at(0), { into: at(4) });
    expect([...bytes]).toEqual([0, 1, 2, 3, 1, 1, 1, 1]);
  });

  test.each([
    ["bad-size", [0, 1]],
    ["bad-size", [1, Number.NaN]],
    ["bad-size", [2 ** 23 + 1, 1]],
    ["too-large", [2 ** 16, 2 ** 15]],
  ])("%s for the computed sizes %j", async (code, sizes) => {
    await expect(spy(none, gray, sizes)({})).rejects.toEqual(refusal(code, "result"));
  });
});
