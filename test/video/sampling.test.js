"use calotype";
import {
  array,
  compile,
  constant,
  convertPrimaries,
  f32,
  frame,
  fromLinear,
  func,
  image,
  pipeline,
  sample,
  sampler,
  toArray,
  toImage,
  toLinear,
  u8,
} from "calotype";
import { describe, expect, test, vi } from "vitest";
import { TARGETS } from "../conformance/targets.ts";
import { refusalOf, row, valuesOf } from "../language/support.ts";
import { GPU_TARGETS } from "../support/gpu.ts";
import { bilinear, clamp, codesOf, componentsOf, noisyFrame, rgbOfCodes } from "./reference.js";
import { largestDifference } from "./vectors.ts";

vi.setConfig({ testTimeout: 120_000 });

const repeat = (i, n) => ((i % n) + n) % n;
const EDGES = {
  clamp: (i, n) => clamp(i, 0, n - 1),
  repeat,
  symmetric: (i, n) => Math.min(repeat(i, 2 * n), repeat(-1 - i, 2 * n)),
  mirror: (i, n) => Math.min(repeat(i, 2 * n - 2), repeat(-i, 2 * n - 2)),
  border: (i, n) => (i >= 0 && i < n ? i : undefined),
};

/** The meaning of a sampler on one channel. */
function sampled({ width, height, at }, black, { edge, filter, normalized }, point) {
  const [x, y] = normalized ? [point[0] * width, point[1] * height] : point;
  const tap = (i, j) => {
    const held = [EDGES[edge](i, width), EDGES[edge](j, height)];
    return held.includes(undefined) ? black : at(...held);
  };
  return filter === "nearest" ? tap(Math.floor(x), Math.floor(y)) : bilinear(tap, x - 0.5, y - 0.5);
}

const atPoints = pipeline(
  { src: frame(["NV12", "YUYV"]), points: array(f32, ["n", 2]), options: constant({}) },
  ({ src, points, options }) => {
    const [rgb, v] = [sampler(src.chroma("linear").rgb, options), sampler(src.v, options)];
    return toImage(f32, [points.shape[0], 1, 4], (i) => [
      ...rgb(points(i, 0), points(i, 1)),
      v(points(i, 0), points(i, 1)) / 255,
    ]);
  },
);

describe.each(["interpreter", ...TARGETS, ...GPU_TARGETS])("on %s", (target) => {
  test.each(
    Object.keys(EDGES).map((edge, index) => ({
      edge,
      filter: index === 2 ? "nearest" : "linear",
      normalized: index % 2 === 1,
    })),
  )("a frame is filtered and then converted, and a plane in its own extent: %j", async (options) => {
    const src = noisyFrame(options.normalized ? "NV12" : "YUYV", 7, 5);
    const scale = options.normalized ? 1 / 6.1 : 1;
    const points = Array.from({ length: 41 }, (_, i) =>
      [((i * 7.31) % 26) - 9.1, ((i * 3.77) % 19) - 7.1].map((each) => Math.fround(each * scale)),
    );
    const codesAt = codesOf(src, "linear");
    const expected = points.flatMap((point) => {
      const codes = [16, 128, 128].map((black, c) =>
        sampled({ ...src, at: (x, y) => codesAt(x, y)[c] }, black, options, point),
      );
      return [...rgbOfCodes(codes, 8), sampled(componentsOf(src).components.v, 128, options, point) / 255];
    });
    const run = await compile(atPoints, { target });
    const { data } = await run({ src, options, points: { data: Float32Array.from(points.flat()), shape: [41, 2] } });
    expect(largestDifference(data, expected)).toBeLessThan(1e-5);
  });

  test("coordinates that are not finite read inside the image", async () => {
    const nearest = pipeline({ src: image(u8), at: image(f32) }, ({ src, at }) =>
      toImage(u8, [at.width, 1, 2], (x) =>
        ["clamp", "repeat"].map((edge) => sampler(src, { edge, filter: "nearest" })(at(x, 0), at(x, 0))),
      ),
    );
    const run = await compile(nearest, { target });
    const { data } = await run({ src: row("u8", [7, 9]), at: row("f32", [Number.NaN, Infinity, -Infinity, 1e30]) });
    expect([...data]).toEqual([7, 7, 9, 7, 7, 7, 9, 7]);
  });

  test("the curves and primaries give per pixel what they give on plain numbers", async () => {
    const all = (v) => [
      ...["srgb", "bt709", "pq", "hlg"].flatMap((name) => [toLinear(v, name), fromLinear(v, name)]),
      ...convertPrimaries([v, 0.5, 1 - v], "bt2020", "bt709"),
    ];
    const signals = [0, 0.002, 0.01, 0.05, 0.3, 0.5, 0.9, 1].map(Math.fround);
    const run = await compile(
      pipeline(image(f32), (src) => toImage(f32, [src.width, 1, 11], (x) => all(src(x, 0)))),
      { target },
    );
    expect(
      largestDifference(
        (await run(row("f32", signals))).data,
        signals.flatMap((v) => all(v)),
      ),
    ).toBeLessThan(2e-4);
  });
});

test("doubling a row at pixel centres, as an image and as a stage", () => {
  const doubled = (wrap) =>
    pipeline(image(u8), (src) => toArray(f32, [4], (x) => sample(wrap(src), (x + 0.5) / 2, 0.5)));
  expect(
    valuesOf(
      doubled((src) => src),
      row("u8", [0, 8]),
    ),
  ).toEqual([0, 2, 6, 8]);
  expect(
    valuesOf(
      doubled((src) => func((x, y) => src(x, y))),
      row("u8", [0, 8]),
    ),
  ).toEqual([0, 2, 6, 8]);
  expect(
    valuesOf(
      doubled((src) => src.edge(16)),
      row("u8", [0, 8]),
    ),
  ).toEqual([4, 2, 6, 10]);
});

test.each([{ filter: "cubic" }, { edge: "wrap" }, { edge: [1, 2] }, { normalised: true }, "nearest"])(
  "a sampler refuses %j",
  (options) => {
    const declared = pipeline(image(u8), (src) => toImage(u8, [1, 1], sampler(src, options)));
    expect(refusalOf(() => valuesOf(declared)).code).toBe("bad-definition");
  },
);

test("a stage has no edges to sample at", () => {
  const declared = pipeline({}, () =>
    toImage(
      u8,
      [1, 1],
      sampler(
        func((x) => x),
        { normalized: true },
      ),
    ),
  );
  expect(refusalOf(() => valuesOf(declared)).message).toContain("no size");
});

describe("light", () => {
  test.each([
    ["srgb", 0.5, 0.214041],
    ["iec61966-2-1", 0.04, 0.003096],
    ["bt709", 0.045, 0.01],
    ["bt709", 1, 1],
    ["pq", 0.508078, 0.01],
    ["pq", 0.751827, 0.1],
    ["hlg", 0.5, 1 / 12],
    ["hlg", 0.75, 0.264963],
    ["linear", 0.3, 0.3],
  ])("in %s, the signal %f is the light %f", (name, signal, light) => {
    expect(toLinear(signal, name)).toBeCloseTo(light, 5);
    expect(fromLinear([light], name)[0]).toBeCloseTo(signal, 4);
  });

  test("BT.709's primaries in BT.2020 are those of BT.2087", () => {
    const columns = [
      [1, 0, 0],
      [0, 1, 0],
      [0, 0, 1],
    ].flatMap((rgb) => convertPrimaries(rgb, "bt709", "bt2020"));
    const published = [0.6274, 0.0691, 0.0164, 0.3293, 0.9195, 0.088, 0.0433, 0.0114, 0.8956];
    expect(largestDifference(columns, published)).toBeLessThan(5e-5);
    expect(convertPrimaries([0.1, 0.2, 0.3], "srgb", undefined)).toEqual([0.1, 0.2, 0.3]);
  });

  test("an unknown name is refused", () => {
    expect(refusalOf(() => toLinear(1, "constructor")).code).toBe("bad-definition");
    expect(refusalOf(() => convertPrimaries([1, 1, 1], "aces", "bt709")).code).toBe("bad-definition");
  });
});
