// Turns a workload's name and a size into seeded arguments and the result that they must give.
import { readFileSync } from "node:fs";
import { plainPipeline } from "../test/examples/plain.js";
import { evaluate, mapInputs } from "../test/examples/reference.js";

const SIZES = {
  tiny: { w: 3, h: 2 },
  odd: { w: 131, h: 77 },
  small: { w: 640, h: 480 },
  large: { w: 2560, h: 1536 },
};
const CHECK_WHOLE_BELOW = 60_000;

export const WORKLOADS = JSON.parse(readFileSync(new URL("workloads.json", import.meta.url), "utf8"));

function randomStream() {
  let state = 1;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Fills `data` with gradients, hard edges and grain, so that tables and branches behave as on a photograph. */
function paint(data, width, channels, peak, random) {
  const phase = 6 * random();
  const bias = peak > 1 ? 0.5 : 0;
  const waves = Float64Array.from({ length: width * channels }, (_, i) =>
    Math.sin(Math.floor(i / channels) / 53 + (i % channels) + phase),
  );
  for (let y = 0, i = 0; i < data.length; y++) {
    const swells = Array.from({ length: channels }, (_, c) => Math.cos(y / 41 - c));
    for (let x = 0; x < width; x++) {
      const tile = (Math.floor(x / 37) + Math.floor(y / 29)) % 2;
      for (let c = 0; c < channels; c++) {
        const level = 0.35 + 0.35 * waves[x * channels + c] * swells[c] + 0.3 * tile + 0.12 * (random() - 0.5);
        data[i++] = bias + peak * Math.min(Math.max(level, 0), 1);
      }
    }
  }
  return data;
}

function makeArguments(inputs, size, values, peak, random) {
  const { w: width, h: height } = size;
  return mapInputs(inputs, values, (leaf, value) => {
    if (leaf.kind === "scalar") return value ?? leaf.fallback;
    if (leaf.kind === "array") {
      const shape = leaf.shape.map((extent) => size[extent] ?? extent);
      const length = shape.reduce((a, b) => a * b, 1);
      return { shape, data: leaf.type.Storage.from({ length }, (_, i) => value?.[i] ?? random() - 0.5) };
    }
    if (leaf.kind === "frame") {
      const data = new Uint8Array(width * height + 2 * Math.ceil(width / 2) * Math.ceil(height / 2));
      paint(data.subarray(0, width * height), width, 1, 255, random);
      paint(data.subarray(width * height), Math.ceil(width / 2), 2, 255, random);
      return { format: leaf.format, width, height, data };
    }
    const channels = leaf.channels ?? 1;
    const data = paint(
      new leaf.type.Storage(width * height * channels),
      width,
      channels,
      peak ?? leaf.type.max,
      random,
    );
    return { width, height, channels, data };
  });
}

/** `sizeName` is one of SIZES, or WIDTHxHEIGHT with the large size's other values. */
export function sizeOf(name, sizeName) {
  const { sizes } = WORKLOADS[name];
  const [, w, h] = sizeName.match(/^(\d+)x(\d+)$/) ?? [];
  if (!w && !SIZES[sizeName]) throw new Error(`no size named ${sizeName}`);
  return w ? { ...sizes?.large, w: Number(w), h: Number(h) } : { ...SIZES[sizeName], ...sizes?.[sizeName] };
}

export function loadCase(name, sizeName) {
  const entry = WORKLOADS[name];
  const size = sizeOf(name, sizeName);
  const model = plainPipeline(name);
  const random = randomStream();
  const args = makeArguments(model.inputs, size, { ...entry.values, ...size.values }, entry.peak, random);
  const expected = evaluate(model, args);

  /** Says what is wrong with `data`, if anything. A large result is read at both ends and at random. */
  const fault = (data) => {
    const { length } = expected;
    if (data.length !== length) return `${data.length} elements where ${length} are due`;
    const spots = Array.from({ length: entry.spots ?? 2000 }, () => Math.floor(random() * length));
    const indices = length < CHECK_WHOLE_BELOW ? [...data.keys()] : [0, length - 1, ...spots];
    const error = (i) => Math.abs(data[i] - expected.at(i));
    const wrong = indices.find((i) => !(error(i) <= entry.tolerance));
    if (wrong !== undefined) return `element ${wrong} is ${data[wrong]} where ${expected.at(wrong)} is due`;
    const inexact = indices.filter((i) => error(i) > 0).length;
    if (entry.roundsRight && inexact > 2 + indices.length / 50)
      return `${inexact} of ${indices.length} elements are rounded wrongly`;
  };
  const output = { Storage: expected.type.Storage, length: expected.length, ...expected.fields };
  return { name, args, output, fault };
}
