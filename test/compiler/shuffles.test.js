"use calotype";
import { compile, f32, func, i16, i32, image, pipeline, scalar, toImage, u8 } from "calotype";
import { expect, test } from "vitest";
import { guarded } from "../support/guarded.ts";
import { noNative } from "../support/native.ts";

const inputs = { src: image(u8, 2), k: scalar(f32, 1.25) };

const CASES = {
  "two gathers from one address share a register": pipeline(inputs, ({ src, k }) =>
    toImage(i32, [src.width, src.height, 2], (x, y, c) => {
      const left = Math.floor(x * k);
      return 5 * src(left - 3, y, c) + 3 * src(left - 1, y, c);
    }),
  ),
  "pairs of bytes spread out and are widened": pipeline(inputs, ({ src }) => {
    const framed = src.edge(3);
    const down = func(
      (x, y, c) => (framed(x >> 1, y - 1, c) - framed(x >> 1, y - 2, c) + 4 * framed(x >> 1, y, c)) >> 3,
    );
    const across = func((x, y, c) => (2 * down(x - 3, y, c) - 2 * down(x - 2, y, c)) >> 3);
    const doubled = func((x, y, c) => Math.abs(2 * across((x >> 1) - 3, y, c) + 4 * across((x >> 1) - 1, y, c)));
    const taps = [-2, 4, 6, 0, 2];
    return [
      toImage(
        i16,
        [src.width, src.height, 2],
        (x, y) => taps.reduce((total, tap, k) => total + tap * doubled(x, y + k - 1, 0), 0) >> 3,
      ),
      toImage(u8, [(src.width + 1) >> 1, (src.height + 1) >> 1, 2], (x, y, c) => doubled(2 * x, 2 * y, c)),
    ];
  }),
};

test.skipIf(noNative).each(Object.entries(CASES))(
  "%s",
  async (_, declared) => {
    const [judge, run] = await Promise.all(["interpreter", "native"].map((target) => compile(declared, { target })));
    const pixels = Uint8Array.from({ length: 267 * 3 * 2 }, (_, at) => at * at);
    for (const side of ["start", "end"]) {
      const args = { src: { data: guarded(pixels, side), width: 267, height: 3 } };
      expect(run.sync(args)).toEqual(judge.sync(args));
    }
  },
  30_000,
);
