"use calotype";
import { expect, test } from "vitest";
import { stagesOf } from "../../src/ir/stages.ts";
import {
  array,
  clamp,
  f32,
  f64,
  frame,
  func,
  i8,
  i16,
  i32,
  image,
  maximum,
  minimum,
  pipeline,
  range,
  scalar,
  scan,
  scatter,
  sum,
  toArray,
  toFrame,
  toImage,
  u8,
  u32,
  wrap,
} from "../../src/language/index.ts";
import { tracePipeline } from "../../src/language/trace-pipeline.ts";
import { nodesIn, refusalOf, row, run, valuesOf } from "./support.ts";

/** A pipeline on one row. `body` takes the row as a function of x, and gives the same. */
const onRow = (input, body, output = f64) =>
  pipeline({ src: image(input) }, ({ src }) =>
    toArray(
      output,
      [src.width],
      body((x) => src(x, 0), src),
    ),
  );
const mapRow = (input, values, body, output) =>
  valuesOf(onRow(input, body, output), { src: row(input.element, values) });

test("conversions round halves to even and saturate, as Uint8ClampedArray does", () => {
  const numerators = Array.from({ length: 61 }, (_, i) => (i - 20) * 21);
  for (const divisor of [2, 3, 6, -4, 0]) {
    const expected = [...Uint8ClampedArray.from(numerators, (n) => n / divisor)];
    expect(mapRow(i16, numerators, (at) => (x) => at(x) / divisor, u8)).toEqual(expected);
    expect(mapRow(f32, numerators, (at) => (x) => u8(at(x) / divisor))).toEqual(expected);
    const byScalar = pipeline({ src: image(i16), d: scalar(i8) }, ({ src, d }) =>
      toArray(u8, [src.width], (x) => src(x, 0) / d),
    );
    expect(valuesOf(byScalar, { src: row("i16", numerators), d: divisor })).toEqual(expected);
  }
});

test("wrap is modular, and a rounded division by zero gives 0", () => {
  const values = [-129.7, -1, 255.9, 300, Number.NaN];
  expect(mapRow(f32, values, (at) => (x) => wrap(i8, at(x)))).toEqual([...Int8Array.from(values)]);
  expect(values.map((value) => wrap(u8, value))).toEqual([...Uint8Array.from(values)]);
  expect(mapRow(u8, [0, 2], (at) => (x) => Math.floor(7 / at(x)) + Math.ceil(7 / at(x)) + (7 % at(x)))).toEqual([0, 8]);
});

test("reals are f64 until they meet a pixel", () => {
  const scaled = pipeline({ src: image(u8), k: scalar(f32) }, ({ src, k }) =>
    toImage(f64, [1, 1, 3], () => [k / 3, src(0, 0) * (k / 3), f64(src(0, 0)) * (k / 3)]),
  );
  expect(valuesOf(scaled, { src: row("u8", [1]), k: 0.1 })).toEqual([0.1 / 3, Math.fround(0.1 / 3), 0.1 / 3]);
});

test.each([
  ["clamp", [1, 1, 1, 2, 3, 3, 3]],
  ["repeat", [2, 3, 1, 2, 3, 1, 2]],
  ["mirror", [3, 2, 1, 2, 3, 2, 1]],
  ["symmetric", [2, 1, 1, 2, 3, 3, 2]],
  [-0.5, [-0.5, -0.5, 1, 2, 3, -0.5, -0.5]],
])("the edge rule %s", (rule, expected) => {
  const padded = pipeline({ src: image(u8) }, ({ src }) => toArray(f32, [7], (x) => src.edge(rule)(x - 2, 0)));
  expect(valuesOf(padded, { src: row("u8", [1, 2, 3]) })).toEqual(expected);
});

test("a rounded real saturates as a coordinate, and its neighbour shares the conversion", () => {
  const body = (at) => (x) => func((i) => i)(Math.floor(at(x)));
  expect(mapRow(f32, [-1.5, 1e20, Number.NaN], body)).toEqual([-2, 2 ** 30, 0]);
  const neighbours = onRow(f32, (at) => (x) => at(Math.floor(at(x))) + at(Math.floor(at(x)) + 1));
  expect(nodesIn(neighbours).filter(({ op }) => op === "toInt")).toHaveLength(1);
});

test("a stage read beyond 32 bits still means its definition", () => {
  expect(mapRow(u32, [2 ** 32 - 8], (at) => (x) => func((n) => n >> 1)(at(x)))).toEqual([-4]);
});

test("a stage may use the pixel of the stage that defines it", () => {
  expect(
    mapRow(
      u8,
      [3, 5],
      (at) => (x) =>
        sum(
          range(3),
          func((k) => k * at(x)),
        ),
    ),
  ).toEqual([9, 15]);
});

test("a stage is traced once for each rank, and is named after its variable", () => {
  const shift = (f) => func((x, y, ...rest) => f(x + 1, y, ...rest));
  const both = pipeline({ src: image(u8, 2) }, ({ src }) => {
    const moved = shift(src);
    return toImage(u8, [1, 1, 2], (x, y, c) => moved(x, y, c) + moved(x, y)[1 - c] + moved(x, y + 1, c));
  });
  expect(
    stagesOf(tracePipeline(both).graph)
      .map(({ name }) => name)
      .sort(),
  ).toEqual(["moved", "moved_2", "output"]);
  expect(valuesOf(both, { src: { data: Uint8Array.of(0, 0, 1, 10), width: 2, height: 1 } })).toEqual([12, 21]);
});

test("reductions take run-time ranges and arrays, and a whole-image one is a stage of its own", () => {
  expect(mapRow(u8, [0, 3], (at) => (x) => sum(range(at(x)), (i) => [i, 0.5])[1])).toEqual([0, 1.5]);
  const stretch = (at, src) => {
    const [low, high] = [minimum(range(src.width), at), maximum(range(src.width), at)];
    return (x) => (255 * (at(x) - low)) / (high - low);
  };
  expect(mapRow(u8, [10, 20, 30], stretch, u8)).toEqual([0, 128, 255]);
  expect(stagesOf(tracePipeline(onRow(u8, stretch)).graph).map(({ variables }) => variables.length)).toEqual([0, 0, 1]);
});

test("outside a pipeline, func and reductions work on plain numbers", () => {
  expect(
    sum(
      [range(3), range(1, 3)],
      func((i, j) => [i * j, 1]),
    ),
  ).toEqual([9, 6]);
});

test("a scan widens its state, carries booleans, runs backwards and clamps", () => {
  const backwards = (at) => {
    const next = ([total, odd], x) => [total / 2 + at(x), !odd];
    const swept = scan({ axis: 0, over: range(1, 4), reverse: true, first: () => [0, false], next });
    return (x) => swept(x)[0] + (swept(x)[1] ? 100 : 0);
  };
  expect(mapRow(u8, [9, 2, 5, 9, 9], backwards)).toEqual([4.5, 4.5, 105, 0, 0]);
});

test("a scatter's bin and value may be conditional, and untouched bins are 0", () => {
  const counts = (at, src) =>
    scatter(range(src.width), (x) => (at(x) > 2 ? { at: [0], add: 10 } : { at: [at(x)], add: 1 }));
  expect(mapRow(u8, [1, 9, 1, 9], counts)).toEqual([20, 2, 0, 0]);
});

test("an array read is checked only where it happens", () => {
  const lookUp = (read) => pipeline({ list: array(i32, ["n"]) }, ({ list }) => toArray(i32, [3], (i) => read(list, i)));
  const args = { list: { data: Int32Array.of(4, 5), shape: [2] } };
  expect(
    valuesOf(
      lookUp((list, i) => (i < list.shape[0] ? list(i) : -1)),
      args,
    ),
  ).toEqual([4, 5, -1]);
  expect(
    valuesOf(
      lookUp((list, i) => list(clamp(i, 0, 1))),
      args,
    ),
  ).toEqual([4, 5, 5]);
  expect(
    refusalOf(() =>
      run(
        lookUp((list, i) => list(i)),
        args,
      ),
    ).code,
  ).toBe("index-out-of-range");
});

test("an odd-sized frame changes format whole", () => {
  const copy = (from, to) => pipeline({ src: frame(from) }, ({ src }) => toFrame(to, [src.width, src.height], src));
  const planar = Array.from({ length: 27 }, (_, i) => i);
  const paired = [...planar.slice(0, 15), 15, 21, 16, 22, 17, 23, 18, 24, 19, 25, 20, 26];
  const given = (format, data) => ({ src: { format, width: 5, height: 3, data: Uint8Array.from(data) } });
  expect(valuesOf(copy("I420", "NV12"), given("I420", planar))).toEqual(paired);
  expect(valuesOf(copy("NV12", "I420"), given("NV12", paired))).toEqual(planar);
});

test("a loop with a break keeps a plain counter, carries only what changes, and is not unrolled when long", () => {
  const searching = onRow(u8, (at) => (x) => {
    let [total, fixed] = [0, 2];
    for (let i = 0; i < 5000; i++) {
      if (total > 100 * at(x)) break;
      total += i * fixed;
      fixed = 2;
    }
    return total;
  });
  const nodes = nodesIn(searching);
  const { state, args } = nodes.find(({ op }) => op === "loop");
  expect([state.length, nodes.length < 40]).toEqual([3, true]);
  expect(args.some(({ op, args: [left, right] }) => op === "add" && state.includes(left) && right.value === 1)).toBe(
    true,
  );
  expect(valuesOf(searching, { src: row("u8", [0, 100]) })).toEqual([2, 10100]);
});

test("a scalar may choose between stages in the body, and a helper may carry a size", () => {
  const either = pipeline({ src: image(u8), invert: scalar(u8) }, ({ src, invert }) => {
    let result = src;
    if (invert)
      result = Object.assign(
        func((x, y) => 255 - src(x, y)),
        { width: src.width },
      );
    return toImage(u8, [result.width, 1], result);
  });
  expect([0, 1].map((invert) => valuesOf(either, { src: row("u8", [5]), invert }))).toEqual([[5], [250]]);
});
