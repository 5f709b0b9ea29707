"use calotype";
import { compile, constant, f32, frame, image, pipeline, toFrame, toImage, u8, u16 } from "calotype";
import { describe, expect, test, vi } from "vitest";
import { noNative } from "../support/native.ts";
import { noisyFrame, paintedFrame } from "./reference.js";

const refusal = (code, text = "") => expect.objectContaining({ code, message: expect.stringContaining(text) });
const interpreted = (declared) => compile(declared, { target: "interpreter" });
const gray = (format, colorSpace) => ({
  ...paintedFrame(format, 2, 2, (name) => (name === "y" ? 0.2 : 128 / 255)),
  colorSpace,
});

/** A pipeline that notes each time that it is built. */
function counting(inputs, body) {
  const built = vi.fn();
  const declared = pipeline(inputs, (bound) => {
    built();
    return body(bound);
  });
  return { declared, builds: () => built.mock.calls.length };
}

describe.each(noNative ? ["wasm"] : ["wasm", "native"])("on %s", (target) => {
  test("each variant is built once, by whichever call meets it first", async () => {
    const { declared, builds } = counting(frame(["NV12", "I420", "YUYV"]), (src) =>
      toImage(u8, [1, 1], (x, y) => 255 * src.rgb(x, y, 1)),
    );
    const run = await compile(declared, { target });
    const overlapping = [gray("I420"), gray("I420"), gray("NV12", { fullRange: true })].map((each) => run(each));
    expect(
      [run.sync(gray("YUYV")), run.sync(gray("I420")), ...(await Promise.all(overlapping))].map(({ data }) => data[0]),
    ).toEqual([41, 41, 41, 41, 51]);
    await run(gray("NV12", { matrix: null, transfer: "pq", siting: "center" }));
    expect([builds(), run.target]).toEqual([4, target]);
  });
});

test("a pipeline that reads only planes is not rebuilt for colours, and passes them on", async () => {
  const { declared, builds } = counting(frame("I420"), (src) => toFrame("NV12", [src.width, src.height], { ...src }));
  const run = await interpreted(declared);
  const colorSpace = { matrix: "bt2020-ncl", fullRange: true, siting: "topleft", transfer: "hlg", primaries: "bt2020" };
  const into = await run(gray("I420"));
  expect(into.colorSpace).toEqual({ matrix: "bt709", fullRange: false, siting: "left" });
  expect((await run(gray("I420", colorSpace), { into })).colorSpace).toEqual(colorSpace);
  expect(builds()).toBe(1);
});

test("RGB is written in the input's colour space, but for what is stated", async () => {
  const run = await interpreted(
    pipeline({ src: frame(), colorSpace: constant({}) }, ({ src, colorSpace }) =>
      toFrame("I444", [1, 1], { rgb: src.rgb, colorSpace }),
    ),
  );
  const own = { matrix: "smpte170m", fullRange: true, siting: "center", transfer: "pq" };
  expect(await run({ src: gray("I420", own) })).toMatchObject({ data: Uint8Array.of(51, 128, 128), colorSpace: own });
  expect(await run({ src: gray("I420", own), colorSpace: { fullRange: false } })).toMatchObject({
    data: Uint8Array.of(60, 128, 128),
    colorSpace: { ...own, fullRange: false },
  });
  expect((await run({ src: gray("BGRA", { primaries: "smpte432" }) })).colorSpace).toEqual({
    matrix: "bt709",
    fullRange: false,
    siting: "left",
    primaries: "smpte432",
  });
});

test.each([{ colourSpace: {} }, { colorSpace: { matrix: "bt.709" } }, { rgb: [1, 0, 0] }])(
  "toFrame refuses %j",
  async (more) => {
    const declared = pipeline(frame(), (src) => toFrame("NV12", [2, 2], { rgb: src.rgb, ...more }));
    await expect(interpreted(declared)).rejects.toEqual(refusal("bad-definition"));
  },
);

test("a fourth value is alpha, on the paths that give one", async () => {
  const run = await interpreted(
    pipeline({}, () => toFrame("BGRA", [2, 1], { rgb: (x) => (x > 0 ? [2, 0, 0, 0.2] : [0, 1, -1]) })),
  );
  expect([...(await run({})).data]).toEqual([0, 255, 0, 255, 0, 0, 255, 51]);
});

test("a deep frame's length counts bytes", async () => {
  const run = await interpreted(pipeline(frame("P010"), (src) => toImage(u16, [1, 1], src.y)));
  const bytes = Uint8Array.of(9, 0x40, 1, 0, 0, 0, 0);
  const pixel = (data) => run({ format: "P010", width: 1, height: 1, data });
  expect((await pixel(bytes.subarray(1))).data[0]).toBe(5);
  await expect(pixel(bytes)).rejects.toEqual(refusal("wrong-length", "7 bytes"));
});

test("with the matrix rgb, the planes hold green, blue and red", async () => {
  const run = await interpreted(pipeline(frame("I444"), (src) => toFrame("RGBX", [1, 1], src)));
  const src = {
    format: "I444",
    width: 1,
    height: 1,
    data: Uint8Array.of(1, 2, 3),
    colorSpace: { matrix: "rgb", fullRange: true },
  };
  expect([...(await run(src)).data]).toEqual([3, 1, 2, 255]);
});

test("visibleRect hides the rest of the frame, at its edges too", async () => {
  const run = await interpreted(
    pipeline(frame(), (src) => toImage(u8, [src.width + 1, 1, 2], (x) => [src.y(x, 9), src.u(x >> 1, 9)])),
  );
  for (const format of ["I420", "NV12", "UYVY"]) {
    const { width, height, ...rest } = paintedFrame(
      format,
      8,
      6,
      (name, x, y) => (10 * x + (name === "y" ? y : 0)) / 255,
    );
    const { data } = await run({
      ...rest,
      codedWidth: width,
      codedHeight: height,
      visibleRect: { x: 2, y: 2, width: 3, height: 2 },
    });
    expect([...data]).toEqual([23, 10, 33, 10, 43, 20, 43, 20]);
  }
});

test("an image of several types and channel counts", async () => {
  const run = await interpreted(
    pipeline(image([u8, u16], [1, 3]), (src) =>
      toImage(src.type, [src.width, src.height, src.channels], (x, y, c) => 2 * src(x, y, c)),
    ),
  );
  const pixel = (data, more) => run.sync({ data, width: 1, height: 1, ...more });
  expect(pixel(Uint8Array.of(200))).toMatchObject({ data: Uint8ClampedArray.of(255), channels: 1 });
  expect(pixel(Uint16Array.of(200, 1, 2))).toMatchObject({ data: Uint16Array.of(400, 2, 4), channels: 3 });
  const info = { width: 1, height: 1, channels: 1, depth: "ushort" };
  expect(run.sync({ data: Uint8Array.of(0, 1), info }).data).toEqual(Uint16Array.of(512));
  expect(() => pixel(Float32Array.of(1))).toThrow(refusal("wrong-element-type", "u8, u16"));
  expect(() => pixel(Uint8Array.of(1, 2))).toThrow(refusal("wrong-channels", "1, 3"));
  expect(() => pixel(Uint8Array.of(1, 2, 3), { stride: 3 })).toThrow(refusal("wrong-channels"));
});

test("a constant is any JSON value, compared by its contents", async () => {
  const { declared, builds } = counting({ look: { taps: constant([1]) } }, ({ look }) =>
    toImage(f32, [look.taps.length, 1], (x) => look.taps[x]),
  );
  const run = await interpreted(declared);
  const taps = [4, 5];
  const valuesFor = (given) => [...run.sync({ look: { taps: given } }).data];
  expect([[...run.sync({}).data], valuesFor(taps), valuesFor([4, 5])]).toEqual([[1], [4, 5], [4, 5]]);
  taps.push(6);
  expect([valuesFor(taps), builds()]).toEqual([[4, 5, 6], 3]);
  for (const bad of [[Number.NaN], new Date(), Float32Array.of(1), [undefined], 1n]) {
    expect(() => valuesFor(bad)).toThrow(refusal("wrong-argument", "look.taps"));
  }
});

test("a variant that cannot be built rejects its own call and no other", async () => {
  const run = await interpreted(pipeline({ src: frame(["NV12", "BGRA"]) }, ({ src }) => toImage(u8, [1, 1], src.y)));
  await expect(run({ src: noisyFrame("BGRA", 1, 1) })).rejects.toEqual(refusal("missing-plane", "`src` is BGRA"));
  await expect(run({ src: gray("I420") })).rejects.toEqual(refusal("wrong-format", "declares NV12, BGRA"));
  await expect(run({})).rejects.toEqual(refusal("missing-argument"));
  for (const colorSpace of [{ matrix: "709" }, { range: "full" }, { fullRange: 1 }, "bt709"]) {
    await expect(run({ src: gray("NV12", colorSpace) })).rejects.toEqual(refusal("bad-color-space", "src.colorSpace"));
  }
  expect((await run({ src: gray("NV12") })).data[0]).toBe(51);
});
