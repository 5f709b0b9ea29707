"use calotype";
import { readFileSync } from "node:fs";
import { compile, constant, FRAME_FORMATS, frame, pipeline, toFrame, toImage, u8 } from "calotype";
import { describe, expect, test, vi } from "vitest";
import convert from "../../examples/video/convert.ts";
import thumbnail from "../../examples/video/thumbnail.ts";
import { TARGETS } from "../conformance/targets.ts";
import { GPU_TARGETS } from "../support/gpu.ts";
import { componentsOf, encoderOf, FORMATS, largestError, noisyFrame, paintedFrame, rgbOf } from "./reference.js";
import { framesOf, largestDifference, MANIFEST, vectorPath } from "./vectors.ts";

vi.setConfig({ testTimeout: 120_000 });

const toRgb = pipeline(frame(), (src) =>
  toImage(u8, [src.width, src.height, 3], (x, y, c) => 255 * src.rgb(x, y, c), { tolerance: 1 }),
);
const smooth = pipeline(frame(), (src) => toFrame("RGBX", [src.width, src.height], src.chroma("linear")));
const copy = pipeline({ src: frame(), to: constant("I420") }, ({ src, to }) =>
  toFrame(to, [src.width, src.height], src),
);

/** The same frame with junk before each plane and after each row. */
function padded(tight, layout) {
  const ends = [...layout.slice(1).map(({ offset }) => offset), tight.data.length];
  const data = new Uint8Array(4 * tight.data.length + 1000).fill(0xa5);
  let end = 0;
  const placed = layout.map(({ offset, stride }, index) => {
    const plane = { offset: end + 6, stride: stride + 10 };
    for (let y = 0; offset + y * stride < ends[index]; y++) {
      data.set(tight.data.subarray(offset + y * stride, offset + (y + 1) * stride), plane.offset + y * plane.stride);
      end = plane.offset + (y + 1) * plane.stride;
    }
    return plane;
  });
  return { ...tight, data, layout: placed };
}

test("the reference knows every format", () => {
  expect(FORMATS).toEqual(Object.keys(FRAME_FORMATS));
});

/** One of each way to lay samples out. The interpreter takes all the others. */
const KINDS = ["I420A", "NV21", "UYVY", "VUYA", "P010", "I422P10", "BGRX"];

describe.each(["interpreter", ...TARGETS, ...GPU_TARGETS])("on %s", (target) => {
  const formats = target === "interpreter" ? FORMATS : KINDS;
  const sizes =
    target === "interpreter"
      ? [
          [5, 3],
          [1, 1],
          [4, 2],
        ]
      : [
          [131, 7],
          [1, 1],
          [256, 4],
        ];

  test("every vector is within 1 of its RGB", async () => {
    const run = await compile(toRgb, { target });
    for (const entry of MANIFEST) {
      const frames = await framesOf(entry);
      const results = await Promise.all(frames.map((each) => run(each)));
      expect({ file: entry.file, format: frames[0].format, frames: frames.length }).toEqual({
        file: entry.file,
        format: entry.format,
        frames: entry.frames,
      });
      const actual = Buffer.concat(results.map(({ data }) => new Uint8Array(data)));
      expect(largestDifference(actual, readFileSync(vectorPath(entry.rgb))), entry.file).toBeLessThanOrEqual(1);
    }
  });

  test("planes are copied exactly, whatever their sizes and strides", async () => {
    const run = await compile(copy, { target });
    for (const to of formats) {
      for (const [width, height] of sizes) {
        const src = noisyFrame(to, width, height);
        const { data, layout } = await run({ src, to });
        expect(data, to).toEqual(src.data);
        expect((await run({ src: padded(src, layout), to })).data, to).toEqual(src.data);
      }
    }
  });

  test("RGB is written with each matrix, range and siting", async () => {
    const run = await compile(convert, { target });
    for (const [index, format] of formats.entries()) {
      const colorSpace = {
        matrix: ["bt601", "bt709", "bt2020"][index % 3],
        fullRange: index % 2 === 1,
        siting: ["left", "center", "topleft"][(index >> 1) % 3],
      };
      for (const [width, height] of sizes) {
        const src = noisyFrame("RGBX", width, height);
        const result = await run({ src, format, colorSpace });
        expect(largestError(result, encoderOf(rgbOf(src), { ...result, colorSpace })), format).toBeLessThanOrEqual(1);
      }
    }
  });

  test("linear chroma follows the siting", async () => {
    const run = await compile(smooth, { target });
    for (const [format, siting, matrix, fullRange] of [
      ["NV12", "left", "bt2020", true],
      ["I420P10", "center", "bt601", false],
      ["YUYV", "topleft", "bt709", true],
    ]) {
      for (const [width, height] of sizes) {
        const src = { ...noisyFrame(format, width, height), colorSpace: { siting, matrix, fullRange } };
        const result = await run(src);
        expect(largestError(result, encoderOf(rgbOf(src, "linear"), result)), format).toBeLessThanOrEqual(1);
      }
    }
  });

  test("the thumbnail of a flat frame is flat", async () => {
    const src = paintedFrame("NV12", 23, 13, (name) => ({ y: 0.5, u: 0.3, v: 0.6 })[name]);
    const result = await (await compile(thumbnail, { target }))({ src, width: 9, height: 5 });
    const flat = { ...result, format: "RGBA", data: new Uint8Array(result.data) };
    expect(largestError(flat, encoderOf(rgbOf(src), flat))).toBeLessThanOrEqual(1);
  });
});

test.each(GPU_TARGETS)(
  "on %s, a deep frame stays resident between pipelines, with its colour space",
  async (target) => {
    const run = await compile(copy, { target });
    const src = { ...noisyFrame("I420P10", 9, 5), colorSpace: { matrix: "bt2020", transfer: "pq" } };
    const resident = await run({ src, to: "P010" }, { resident: true });
    expect(await run({ src: resident, to: "I420P10" })).toMatchObject(src);
  },
);

describe("from frame to frame", async () => {
  const run = await compile(copy, { target: "interpreter" });
  const through = (src, formats) => [...formats, src.format].reduce((each, to) => run.sync({ src: each, to }), src);

  test.each([
    ["I420", ["YV12", "NV12", "NV21", "I420A", "I420P10", "P010", "I420P12", "P016"]],
    ["I422", ["NV16", "YUYV", "UYVY", "YVYU", "VYUY", "Y210", "I422P10"]],
    ["I444", ["NV24", "VUYA", "I444P10"]],
    ["GRAY", ["I420", "YUYV"]],
    ["RGBA", ["BGRA"]],
  ])("%s comes back whole through %j", (format, others) => {
    const src = noisyFrame(format, 5, 3);
    expect(through(src, others).data).toEqual(src.data);
  });

  test("depth changes by the range's own rule", () => {
    const src = { format: "I444", width: 3, height: 1, data: Uint8Array.of(16, 235, 255, 128, 0, 255, 128, 16, 240) };
    const codes = (colorSpace) => [
      ...new Uint16Array(run.sync({ src: { ...src, colorSpace }, to: "I444P10" }).data.buffer),
    ];
    expect(codes({})).toEqual([64, 940, 1020, 512, 0, 1020, 512, 64, 960]);
    expect(codes({ fullRange: true })).toEqual([64, 943, 1023, 512, 0, 1021, 512, 63, 961]);
  });

  test("chroma is resampled where it lies", () => {
    const src = paintedFrame("I420", 8, 2, (name, x) => (name === "u" ? (40 * x) / 255 : 0));
    const { u } = componentsOf(run.sync({ src, to: "I444" })).components;
    expect([0, 1, 2, 3, 7].map((x) => u.at(x, 1))).toEqual([0, 20, 40, 60, 120]);
  });

  test("spare bits are ignored, and written as 0", () => {
    const words = (format, ...data) => [
      ...new Uint16Array(through({ format, width: 1, height: 1, data: Uint16Array.from(data) }, []).data.buffer),
    ];
    expect(words("P010", 0xffff, 0x803f, 0x0041)).toEqual([0xffc0, 0x8000, 0x0040]);
    expect(words("I420P10", 0xffff, 0x8200, 0x0401)).toEqual([0x03ff, 0x0200, 0x0001]);
  });
});
