import { expect, test } from "vitest";
import { run } from "../language/support.ts";
import { exampleNames, plainPipeline } from "./plain.js";
import * as reference from "./reference.js";

const [width, height] = [7, 5];
const EXTENTS = { h: 3, w: 4, m: 3, k: 5, n: 4 };
const SCALARS = {
  width: 4,
  height: 6,
  side: 3,
  camera: {
    matrix: [
      [430, -130, -44],
      [-60, 380, -64],
      [10, -140, 386],
    ],
  },
};

function noise(type, length) {
  const peak = Math.min(type.max, 1100);
  return type.Storage.from({ length }, (_, index) => peak * (0.1 + 0.9 * (((index + 1) ** 2 * 0.6180339887) % 1)));
}

function argumentFor({ kind, type, channels = 1, shape, format }, value) {
  if (kind === "image") return { data: noise(type, width * height * channels), width, height };
  if (kind === "frame") return { data: noise(reference.u8, width * height + 2 * 4 * 3), format, width, height };
  if (kind === "scalar") return value;
  const extents = shape.map((extent) => EXTENTS[extent] ?? extent);
  return {
    data: noise(
      type,
      extents.reduce((a, b) => a * b),
    ),
    shape: extents,
  };
}

const EXACT = [
  "adaptive_threshold",
  "blur",
  "box_blur",
  "dilate",
  "equalize",
  "mandelbrot",
  "median",
  "rotate90",
  "stereo",
];

test.each(exampleNames)(
  "%s gives what plain JavaScript gives",
  async (name) => {
    const plain = plainPipeline(name);
    const args = reference.mapInputs(plain.inputs, SCALARS, argumentFor);
    const expected = reference.evaluate(plain, args);
    const { data, layout, colorSpace, ...fields } = run((await import(`../../examples/${name}.ts`)).default, args);
    expect({ ...fields, length: data.length }).toEqual({ ...expected.fields, length: expected.length });

    const errors = Array.from(data, (value, index) => Math.abs(value - expected.at(index)));
    if (expected.type === reference.f32) {
      expect(Math.max(...errors)).toBeLessThan(1e-5 * Math.max(...data.map(Math.abs)));
    } else {
      // f32 may round a near tie the other way.
      expect(Math.max(...errors)).toBeLessThanOrEqual(1);
      expect(errors.filter(Boolean).length).toBeLessThanOrEqual(EXACT.includes(name) ? 0 : 2);
    }
  },
  60_000,
);
