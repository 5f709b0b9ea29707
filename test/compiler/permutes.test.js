"use calotype";
import { array, compile, f32, func, i16, i32, image, mix, pipeline, scalar, toImage, u8, u16 } from "calotype";
import { describe, expect, test } from "vitest";
import { compileToLlvm } from "../../src/compiler/native.ts";
import { tracePipeline } from "../../src/language/trace-pipeline.ts";
import { processorAt } from "../../src/llvm/processor.ts";
import { guarded } from "../support/guarded.ts";
import { noNative } from "../support/native.ts";
import { Random } from "../support/random.ts";

const sizeOf = (src) => [src.width, src.height];
const curve = (type, length) => {
  const table = Array.from({ length }, (_, at) => (type === f32 ? Math.sin(at) : (at * at * 7919) % 251));
  return pipeline({ src: image(u16) }, ({ src }) => {
    const entry = func((at) => type(table[at] * (type === i16 ? -99 : 1)));
    return toImage(type, sizeOf(src), (x, y) => entry(src(x, y) % length));
  });
};
const resampler = (type, channels, edge) =>
  pipeline({ src: image(type, channels), step: scalar(f32, 1) }, ({ src, step }) =>
    toImage(f32, [src.width, src.height, channels], (x, y, c) => {
      const [source, u] = [edge === undefined ? src : src.edge(edge), (x - 20) * step + src.width / 3];
      const left = Math.floor(u);
      return mix(source(left, y, c), source(left + 1, y, c), u - left);
    }),
  );

/** Gathers that a processor with wide permutes takes from registers. */
const CASES = {
  "a table of 1,000 bytes": curve(u8, 1000),
  "a table of 300 bytes": curve(u8, 300),
  "a table of words": curve(i16, 200),
  "a table of reals": curve(f32, 70),
  "the caller's palette": pipeline({ src: image(u8), palette: array(u8, [16, 3]) }, ({ src, palette }) =>
    toImage(u8, [...sizeOf(src), 3], (x, y, c) => palette(src(x, y) & 15, c)),
  ),
  "the cells of a coarse grid": pipeline({ src: image(u8) }, ({ src }) => {
    const grid = func((x, y, z) => Math.sin(src(8 * x, y) + z) * Math.cos(src(8 * x + 1, y) - z));
    const band = (x, y, z) => mix(grid(x >> 3, y, z), grid((x >> 3) + 1, y, z), (x & 7) / 8);
    return toImage(f32, sizeOf(src), (x, y) => band(x, y, src(x, y) >> 4) - band(x, y, (src(x, y) >> 4) + 1));
  }),
  "a resampler of bytes": resampler(u8, 1),
  "a resampler of pixels with a blank border": resampler(u8, 3, 0),
  "a resampler of mirrored words": resampler(u16, 1, "mirror"),
  "a resampler of reals": resampler(f32, 1),
  "nearest neighbours by a whole step": pipeline({ src: image(u8, 4), step: scalar(f32, 1) }, ({ src, step }) =>
    toImage(u8, [...sizeOf(src), 4], (x, y, c) => src(x * i32(step), y, c)),
  ),
};

const STORAGE = { u8: Uint8Array, u16: Uint16Array, f32: Float32Array };

function argumentsFor({ inputs }, width, step, side) {
  const random = new Random(width);
  const make = ({ kind, element, channels, shape }) => {
    if (kind === "scalar") return step;
    const length = kind === "image" ? width * 3 * channels : shape[0] * shape[1];
    const data = guarded(
      STORAGE[element].from({ length }, () => random.integer(0, 65535)),
      side,
    );
    return kind === "image" ? { data, width, height: 3 } : { data, shape };
  };
  return Object.fromEntries(inputs.fields.map(([name, input]) => [name, make(input)]));
}

describe.each(Object.entries(CASES))("%s", (_, declared) => {
  const { graph, signature } = tracePipeline(declared);

  test("is permuted where AVX-512 can", () => {
    const processor = processorAt("avx512", () => true);
    const { ir } = compileToLlvm(graph, signature, { reproducible: true, tolerance: 0 }, "fast", processor);
    expect(ir).toContain("vpermi2var");
  });

  test.skipIf(noNative)(
    "gives the interpreter's bits between guard pages",
    async () => {
      const [judge, ...runs] = await Promise.all(
        ["interpreter", "native", "wasm"].map((target) => compile(declared, { target, reproducible: true })),
      );
      for (const [width, step, side] of [
        [5, 1, "end"],
        [150, 0.3, "start"],
        [150, 1, "end"],
        [333, 1.9, "end"],
        [333, 8.1, "start"],
        [150, -1.5, "end"],
      ]) {
        const args = argumentsFor(signature, width, step, side);
        for (const run of runs) expect(run.sync(args).data).toEqual(judge.sync(args).data);
      }
    },
    30_000,
  );
});
