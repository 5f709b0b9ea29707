"use calotype";
import { expect, test } from "vitest";
import {
  array,
  f32,
  frame,
  func,
  image,
  minimum,
  pipeline,
  range,
  scalar,
  scan,
  scatter,
  sum,
  toArray,
  toImage,
  u8,
} from "../../src/language/index.ts";
import { refusalOf, row, run, valuesOf } from "./support.ts";
import * as plain from "./untransformed.ts";

const args = { src: row("u8", [0, 7, 200]) };
const withBody = (body) => pipeline({ src: image(u8) }, ({ src }) => toImage(u8, [src.width, 1], body(src)));
const perPixel = (formula) => withBody((src) => (x, y) => formula(src(x, y), src));

let moduleLevel = 0;
const moduleList = [0];
const factorial = (n) => (n <= 1 ? 1 : n * factorial(n - 1));

const REFUSED = {
  "untransformed-callback": [
    withBody(() => plain.isDark),
    withBody(() => func(plain.isDark)),
    perPixel(() => sum(range(2), plain.isDark)),
  ],
  "untransformed-function": [
    perPixel((v) => plain.isDark(v)),
    perPixel((v) => plain.firstOf({ list: [v] })),
    perPixel((v) => [v].map(plain.isDark)[0]),
    perPixel((v) => [v, 1].filter((each) => each).length),
    perPixel((v) => [1, 2].includes(v)),
    perPixel((v) => [v, 1].sort()[0]),
    perPixel((v) => new Map().get(v)),
    perPixel((v) => new Set([v].values()).size),
    perPixel((v) => v.toFixed(1).length),
    perPixel((v) => {
      try {
        return plain.isDark(v);
      } catch {
        return 0;
      }
    }),
  ],
  "per-pixel-value-returned": [
    perPixel((v) => plain.callWithOrigin(() => v)),
    perPixel((_, src) => plain.callWithOrigin(src)),
    perPixel((_, src) => plain.isNarrow(src)),
    perPixel((v) => [1, 2].find((each) => each > v)),
  ],
  "per-pixel-value-stored": [
    perPixel((v) => plain.emptyList().with(0, 1)[0] + Object.assign(new Float32Array(1), [v])[0]),
    perPixel((v) => {
      const list = [0];
      plain.keep(list);
      list[0] = v;
      return 0;
    }),
    withBody((src) => {
      plain.emptyList()[0] = src.width;
      return src;
    }),
    withBody((src) => {
      moduleLevel = src.width;
      return src;
    }),
  ],
  "outer-assignment": [
    perPixel(() => moduleLevel++),
    perPixel(() => moduleList.push(1)),
    perPixel(() => {
      let count = 0;
      return sum(range(3), () => count++);
    }),
  ],
  "reassigned-after-read": [
    withBody((src) => {
      let gain = 1;
      const scaled = func((x, y) => src(x, y) * gain);
      gain = 2;
      return scaled;
    }),
    withBody((src) => {
      const look = { gain: 1 };
      const scaled = func((x, y) => src(x, y) * look.gain);
      scaled(0, 0);
      look.gain = 2;
      return scaled;
    }),
  ],
  "write-to-chosen-array": [
    perPixel((v) => {
      const chosen = v > 3 ? [1] : [2];
      chosen[0] = 5;
      return 0;
    }),
    perPixel((v) => {
      const original = [1];
      const chosen = v > 3 ? original : [2];
      original[0] = 5;
      return chosen[0];
    }),
  ],
  "identity-of-chosen-array": [perPixel((v) => (v > 3 ? moduleList : [2]) === moduleList)],
  "mutation-under-condition": [
    perPixel((v) => ((list) => v > 3 && list.push(1))([])),
    perPixel((v) => ((list) => v > 3 && plain.clear(list)[0])([1])),
    perPixel((v) => {
      const list = [];
      if (v > 3) list[0] = 1;
      return list.length;
    }),
  ],
  "throw-under-condition": [
    perPixel((v) => {
      if (v < 3) return 0;
      throw new Error("too bright");
    }),
    perPixel((v) => (v > 3 ? moduleList.missing.field : 0)),
  ],
  "recursion-under-condition": [perPixel(factorial)],
  "per-pixel-string": [perPixel((v) => `${v}`.length), perPixel((v) => (v > 3 ? "light" : "dark").length)],
  "per-pixel-value-escapes": [perPixel((v) => [1, 2].slice(v).length)],
  "per-pixel-suspension": [
    perPixel((v) => {
      function* bright() {
        if (v > 3) yield 1;
      }
      return [...bright()].length;
    }),
  ],
  "jump-through-try": [
    perPixel((v) => {
      try {
        if (v > 3) return 1;
      } finally {
        Math.abs(v);
      }
      return 0;
    }),
  ],
  "mismatched-branches": [
    perPixel((v) => [...(v > 3 ? [1] : [1, 2])].length),
    perPixel((v) => ({ ...(v > 3 ? { a: 1 } : null) }).a),
  ],
  "fractional-coordinate": [perPixel((v, src) => src(v / 2, 0)), perPixel((_, src) => src(0.5, 0))],
  "wrong-coordinate-count": [perPixel((v, src) => src(v))],
  "not-a-number": [perPixel((v) => [v] * 2)],
  "random-in-stage": [perPixel(() => Math.random())],
  "recursive-stage": [
    withBody(() => {
      const fill = func((x, y) => fill(x - 1, y));
      return fill;
    }),
  ],
  "endless-loop": [
    perPixel((v) => {
      for (let n = 0; ; ) n = Math.max(n, v) + 1;
    }),
  ],
  "bad-stage-value": [withBody(() => func(() => undefined))],
  "bad-output-value": [perPixel((v) => [v, v])],
  "bad-per-pixel-index": [perPixel((v) => ({ 0: 1 })[v])],
  "stage-captures-pixel": [perPixel((v) => scatter(range(2), (i) => ({ at: [i], add: v }))(0))],
  "unbounded-scan": [perPixel((v) => scan({ axis: 0, over: range(v), first: () => 0, next: (n) => n + 1 })(1))],
  "index-out-of-range": [perPixel((v) => [1, 2, 3, 4, 5, 6, 7, 8][v]), perPixel((_, src) => src(0, 0, 1))],
  "missing-value": [perPixel((v) => (v > 3 ? [1] : undefined)[0])],
  "too-deep": [perPixel(() => factorial(1e6))],
  "empty-range": [perPixel((v) => minimum(range(v), (i) => i))],
  "size-depends-on-data": [pipeline({ src: image(u8) }, ({ src }) => toArray(u8, [src(0, 0)], () => 0))],
};

for (const [code, pipelines] of Object.entries(REFUSED)) {
  test.each(pipelines)(`${code} %# is refused with a remedy, in this file`, (refused) => {
    const error = refusalOf(() => run(refused, args));
    expect(error).toMatchObject({ code, remedy: expect.stringMatching(/\w/), file: import.meta.filename });
  });
}

test.each([
  () => image("u8"),
  () => image(u8, 0),
  () => array(f32, [1.5]),
  () => frame("RGB"),
  () => scalar(u8, 256),
  () => scalar(f32, 5, { min: 0, max: 1 }),
  () => run(pipeline({ gain: 2 }, () => toArray(u8, [1], () => 0))),
])("the bad declaration %# is refused", (declare) => {
  expect(refusalOf(declare).code).toBe("bad-definition");
});

test("a body must be transformed, and must return an output", () => {
  expect(refusalOf(() => run(pipeline({}, plain.keep))).code).toBe("untransformed-callback");
  expect(refusalOf(() => run(pipeline({}, () => 1))).code).toBe("bad-output");
});

test("a refusal names its stage, and leaves the tracer fit for the next pipeline", () => {
  const refused = withBody((src) => {
    const shifted = func((x, y) => src(x + 0.5, y));
    return shifted;
  });
  expect(refusalOf(() => run(refused, args)).stage).toBe("shifted");
  const brighten = (f) => func((x, y) => f(x, y) + 1);
  expect(
    valuesOf(
      withBody((src) => plain.twice(brighten, src)),
      args,
    ),
  ).toEqual([2, 9, 202]);
});
