"use calotype";
import { compile, f32, func, image, pipeline, toImage, u8 } from "calotype";
import { expect, test } from "vitest";

const [width, height] = [37, 2];
const data = Uint8Array.from({ length: width * height }, (_, index) => (index * index * 7) % 251);
const hold = (value, most) => Math.min(Math.max(value, 0), most);
const plain = (x, y) => data[hold(y, height - 1) * width + hold(x, width - 1)];

/** `define(src, stage)` gives whole numbers. It serves as a pipeline, and as plain JavaScript with memoized stages. */
async function expectPlainResult(define) {
  const run = await compile(
    pipeline({ src: image(u8, 1) }, ({ src }) => toImage(f32, [src.width, src.height], define(src, func))),
    { target: "wasm", threads: 1 },
  );
  const expected = define(plain, memoized);
  const all = Float32Array.from(data, (_, index) => expected(index % width, Math.floor(index / width)));
  expect(run.sync({ src: { data, width, height } }).data).toEqual(all);
}

function memoized(define) {
  const known = new Map();
  return (x, y) => {
    const key = 10_000 * y + x;
    if (!known.has(key)) known.set(key, define(x, y));
    return known.get(key);
  };
}

const LONG = 60_000;
const indices = (length) => Array.from({ length }, (_, index) => index);

test(
  "thousands of unrolled terms",
  () =>
    expectPlainResult(
      (src) => (x, y) => indices(2000).reduce((total, i) => total + src(x + (i % 9), y) * ((i * 7919) % 2003), 0),
    ),
  LONG,
);

test(
  "a wide window in nested loops",
  () =>
    expectPlainResult((src) => (x, y) => {
      let total = 0;
      for (let j = -15; j <= 15; j++) for (let i = -15; i <= 15; i++) total += src(x + i, y + j) * ((i * j + i) % 5);
      return total;
    }),
  LONG,
);

test(
  "a pointwise chain 10,000 operations deep",
  () => expectPlainResult((src) => (x, y) => indices(2500).reduce((v, i) => ((v * 3 + i) ^ v) & 255, src(x, y))),
  LONG,
);

test(
  "a chain of 300 stages",
  () =>
    expectPlainResult((src, stage) =>
      indices(300).reduce((last, i) => stage((x, y) => (last(x, y) + (i % 25 ? i : last(x + 1, y))) & 255), src),
    ),
  LONG,
);

test("a stage that reads itself through many others is still refused", async () => {
  const ring = pipeline({}, () => {
    const stages = indices(100).map((i) => func((x) => stages[(i + 1) % 100](x) + 1));
    return toImage(u8, [1, 1], (x) => stages[0](x));
  });
  await expect(compile(ring)).rejects.toMatchObject({ code: "recursive-stage" });
});

test(
  "stages deep in a chain may catch errors, branch and define stages of their own",
  () =>
    expectPlainResult((src, stage) =>
      indices(70).reduce(
        (last, i) =>
          stage((x, y) => {
            const inner = stage((u, v) => (u > i ? last(u, v) ^ i : i));
            try {
              return inner(x, y);
            } catch {
              return -1;
            }
          }),
        src,
      ),
    ),
  LONG,
);
