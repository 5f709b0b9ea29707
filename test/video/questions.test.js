"use calotype";
// The open questions of OpenCL's draft on YUV images, each with calotype's answer, on its own targets and on a poor device.
import {
  compile,
  constant,
  FRAME_FORMATS,
  f32,
  frame,
  HostFrame,
  pipeline,
  requirements,
  sampler,
  supportedFormats,
  toFrame,
  toImage,
} from "calotype";
import { describe, expect, test } from "vitest";
import { tracePipeline } from "../../src/language/trace-pipeline.ts";
import { nodesIn } from "../language/support.ts";
import { componentsOf, FORMATS, noisyFrame, paintedFrame } from "./reference.js";

const POOR = {
  name: "poor",
  usages: ["readPlanes", "writePlanes"],
  widthMultiple: 4,
  formats: { NV12: { maxWidth: 4096, heightMultiple: 2 }, Y210: { usages: [] } },
};

const refusal = (code, text = "") => expect.objectContaining({ code, message: expect.stringContaining(text) });
const interpreted = (declared) => compile(declared, { target: "interpreter" });

const pixels = await interpreted(pipeline(frame(), (src) => toImage(f32, [src.width, src.height, 4], src)));
const chroma = await interpreted(pipeline(frame(), (src) => toImage(f32, [src.uv.width, src.uv.height, 2], src.uv)));
const copy = await interpreted(pipeline(frame(), (src) => toFrame(src.format, [src.width, src.height], src)));
const written = await interpreted(
  pipeline({ src: frame("RGBA"), format: constant("NV12"), siting: constant("left") }, ({ src, format, siting }) =>
    toFrame(format, [src.width, src.height], { rgb: src.rgb, colorSpace: { siting, fullRange: true } }),
  ),
);
/** One row of taps, from two pixels left of the frame. */
const outside = await interpreted(
  pipeline({ src: frame(), edge: constant("border"), view: constant("") }, ({ src, edge, view }) => {
    const source = view ? src[view] : src;
    const read = sampler(source, { edge, filter: "nearest" });
    return toImage(f32, [2, 1, source.channels], (x, y) => read(x - 1.5, y + 0.5));
  }),
);

const LEVELS = { y: 10, u: 20, v: 30, r: 10, g: 20, b: 30, a: 40 };
const flat = (format, width = 4, height = 2) =>
  paintedFrame(format, width, height, (name) => LEVELS[name] / (2 ** FRAME_FORMATS[format].bitDepth - 1));

describe.each([
  ["native", "native"],
  ["wasm", "wasm"],
  ["a device with plane access only, no host access and widths in fours", POOR],
])("%s", (_, target) => {
  const isPoor = target === POOR;
  const held = (source) => HostFrame.from(source, { target });
  const formats = supportedFormats(target);

  /** Where the host may not reach a frame, the same action is refused for that reason. */
  const onHost = (action) => (isPoor ? expect(action).toThrow(refusal("unsupported-usage", "host")) : action());

  test("components are always (y, u, v, a), opaque if there is no alpha, and chroma is (u, v)", () => {
    for (const format of formats) {
      const { components, bitDepth } = FRAME_FORMATS[format];
      const alpha = components.a ? 40 : 2 ** bitDepth - 1;
      const expected = format === "GRAY" ? [10, 128, 128, 255] : [10, 20, 30, alpha];
      expect([...pixels.sync(held(flat(format))).data.slice(0, 4)], format).toEqual(expected);
    }
    expect([...chroma.sync(held(flat("NV21"))).data]).toEqual([20, 30, 20, 30]);
    onHost(() => expect([...held(flat("NV21")).plane("uv").read().data]).toEqual([20, 30, 20, 30]));
  });

  test("a swizzle costs nothing: each format has a program of its own, with no branch", () => {
    const operations = (format) =>
      nodesIn(pipeline(frame(format), (src) => toImage(f32, [4, 4], src.v))).map(({ op }) => op);
    expect(formats).toEqual(expect.arrayContaining(["NV12", "NV21"]));
    expect(operations("NV21").sort()).toEqual(operations("NV12").sort());
    expect(operations("NV21").filter((op) => op === "select" || op === "mux")).toEqual([]);
  });

  test("no vendor's enums are shared: formats are named by byte order, and programs load from planes", () => {
    expect(() => requirements(target, "AYUV")).toThrow(refusal("wrong-format"));
    const { signature } = tracePipeline(pipeline(frame("NV12"), (src) => toImage(f32, [1, 1, 3], src.rgb)));
    expect(signature.inputBufferCount).toBe(2);
  });

  test("the border is black in the frame's range, transparent with alpha, or any colour", () => {
    const border = (format, more = {}, colorSpace = {}) => {
      const { data, channels } = outside.sync({ src: held({ ...flat(format), colorSpace }), ...more });
      return [...data.slice(0, channels)].map((value) => Math.round(1000 * value) / 1000);
    };
    expect(border("NV12")).toEqual([16, 128, 128, 255]);
    expect(border("I420A")).toEqual([16, 128, 128, 0]);
    expect(border("P010", {}, { fullRange: true })).toEqual([0, 512, 512, 1023]);
    expect(border("NV12", { view: "u" })).toEqual([128]);
    expect(border("NV12", { view: "rgba" })).toEqual([0, 0, 0, 1]);
    expect(border("YUYV", { edge: [1, 2, 3, 4] })).toEqual([1, 2, 3, 4]);
    expect(border("YUYV", { view: "rgb", edge: [1, 0.5, 0] })).toEqual([1, 0.5, 0]);
  });

  test("all five edge modes work on every format", () => {
    const columns = { clamp: [0, 0], repeat: [2, 3], symmetric: [1, 0], mirror: [2, 1] };
    for (const format of formats) {
      const src = held(noisyFrame(format, 4, 2));
      const { data } = pixels.sync(src);
      for (const [edge, expected] of Object.entries(columns)) {
        expect([...outside.sync({ src, edge }).data]).toEqual(
          expected.flatMap((x) => [...data.slice(4 * x, 4 * x + 4)]),
        );
      }
      expect([...outside.sync({ src, edge: 7 }).data]).toEqual(new Array(8).fill(7));
    }
  });

  test("creation and access are separate, and whole-frame reads become plane reads", () => {
    expect(supportedFormats(target, "read").includes("NV12")).toBe(!isPoor);
    expect(supportedFormats(target, "readPlanes")).toContain("NV12");
    const black = HostFrame.create("NV12", 4, 2, { target });
    expect(black.plane("u")).toMatchObject({ width: 2, height: 1 });
    expect([...pixels.sync(black).data.slice(0, 4)]).toEqual([16, 128, 128, 255]);
  });

  test("requirements gives each format's limits and sizes without allocating", () => {
    expect(requirements(target, "NV12").maxWidth).toBe(isPoor ? 4096 : 2 ** 23);
    expect(requirements(target, "P010")).toMatchObject({ maxWidth: 2 ** 23, baseAlignment: 2, strideAlignment: 2 });
    expect(requirements(target, "P010").byteLength(32768, 32768)).toBe(3 * 2 ** 30);
    const tooWide = requirements(target, "NV12").maxWidth + 4;
    expect(() => HostFrame.create("NV12", tooWide, 2, { target })).toThrow(refusal("bad-size"));
  });

  test("size multiples are 1 on calotype's own targets, and an error names any other", () => {
    expect(requirements(target, "I420")).toMatchObject({ widthMultiple: isPoor ? 4 : 1, heightMultiple: 1 });
    if (isPoor) expect(() => held(flat("I420", 6, 2))).toThrow(refusal("bad-size", "a multiple of 4"));
    else expect(held(flat("I420", 37, 23)).data.length).toBe(1307);
  });

  test("host access is a capability: copies always work, and mapping needs shared memory", () => {
    const hostMap = target === "native";
    expect(requirements(target, "NV12")).toMatchObject({ hostRead: !isPoor, hostWrite: !isPoor, hostMap });
    const src = noisyFrame("NV12", 4, 2);
    expect(copy.sync(held(src)).data).toEqual(src.data);
    const host = held(src);
    if (!hostMap) return expect(() => host.plane("v").map()).toThrow(refusal("unsupported-usage", "hostMap"));
    const { data, step } = host.plane("v").map();
    data[0][step] = 77;
    expect(host.plane("v").read().data[1]).toBe(77);
  });

  test("one call moves all planes, takes a layout and says which it used", () => {
    const src = noisyFrame("I420", 4, 2);
    const layout = [20, 0, 10].map((offset) => ({ offset, stride: 5 }));
    onHost(() => {
      expect(held(src).read()).toMatchObject({
        data: src.data,
        layout: [{ offset: 0, stride: 4 }, { offset: 8 }, { offset: 10 }],
      });
      const spread = held(src).read({}, layout);
      expect(spread.layout).toEqual(layout);
      expect(spread.data.slice(25, 29)).toEqual(src.data.slice(4, 8));
      const other = HostFrame.create("I420", 4, 2, { target });
      other.write(spread);
      expect(other.data).toEqual(src.data);
    });
  });

  test("a frame's sizes count luma, and a plane view's count its own samples", () => {
    const src = noisyFrame("YUYV", 8, 3);
    const { y, v } = componentsOf(src).components;
    expect([held(src), held(src).plane("v")]).toMatchObject([
      { width: 8, height: 3 },
      { width: 4, height: 3 },
    ]);
    onHost(() => {
      const [y0, , , v0] = held(src).read({ x: 2, y: 1, width: 2, height: 1 }).data;
      expect([y0, v0]).toEqual([y.at(2, 1), v.at(1, 1)]);
      expect([...held(src).plane("v").read({ x: 3, y: 2 }).data]).toEqual([v.at(3, 2)]);
    });
  });

  test("origins are aligned, reads round chroma up, and writes end on a block or at the edge", () => {
    const host = HostFrame.create("I420", 8, 5, { target });
    expect(() => host.read({ x: 1 })).toThrow(refusal("bad-region", "multiples of (2, 2)"));
    expect(() => host.read({ x: 6, width: 3 })).toThrow(refusal("bad-region", "inside 8×5"));
    expect(() => host.fill([1, 2, 3], { width: 3 })).toThrow(refusal("bad-region", "multiple of 2×2"));
    expect(() => host.write(flat("I420", 2, 1), { y: 2 })).toThrow(refusal("bad-region"));
    onHost(() => {
      host.write(flat("I420", 2, 1), { x: 2, y: 4 });
      host.fill([1, 2, 3], { x: 4, y: 4 });
      expect([...host.read({ y: 4, width: 5 }).data]).toEqual([16, 16, 10, 10, 1, 128, 20, 2, 128, 30, 3]);
      expect([...host.read({ x: 4, y: 2, width: 1, height: 2 }).data]).toEqual([16, 16, 128, 128]);
    });
  });

  test("from copies, and wrap shares or fails", () => {
    const src = flat("P010");
    const copied = held(src);
    const wrap = (source) => HostFrame.wrap(source, { target });
    if (target !== "native") expect(() => wrap(src)).toThrow(refusal("unsupported-usage", "wrap"));
    else {
      const unaligned = new Uint8Array(src.data.length + 1).subarray(1);
      expect(() => wrap({ ...src, data: unaligned })).toThrow(refusal("misaligned"));
      wrap({ ...src, visibleRect: { x: 2 } })
        .plane("y")
        .fill(1023);
      expect([...new Uint16Array(src.data.buffer, 0, 4)]).toEqual([640, 640, 0xffc0, 0xffc0]);
    }
    src.data.fill(0);
    expect(pixels.sync(copied).data[12]).toBe(10);
  });

  test("a frame is one buffer and a layout, or one buffer for each plane", () => {
    const src = noisyFrame("NV12", 4, 2);
    const planes = [src.data.slice(0, 8), src.data.slice(8)];
    const joined = {
      data: Uint8Array.of(...planes[1], 0, ...planes[0]),
      layout: [5, 0].map((offset) => ({ offset, stride: 4 })),
    };
    for (const form of [{ data: planes }, joined]) {
      expect(held({ ...src, ...form }).data).toEqual(src.data);
      expect(copy.sync({ ...src, ...form }).data).toEqual(src.data);
    }
    expect(() => held({ ...src, data: [planes[0], planes[0]] })).toThrow(refusal("wrong-length", "data[1]"));
    expect(() => held({ ...src, layout: [0, 6].map((offset) => ({ offset, stride: 4 })) })).toThrow(
      refusal("bad-stride", "overlap"),
    );
  });

  test("the formats that are listed are the ones that can be created", () => {
    expect(formats.length).toBe(FORMATS.length - Number(isPoor));
    for (const format of FORMATS) {
      const create = () => HostFrame.create(format, 4, 2, { target });
      if (formats.includes(format)) expect(create().data.length).toBe(requirements(target, format).byteLength(4, 2));
      else expect(create).toThrow(refusal("unsupported-usage"));
    }
  });

  test("a whole-frame write is one store for each plane, and may not alias an input", () => {
    expect(requirements(target, "I420A")).toMatchObject({ write: !isPoor, writePlanes: true });
    const { graph } = tracePipeline(pipeline({}, () => toFrame("I420A", [4, 2], { rgb: () => [1, 0, 0] })));
    expect(graph.outputs.length).toBe(4);
    const [src, into] = [held(flat("I420A")), HostFrame.create("I420A", 4, 2, { target })];
    expect(copy.sync(src, { into }).data).toEqual(src.data);
    expect(() => copy.sync(src, { into: src })).toThrow(refusal("into-overlaps-input"));
  });

  test("written chroma is the block's mean or [1 2 1] / 4, clamped at the edges and rounded once", () => {
    // Full blue has a U of 127.5 above neutral.
    const blue = [0, 255, 0, 0, 0, 0, 0, 255];
    const src = held(paintedFrame("RGBA", 4, 2, (name, x, y) => (name === "b" ? blue[4 * y + x] / 255 : 0)));
    const uOf = (format, siting) => {
      const { u } = componentsOf(written.sync({ src, format, siting })).components;
      return [u.at(0, 0) - 128, u.at(1, 0) - 128];
    };
    expect(uOf("NV12", "center")).toEqual([32, 32]);
    expect(uOf("NV12", "left")).toEqual([16, 32]);
    expect(uOf("NV12", "topleft")).toEqual([24, 32]);
    expect(uOf("UYVY", "center")).toEqual([64, 0]);
  });

  test("planes have blocks and formats have depths, and there is no element size", () => {
    expect(FRAME_FORMATS.P010).toMatchObject({
      bitDepth: 10,
      bitShift: 6,
      bitsPerPixel: 24,
      planes: [
        { blockWidth: 1, blockHeight: 1, bytesPerBlock: 2 },
        { blockWidth: 2, blockHeight: 2, bytesPerBlock: 4 },
      ],
    });
    for (const format of formats) {
      expect(requirements(target, format).byteLength(4, 2), format).toBe(FRAME_FORMATS[format].bitsPerPixel);
    }
  });

  test("a packed format has three components, and its size comes from its blocks", () => {
    expect(Object.keys(FRAME_FORMATS.YUYV.components).sort()).toEqual(["u", "v", "y"]);
    expect(FRAME_FORMATS.YUYV.planes).toMatchObject([{ blockWidth: 2, blockHeight: 1, bytesPerBlock: 4 }]);
    expect(requirements(target, "YUYV").byteLength(8, 3)).toBe(48);
  });

  test("packed 4:2:0 is not offered", () => {
    const packed = formats.filter((format) => FRAME_FORMATS[format].planes.length === 1);
    expect(new Set(packed.map((format) => FRAME_FORMATS[format].chroma[1]))).toEqual(new Set([1]));
    expect(() => HostFrame.create("YU08", 4, 2, { target })).toThrow(refusal("wrong-format"));
  });
});

test("a target's alignments pad a frame's rows and planes", () => {
  const target = { name: "aligned", usages: ["hostRead", "wrap"], baseAlignment: 256, strideAlignment: 64 };
  const src = noisyFrame("NV12", 5, 3);
  const host = HostFrame.from(src, { target });
  expect(host.layout).toEqual([0, 256].map((offset) => ({ offset, stride: 64 })));
  expect(host.read().data).toEqual(src.data);
  expect(HostFrame.wrap(host, { target }).data).toBe(host.data);
  expect(() => HostFrame.wrap(src, { target })).toThrow(refusal("misaligned", "64"));
});

test("a plane view writes codes, and refuses one that does not fit", () => {
  const host = HostFrame.create("P010", 3, 1);
  host.plane("uv").write({ data: Uint16Array.of(1, 1023), width: 1, height: 1 }, { x: 1 });
  expect([...new Uint16Array(host.data.buffer)]).toEqual([64, 64, 64, 512, 512, 1, 1023].map((code) => code << 6));
  expect(() => host.plane("y").write({ data: Uint16Array.of(1024), width: 1, height: 1 })).toThrow(refusal("bad-code"));
  expect(() => host.fill([0.5, 0, 0])).toThrow(refusal("bad-code"));
  const gray = { format: "GRAY", width: 2, height: 1, data: new Uint8Array(2) };
  HostFrame.wrap(gray).fill([7]);
  expect([...gray.data]).toEqual([7, 7]);
  expect(() => host.plane("a")).toThrow(refusal("missing-plane"));
});
