"use calotype";
import {
  array,
  compile,
  f32,
  frame,
  func,
  i32,
  image,
  minimum,
  pipeline,
  range,
  scalar,
  scatter,
  sum,
  toArray,
  toFrame,
  toImage,
  u8,
} from "calotype";
import { describe, expect, test } from "vitest";
import { ALL_TARGETS } from "./targets.ts";

const counting = (length, step = 1) => Uint8Array.from({ length }, (_, index) => index * step);
const sameSize = (src, type, define) => toImage(type, [src.width, src.height], define);

const convert = (from, to) => pipeline(frame(from), (video) => toFrame(to, [video.width, video.height], video));

const smooth = pipeline({ src: image(u8), lift: scalar(u8, 0) }, ({ src, lift }) => {
  const across = func((x, y) => src(x - 1, y) + src(x + 1, y));
  return {
    soft: sameSize(src, u8, (x, y) => (across(x, y - 1) + across(x, y + 1)) / 4 + lift),
    rows: [toArray(i32, [src.height], (y) => sum(range(src.width), (x) => src(x, y)))],
  };
});

describe.each(ALL_TARGETS)("on %s", { timeout: 60_000 }, (target) => {
  test("every width from 1 to 70 is added, through strides too", async () => {
    const add = pipeline([image(u8), image(u8)], ([a, b]) => sameSize(a, i32, (x, y) => a(x, y) + b(x, y)));
    const run = await compile(add, { target });
    for (let width = 1; width <= 70; width++) {
      const [a, b] = [counting(2 * width), counting(2 * width + 3, 7)];
      const { data } = await run([
        { data: a, width, height: 2 },
        { data: b, width, height: 2, stride: width + 3 },
      ]);
      expect(data).toEqual(Int32Array.from(a, (value, at) => value + b[at < width ? at : at + 3]));
    }
  });

  test("an array's strides may transpose it", async () => {
    const run = await compile(
      pipeline(array(u8, ["m", "n"]), (a) => toArray(u8, a.shape, a)),
      { target },
    );
    const { data, shape } = await run({ data: counting(6), shape: [3, 2], strides: [1, 3] });
    expect([[...data], shape]).toEqual([
      [0, 3, 1, 4, 2, 5],
      [3, 2],
    ]);
  });

  test("an odd-sized frame changes format and comes back whole", async () => {
    const [there, back] = await Promise.all(
      [convert("NV12", "I420"), convert("I420", "NV12")].map((each) => compile(each, { target })),
    );
    const planar = await there({ format: "NV12", width: 5, height: 3, data: counting(27) });
    expect([...planar.data.subarray(14)]).toEqual([14, 15, 17, 19, 21, 23, 25, 16, 18, 20, 22, 24, 26]);
    expect((await back(planar)).data).toEqual(counting(27));
  });

  test("a frame's padding is not seen", async () => {
    const run = await compile(convert("I420", "I420"), { target });
    const data = Uint8Array.from({ length: 48 }, (_, at) =>
      at < 32 ? (at % 16 < 12 ? at % 2 : 99) : at % 8 < 6 ? 2 : 99,
    );
    const layout = [
      { offset: 0, stride: 16 },
      { offset: 32, stride: 8 },
      { offset: 40, stride: 8 },
    ];
    const result = await run({ format: "I420", width: 12, height: 2, data, layout });
    expect(result.data.join("")).toBe("01".repeat(12) + "2".repeat(12));
  });

  test("the mean of 12 million values is right", async () => {
    const mean = pipeline(image(f32), (src) =>
      toArray(f32, [1], () => sum([range(src.width), range(src.height)], src) / (src.width * src.height)),
    );
    const run = await compile(mean, { target });
    const { data } = await run({ data: new Float32Array(12e6).fill(0.1), width: 4000, height: 3000 });
    expect(data[0]).toBeCloseTo(0.1, 6);
  });

  test("calls may overlap, long ones too", async () => {
    const run = await compile(smooth, { target });
    const sides = [1500, 3, 900, 1, 1501, 40];
    const results = await Promise.all(
      sides.map((side, lift) =>
        run({ src: { data: new Uint8Array(side * side).fill(7), width: side, height: side }, lift }),
      ),
    );
    for (const [lift, { soft, rows }] of results.entries()) {
      expect([soft.width, soft.data.indexOf(7 + lift), soft.data.lastIndexOf(7 + lift)]).toEqual([
        sides[lift],
        0,
        soft.data.length - 1,
      ]);
      expect(rows[0].data).toEqual(new Int32Array(sides[lift]).fill(7 * sides[lift]));
    }
  });

  test("into takes an earlier tree of results, and nothing else", async () => {
    const run = await compile(smooth, { target });
    const src = { data: counting(12), width: 4, height: 3 };
    const into = await run({ src });
    expect(await run({ src, lift: 9 }, { into })).toBe(into);
    expect(into).toEqual(await run({ src, lift: 9 }));
    const shared = { ...into, soft: { ...into.soft, data: new Uint8ClampedArray(into.rows[0].data.buffer) } };
    for (const wrong of [into.soft, { soft: into.soft }, { ...into, rows: [] }, shared]) {
      await expect(run({ src }, { into: wrong })).rejects.toMatchObject({ code: "wrong-into" });
    }
    await expect(run({ src: into.soft }, { into })).rejects.toMatchObject({ code: "into-overlaps-input" });
  });

  const vector = (define) =>
    pipeline({ n: scalar(i32), a: array(i32, [2]) }, (inputs) => toArray(i32, [2], define(inputs)));
  const doubled = (times) => {
    let value = 1;
    for (let count = 0; count < times; count++) value *= 2;
    return value;
  };
  const sized = (size) => pipeline({ n: scalar(i32), a: array(i32, [2]) }, ({ n }) => toArray(u8, size(n), () => 1));

  test.each([
    [
      "integer-overflow",
      0,
      vector(
        ({ a }) =>
          (i) =>
            a(i) ** 3,
      ),
    ],
    [
      "integer-overflow",
      70,
      vector(
        ({ n }) =>
          (i) =>
            doubled(n + i) % 7,
      ),
    ],
    [
      "empty-range",
      0,
      vector(
        ({ n, a }) =>
          () =>
            minimum(range(n), a),
      ),
    ],
    ["unbounded-scatter", 0, vector(({ a }) => scatter(range(2), (i) => ({ at: [a(i)], add: 1 })))],
    ["bad-size", 0, sized((n) => [n])],
    ["bad-size", 2 ** 22, sized((n) => [n * n * n + 1])],
    ["too-large", 2 ** 16, sized((n) => [n, n])],
    ["bad-output", 0, pipeline({}, () => ({}))],
    ["bad-output", 0, pipeline({}, () => [toArray(u8, [1], () => 1), 2])],
  ])("%s is refused where n is %i", async (code, n, refused) => {
    const attempt = async () =>
      (await compile(refused, { target }))({ n, a: { data: Int32Array.of(1, 2), shape: [2] } });
    await expect(attempt()).rejects.toMatchObject({ name: "CalotypeError", code });
  });
});
