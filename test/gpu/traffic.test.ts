import { expect, test } from "vitest";
import { tracePipeline } from "../../src/language/trace-pipeline.ts";
import { exampleArguments } from "../examples/arguments.js";
import { plainPipeline } from "../examples/plain.js";
import { simulate } from "./simulator.ts";

// What the kernels of the examples really load and store, on the least device that WebGPU allows.

const SIZES = { width: 640, height: 180, extents: { h: 18, w: 18, m: 64, k: 64, n: 64 }, scalars: {} };

const bytesIn = (value) =>
  ArrayBuffer.isView(value)
    ? value.byteLength
    : Object.values(typeof value === "object" ? value : {}).reduce((total, each) => total + bytesIn(each), 0);
const total = (buffers, key) => buffers.reduce((sum, each) => sum + each[key], 0);

async function trafficOf(name) {
  const run = await simulate(tracePipeline((await import(`../../examples/${name}.ts`)).default));
  const args = exampleArguments(plainPipeline(name).inputs, SIZES);
  const { data } = await run(args);
  return { input: bytesIn(args), data, buffers: run.log.flatMap(({ buffers }) => buffers) };
}

// The most times that each word of the input is fetched, on average. Nine taps of bytes, one by one, would make it 36.
test.each([
  ["blur", 4],
  ["gaussian", 4],
  ["dilate", 4],
  ["median", 4],
  ["sobel", 2],
  ["unsharp", 3],
  ["harris", 2],
  ["develop", 3],
  ["nv12_to_rgba", 6],
  ["rgb_to_i420", 3],
])(
  "%s moves at most 1.2 times its input and output, and fetches a word at most %i times",
  { timeout: 60_000 },
  async (name, most) => {
    const { input, data, buffers } = await trafficOf(name);
    const isInput = ({ path }) => /^(src|raw)\b/.test(path);
    expect(total(buffers.filter(isInput), "bytes")).toBeGreaterThanOrEqual(input);
    expect(total(buffers, "bytes")).toBeLessThanOrEqual(1.2 * (input + data.byteLength));
    expect(total(buffers.filter(isInput), "loads")).toBeLessThanOrEqual((most * input) / 4);
  },
);

test.each([
  ["matmul", 64],
  ["conv_layer", 9 * 64],
])("%s does two multiply-adds for each load, in register tiles", { timeout: 60_000 }, async (name, terms) => {
  const { data, buffers } = await trafficOf(name);
  expect(total(buffers, "loads")).toBeLessThanOrEqual((data.length * terms) / 2);
});
