"use calotype";
import {
  array,
  clamp,
  compile,
  f32,
  func,
  i32,
  image,
  maximum,
  minimum,
  mix,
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
  u16,
} from "calotype";
import { describe, expect, test } from "vitest";
import { explain } from "../../src/compiler/explain.ts";
import { WASM } from "../../src/emit/wasm/capabilities.ts";
import { tracePipeline } from "../../src/language/trace-pipeline.ts";
import { Random } from "../support/random.ts";

const gray = { src: image(u8) };
const rgb = { src: image(u8, 3) };
const matrix = { a: array(f32, ["h", "w"]) };
const sizeOf = (src) => [src.width, src.height];

/** Each pipeline should lead the compiler to do one thing, which `shows` and `lacks` find in its explanation. */
const CASES = {
  "a stencil's producer slides in a ring": {
    pipeline: pipeline(gray, ({ src }) => {
      const across = func((x, y) => src(x - 1, y) + src(x, y) + src(x + 1, y));
      const taps = [-9, -4, 0, 4, 9];
      return toImage(u16, sizeOf(src), (x, y) => taps.reduce((total, k) => total + across(x + k, y + k), 0));
    }),
    shows: [/across: compute at output\.y\.inner, store at/, /with y folded/, /across +i16 \[0, 765\]/],
  },
  "what depends on the column alone is tabulated": {
    pipeline: pipeline({ ...gray, k: scalar(f32, 0.1) }, ({ src, k }) =>
      toImage(f32, sizeOf(src), (x, y) => src(x, y) * Math.sin(k * x)),
    ),
    shows: [/output\.columns: compute at root/],
    tolerance: 1e-3,
  },
  "a resampler to a computed size stores its source": {
    pipeline: pipeline({ ...gray, k: scalar(f32, 0.7) }, ({ src, k }) => {
      const width = Math.ceil(src.width * k);
      const scale = src.width / width;
      const rows = func((x, y) => Math.sqrt(src(x, y) + src(x, y + 1)));
      const first = func((x) => Math.floor((x + 0.5) * scale - 2 * scale));
      return toImage(f32, [width, src.height], (x, y) =>
        sum(range(Math.ceil(4 * scale)), (i) => rows(first(x) + i, y)),
      );
    }),
    shows: [/rows: compute at/],
    tolerance: 1e-4,
  },
  "taps down a column are shared by the rows of a register tile": {
    pipeline: pipeline(gray, ({ src }) => {
      const across = func((x, y) => src(x - 1, y) + src(x, y) + src(x + 1, y));
      return toImage(u16, sizeOf(src), (x, y) => across(x, y - 1) + across(x, y) + across(x, y + 1));
    }),
    shows: [/across: inline/, /y\.inner \(\d jammed\)/],
  },
  "a window that a scalar sizes runs in blocks": {
    pipeline: pipeline({ ...gray, radius: scalar(i32, 5) }, ({ src, radius }) => {
      const reach = range(-radius, radius + 1);
      const peak = func((x, y) => maximum(reach, (i) => src(x + i, y)));
      return toImage(u8, sizeOf(src), (x, y) => sum(reach, (j) => peak(x, y + j)) / (2 * radius));
    }),
    shows: [/peak\.window: compute at/, /output\.window: compute at/],
  },
  "a stage on a grid of a scalar's pitch is stored": {
    pipeline: pipeline({ ...gray, pitch: scalar(i32, -3) }, ({ src, pitch }) => {
      const cell = func((i, j) => sum([range(5), range(5)], (a, b) => src(i * pitch + a, j * pitch + b)));
      return toImage(u16, sizeOf(src), (x, y) => cell(Math.floor(x / pitch), Math.floor(y / pitch)));
    }),
    shows: [/cell: compute at root/],
  },
  "a real stencil converts each pixel once": {
    pipeline: pipeline(gray, ({ src }) =>
      toImage(f32, sizeOf(src), (x, y) => sum([range(9), range(9)], (i, j) => src(x + i, y + j) / (1.5 + i + j * j))),
    ),
    shows: [/src\.real: compute at/],
    tolerance: 1e-3,
  },
  "a weight that two pixels give each other is computed once": {
    pipeline: pipeline(gray, ({ src }) =>
      toImage(f32, sizeOf(src), (x, y) =>
        sum(
          [range(-2, 3), range(-1, 2)],
          (i, j) => Math.exp(-Math.abs(src(x, y) - src(x + i, y + j)) / 99) * (i + 3 * j),
        ),
      ),
    ),
    shows: [/output\.weight: compute at/],
    tolerance: 1e-4,
  },
  "a weight that differs by direction is not": {
    pipeline: pipeline(gray, ({ src }) =>
      toImage(f32, sizeOf(src), (x, y) =>
        sum([range(-2, 3), range(-1, 2)], (i, j) => Math.exp((src(x, y) - src(x + i, y + j)) / 999)),
      ),
    ),
    shows: [/output: compute at root/],
    lacks: [/output\.weight/],
    tolerance: 1e-4,
  },
  "a frame's planes go down the image together": {
    pipeline: pipeline(rgb, ({ src }) =>
      toFrame("I420", sizeOf(src), {
        y: (x, y) => src(x, y, 1),
        u: (x, y) => src(2 * x, 2 * y + 1, 2),
        v: (x, y) => src(2 * x + 1, 2 * y, 0),
      }),
    ),
    shows: [/output\.y: compute at output\.u\./, /output\.v: compute at output\.u\./],
  },
  "a stage read once is inlined": {
    pipeline: pipeline(gray, ({ src }) => {
      const doubled = func((x, y) => 2 * src(x, y) + 1);
      return toImage(u16, sizeOf(src), (x, y) => doubled(x, y) * 3);
    }),
    shows: [/doubled: inline/],
  },
  "a stage read at an unbounded index is inlined": {
    pipeline: pipeline({ ...gray, scale: scalar(f32, 1e7) }, ({ src, scale }) => {
      const soft = func((x, y) => src(x - 1, y) + src(x, y) + src(x + 1, y) + src(x, y + 1));
      const at = (x) => Math.floor(scale / (x - 7));
      return toImage(u16, sizeOf(src), (x, y) => soft(at(x), y) + soft(at(x) + 1, y));
    }),
    shows: [/soft: inline/],
  },
  "a scalar that spreads a stage's box too far takes the general variant": {
    pipeline: pipeline({ ...gray, step: scalar(i32, 30000) }, ({ src, step }) => {
      const soft = func((x, y) => Math.sqrt(src(x - 1, y) + src(x, y) + src(x + 1, y)));
      return toImage(f32, sizeOf(src), (x, y) => soft(x - step, y - step) + soft(x, y) + soft(x + step, y + step));
    }),
    shows: [/soft: compute at/],
  },
  "a scan read across at an unbounded index is walked for each point": {
    pipeline: pipeline({ ...gray, scale: scalar(f32, 0.5) }, ({ src, scale }) => {
      const down = scan({ axis: 1, over: range(src.height), first: src, next: (above, x, y) => above + src(x, y) });
      return toImage(i32, sizeOf(src), (x, y) => down(Math.floor(x / (scale - (x & 1))), y));
    }),
    shows: [/down: inline/],
  },
  "bins far outside a scatter's are not stored": {
    pipeline: pipeline(gray, ({ src }) => {
      const count = scatter([range(src.width), range(src.height)], (x, y) => ({ at: [src(x, y) >> 4], add: 1 }));
      return toImage(i32, sizeOf(src), (x, y) => count((src(x, y) - 128) ** 3));
    }),
    shows: [/count\.bins: compute at root/, /band\.outer \(parallel\)/],
  },
  "a window separates, and a long one nests": {
    pipeline: pipeline(gray, ({ src }) =>
      toImage(u8, sizeOf(src), (x, y) => minimum([range(-6, 7), range(-25, 26)], (i, j) => src(x + i, y + j))),
    ),
    shows: [/output\.term:/, /window2:/],
    lacks: [/minimum\(/],
  },
  "a long integer sum nests with its remainder": {
    pipeline: pipeline(gray, ({ src }) => toImage(u16, sizeOf(src), (x, y) => sum(range(-7, 8), (i) => src(x + i, y)))),
    shows: [/output\.window:/],
  },
  "a run-time window separates and keeps a ring": {
    pipeline: pipeline({ ...gray, radius: scalar(i32, 2) }, ({ src, radius }) => {
      const reach = range(-radius, radius + 1);
      return toImage(u8, sizeOf(src), (x, y) => maximum([reach, reach], (i, j) => src(x + i, y + j)));
    }),
    shows: [/output\.term: compute at output/],
  },
  "a reduction over an image runs in bands": {
    pipeline: pipeline(rgb, ({ src }) => {
      const total = sum([range(3), range(src.width), range(src.height)], (c, x, y) => src(x, y, c));
      return toImage(i32, sizeOf(src), (x, y) => total - src(x, y, 1));
    }),
    shows: [/total\.bands:/, /total\.columns:/],
  },
  "a reduction along rows runs in lanes": {
    pipeline: pipeline(matrix, ({ a }) => {
      const peak = func((i) => maximum(range(a.shape[1]), (j) => a(i, j)));
      return toArray(f32, a.shape, (i, j) => a(i, j) - peak(i));
    }),
    shows: [/peak\.partial:/],
  },
  "a costly curve of a byte becomes one table": {
    pipeline: pipeline({ ...rgb, gamma: scalar(f32, 2.2) }, ({ src, gamma }) =>
      toImage(u8, [...sizeOf(src), 3], (x, y) =>
        src(x, y)
          .reverse()
          .map((v) => 255 * (v / 255) ** gamma),
      ),
    ),
    shows: [/output\.table: compute at root/],
    lacks: [/table2/],
    tolerance: 1,
  },
  "channels re-roll, with their own constants": {
    pipeline: pipeline(rgb, ({ src }) => toImage(u16, [...sizeOf(src), 3], (x, y, c) => src(x, y, c) * [1, 2, 7][c])),
    shows: [/src<u8>\[.*output\.c\]/],
  },
  "siblings share a loop": {
    pipeline: pipeline(gray, ({ src }) => {
      const dx = func((x, y) => src(x + 1, y) - src(x - 1, y) + src(x + 1, y + 1) - src(x - 1, y + 1));
      const dy = func((x, y) => src(x, y + 1) - src(x, y - 1) + src(x + 1, y + 1) - src(x + 1, y - 1));
      const product = (x, y) => dx(x, y) * dy(x, y);
      return toImage(i32, sizeOf(src), (x, y) => product(x - 9, y - 9) + product(x, y) + product(x + 9, y + 9));
    }),
    shows: [/compute with d[xy]/],
  },
  "a transposition runs in blocks": {
    pipeline: pipeline(rgb, ({ src }) => toImage(u8, [src.height, src.width, 3], (x, y) => src(y, src.height - 1 - x))),
    shows: [/y\.inner \(\d+ lanes\), x \(\d+ lanes\)/],
  },
  "a product of matrices runs in register tiles on a packed panel": {
    pipeline: pipeline(matrix, ({ a }) =>
      toArray(f32, [a.shape[1], a.shape[1]], (i, j) => sum(range(a.shape[0]), (k) => a(k, i) * a(k, j))),
    ),
    shows: [/a\.panel: copy a for output/, /i0\.inner \(\d+ lanes\)/],
    tolerance: 1e-3,
  },
  "a row's parity and neighbouring gathers leave the result alone": {
    pipeline: pipeline({ ...gray, curve: array(f32, [18]) }, ({ src, curve }) =>
      toImage(f32, sizeOf(src), (x, y) => {
        const knot = clamp(src(x, y) >> 4, 0, 16);
        return y % 2 === 0 ? mix(curve(knot), curve(knot + 1), 0.25) : src(x - 1, y) * 3 + src(x + 1, y) * 5;
      }),
    ),
    shows: [/output: compute at root/],
    tolerance: 1e-5,
  },
  "a span stays inside the one that it depends on, however far out that is": {
    pipeline: pipeline(gray, ({ src }) =>
      toImage(i32, sizeOf(src), (x, y) =>
        sum(range(3), (a) => sum(range(4), (b) => sum(range(a + 1), (c) => src(2 * x + a, 3 * y + b + 2 * c)))),
      ),
    ),
    shows: [/output: compute at root/],
  },
  "a window whose length depends on the column has an interior": {
    pipeline: pipeline(gray, ({ src }) =>
      toImage(i32, sizeOf(src), (x, y) => minimum(range(1 + (x & 3)), (i) => src(x + i, y))),
    ),
    shows: [/output: compute at root/],
  },
  "the copy of an input leaves a table of the same name alone": {
    pipeline: pipeline({ table1: image(u8) }, ({ table1: src }) => {
      const next = (left, x, y) => left + [3, 1, 4, 1, 5, 9, 2, 6][(x + y) & 7] + src(x, y);
      return toImage(i32, sizeOf(src), scan({ axis: 0, over: range(src.width), first: src, next }));
    }),
    shows: [/table1\.turned: copy table1/, /table1_1<u8>/],
  },
  "channels whose reductions differ stay apart": {
    pipeline: pipeline(rgb, ({ src }) =>
      toImage(i32, [...sizeOf(src), 3], (x, y, c) => src(x, y, c) * sum(range(c + 2 + (x & 3)), (i) => i * i)),
    ),
    shows: [/output: compute at root/],
  },
  "channels do not share a loop whose state is too narrow for them": {
    pipeline: pipeline(rgb, ({ src }) =>
      toImage(i32, [...sizeOf(src), 3], (x, y, c) => {
        let hash = 0;
        for (let rest = src(x, y, c); rest > 0; rest >>= 1) hash = (hash * 5 + rest) & [0xf, 0xfff, 0xfffff][c];
        return hash;
      }),
    ),
    shows: [/output: compute at root/],
  },
  "a quotient that a loop carries to a comparison is a true one": {
    pipeline: pipeline({ ...gray, divisor: scalar(f32, 41) }, ({ src, divisor }) =>
      toImage(i32, sizeOf(src), (x, y) => {
        let steps = 0;
        for (let rest = f32((src(x, y) & 3) * 41); rest >= 1 && steps < 9; rest /= divisor) steps++;
        return steps;
      }),
    ),
    shows: [/output: compute at root/],
  },
  "a quotient that a scan carries to a rounding is a true one": {
    pipeline: pipeline({ ...gray, divisor: scalar(f32, 41) }, ({ src, divisor }) => {
      const quotient = (x, y) => f32(src(x, y) * 41) / divisor;
      const down = scan({
        axis: 1,
        over: range(src.height),
        first: (x, y) => [quotient(x, y), 0],
        next: (above, x, y) => [quotient(x, y), Math.floor(above[0])],
      });
      return toImage(i32, sizeOf(src), (x, y) => down(x, y)[1]);
    }),
    shows: [/down: compute at/],
  },
  "a band axis that fills the vector is not cut into strips": {
    pipeline: pipeline(gray, ({ src }) => {
      const feature = func((k, i) => Math.exp(-src(k, i) / 99) + Math.sin(src(i, k)));
      const score = func((k, c) => sum(range(200), (i) => feature(k, i) * feature(k, (i * 7 + c) % 200)) / 200);
      return toArray(f32, [3, 9], (c, k) => score(src(k, c) >> 5, c) * score(src(k, c) & 7, c));
    }),
    shows: [/score: compute at root/],
    tolerance: 1e-4,
  },
};

function argumentsFor({ inputs }, width, height) {
  const random = new Random(width);
  const make = (input) => {
    if (input.kind === "scalar") return input.fallback;
    if (input.kind === "image") {
      return {
        width,
        height,
        data: Uint8Array.from({ length: width * height * input.channels }, () => random.integer(0, 255)),
      };
    }
    const shape = input.shape.map((extent) =>
      typeof extent === "number" ? extent : { h: height, w: width }[extent.name],
    );
    return {
      shape,
      data: Float32Array.from({ length: shape.reduce((a, b) => a * b) }, () => random.integer(-99, 99) / 32),
    };
  };
  return Object.fromEntries(inputs.fields.map(([name, input]) => [name, make(input)]));
}

describe.each(Object.entries(CASES))("%s", (_, { pipeline, shows, lacks = [], tolerance = 0 }) => {
  const { graph, signature } = tracePipeline(pipeline);

  test("as its explanation shows", () => {
    const text = explain(graph, signature, { reproducible: false, tolerance: 0 }, WASM);
    for (const pattern of shows) expect(text).toMatch(pattern);
    for (const pattern of lacks) expect(text).not.toMatch(pattern);
  });

  test("and the result is the interpreter's", async () => {
    const [judge, ...runs] = await Promise.all(
      ["interpreter", "wasm", "auto"].map((target) => compile(pipeline, { target })),
    );
    for (const [width, height] of [
      [1, 1],
      [5, 40],
      [71, 9],
      [139, 18],
    ]) {
      const args = argumentsFor(signature, width, height);
      const expected = judge.sync(args).data;
      for (const run of runs) {
        const { data } = run.sync(args);
        expect(Math.max(...Array.from(expected, (value, index) => Math.abs(value - data[index])))).toBeLessThanOrEqual(
          tolerance + 1e-5,
        );
      }
    }
  }, 30_000);
});
