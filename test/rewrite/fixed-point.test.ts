import { describe, expect, test } from "vitest";
import { times } from "../../src/base/collections.ts";
import { ELEMENTS } from "../../src/base/elements.ts";
import { roundToEven } from "../../src/base/meaning.ts";
import { optimize } from "../../src/compiler/passes.ts";
import * as calotype from "../../src/index.ts";
import { interpret, measureSizes } from "../../src/interpreter/interpret.ts";
import { narrowestElement } from "../../src/ir/range.ts";
import { stageNamer, stagesOf } from "../../src/ir/stages.ts";
import { isReal } from "../../src/ir/types.ts";
import { validateGraph } from "../../src/ir/validate.ts";
import { tracePipeline } from "../../src/language/trace-pipeline.ts";
import { Converter } from "../../src/rewrite/fixed-point/converter.ts";
import { pixelNodesOf } from "../../src/rewrite/fixed-point/work.ts";
import { createRunner } from "../../src/runtime/runner.ts";
import { Random } from "../support/random.ts";

// A formula takes the language as an argument, so that it can be traced, and also run as plain doubles.

const [WIDTH, HEIGHT, CHANNELS] = [11, 9, 3];
const offsetOf = (x, y, c) => (y * WIDTH + x) * CHANNELS + c;
const held = (value, low, high) => Math.min(Math.max(value, low), high);

const PLAIN = {
  func(define) {
    const known = new Map();
    return (...at) => known.get(`${at}`) ?? known.set(`${at}`, define(...at)).get(`${at}`);
  },
  range: (count) => times(count, (index) => index),
  sum: (indices, term) => indices.reduce((total, index) => total + term(index), 0),
  maximum: (indices, term) => Math.max(...indices.map((index) => term(index))),
  clamp: held,
  mix: (a, b, t) => a + (b - a) * t,
};

function exactly(formula, { data, amount }) {
  const src = (x, y, c) => data[offsetOf(held(x, 0, WIDTH - 1), held(y, 0, HEIGHT - 1), c)];
  return formula(PLAIN, src, amount);
}

function trace(formula, { from = "u8", to = "u8", tolerance = 1, channels = CHANNELS } = {}) {
  "use calotype";
  const { u8, i8, u16, i16, f32, f64, image, pipeline, scalar, toImage } = calotype;
  const types = { u8, i8, u16, i16, f32, f64 };
  const inputs = { src: image(types[from], CHANNELS), amount: scalar(f64, 0, { min: 0, max: 1 }) };
  return tracePipeline(
    pipeline(inputs, ({ src, amount }) => {
      const value = formula(calotype, src, amount);
      return toImage(types[to], [src.width, src.height, channels], (x, y, c) => value(x, y, c), { tolerance });
    }),
  );
}

function optimized({ graph, tolerance }, liberties = {}) {
  return optimize(graph, "fast", { reproducible: false, tolerance, ...liberties }, (pass, result) =>
    validateGraph(result, pass),
  ).graph;
}

function run(graph, signature, { data, amount }) {
  const prepare = ({ scalars, inputs }) => {
    const fill = (outputs) => void interpret(graph, scalars, [...inputs, ...outputs], { checking: true });
    return { sizes: measureSizes(graph, scalars), run: fill, runSync: fill };
  };
  const runner = createRunner<unknown, { data: number[] }>(signature, { prepare });
  return runner.sync({ src: { data, width: WIDTH, height: HEIGHT }, amount }).data;
}

const isFixedPoint = (graph) => pixelNodesOf(graph).every(({ type }) => !isReal(type));

/** Flat fields, noise, noise of extremes, and the two images whose signs follow the weights of the middle pixel. */
function hardInputs(formula, element, random) {
  const { min, max, Storage } = ELEMENTS[element];
  const imageOf = (sample) => Storage.from({ length: WIDTH * HEIGHT * CHANNELS }, (_, index) => sample(index));
  const grey = Math.floor((min + max) / 2);
  const response = (raised) =>
    exactly(formula, { data: imageOf((index) => grey + Number(index === raised)), amount: 0.5 })(5, 4, 0);
  const level = response(-1);
  const rises = times(WIDTH * HEIGHT * CHANNELS, (index) => response(index) > level);
  const extreme = () => (random.chance(0.5) ? min : max);
  const samples = [() => min, () => max, () => random.integer(min, max), extreme, extreme];
  return [...samples, (at) => (rises[at] ? max : min), (at) => (rises[at] ? min : max)].map((sample) => ({
    data: imageOf(sample),
    amount: random.oneOf([0, 1, random.fraction(), random.fraction()]),
  }));
}

/** The greatest distance between a graph's results and `finish` of the exact ones. */
function worstError(graph, signature, formula, inputs, finish) {
  const { channels } = signature.output;
  const errors = inputs.flatMap((input) => {
    const exact = exactly(formula, input);
    return [...run(graph, signature, input)].map((value, index) => {
      const pixel = Math.floor(index / channels);
      return Math.abs(value - finish(exact(pixel % WIDTH, Math.floor(pixel / WIDTH), index % channels)));
    });
  });
  return Math.max(...errors);
}

/** Checks the tolerance, and gives the optimized graph. */
function checked(formula, options = {}, random = new Random(1)) {
  const { from = "u8", to = "u8", tolerance = 1 } = options as Record<string, never>;
  const traced = trace(formula, options);
  const graph = optimized(traced);
  const convert = (value) => held(roundToEven(value) || 0, ELEMENTS[to].min, ELEMENTS[to].max);
  const inputs = hardInputs(formula, from, random);
  expect(worstError(graph, traced.signature, formula, inputs, convert)).toBeLessThanOrEqual(tolerance);
  return graph;
}

/** Weights whose magnitudes add up to about 1. */
function randomWeights(random, count) {
  const low = random.chance(0.4) ? -0.5 : 0;
  const half = times(count, () => low + random.fraction());
  const weights = random.chance(0.5) ? half.map((_, index) => half[Math.min(index, count - 1 - index)]) : half;
  const scale = (0.8 + 0.4 * random.fraction()) / weights.reduce((total, each) => total + Math.abs(each), 0);
  return weights.map((weight) => weight * scale);
}

/** Each makes an image out of an earlier one, from the choices `p`. */
function steps({ func, range, sum, maximum, clamp, mix }, src, amount, top) {
  "use calotype";
  const dot = (weights, at) => weights.reduce((total, weight, index) => total + weight * at(index), 0);
  return {
    across: (f, p) => func((x, y, c) => dot(p.taps, (k) => f(x + k - 2, y, c))),
    down: (f, p) => func((x, y, c) => sum(range(p.taps.length), (k) => p.taps[k] * f(x, y + k - 2, c))),
    window: (f, p) => func((x, y, c) => sum(range(30), (k) => f(x + k - 15, y, c) * p.t) / 30),
    ragged: (f, p) => func((x, y, c) => sum(range((y & 3) + 1), (k) => (f(x + k, y, c) + p.level) * 0.23)),
    peak: (f, p) => func((x, y, c) => maximum(range(27), (k) => f(x, y + k - 20, c) * p.t - 3.3)),
    matrix: (f, p) => (x, y, c) => p.rows.map((row) => dot(row, (k) => f(x, y, k)) + p.level / 9)[c],
    gains: (f, p) => (x, y, c) => f(x, y, c) * p.rows[0][c] + 90 * p.rows[1][c],
    chroma: (f, p) => (x, y, c) => f(x, y, 0) * p.t + (f(x >> 1, y >> 1, c) - p.level) * 0.31,
    fade: (f) => (x, y, c) => mix(f(x, y, c), src(x + 1, y, c), amount),
    composite: (f) => (x, y, c) => mix(f(x, y, c), src(x, y + 1, c), src(x, y, 2) / top),
    multiply: (f, p) => (x, y, c) => ((f(x, y, c) - p.level) * (src(x - 1, y, c) * p.t + 0.4)) / top,
    ramp: (f, p) => (x, y, c) => (f(x, y, c) * (p.t + (x % 5) / 9)) / (1.5 + amount) + amount * 7,
    limit: (f, p) => (x, y, c) => clamp(Math.max(f(x, y, c) * p.t, f(x + 1, y, c) / 3.7), p.level / 5, 0.8 * top),
    edges: (f, p) => (x, y, c) => Math.abs(f(x, y, c) * p.t - f(x, y - 1, c) * 0.6 + 0.3),
    choose: (f, p) => (x, y, c) => (src(x, y, 1) > p.level ? f(x, y, c) * p.t : p.level - f(x, y, c) / 2.2),
  };
}

function randomFormula(random, top = 255) {
  const names = Object.keys(steps(PLAIN, undefined, undefined, top));
  const choices = times(random.integer(1, 3), () => ({
    name: random.oneOf(names),
    taps: randomWeights(random, random.integer(2, 9)),
    rows: times(CHANNELS, () => randomWeights(random, CHANNELS)),
    t: 0.2 + 0.8 * random.fraction(),
    level: 200 * random.fraction(),
  }));
  return chain(choices, top);
}

function chain(choices, top = 255) {
  "use calotype";
  return (language, src, amount) => {
    const all = steps(language, src, amount, top);
    return choices.reduce((f, choice) => all[choice.name](f, choice), src);
  };
}

// A longer run, or one case: SEEDS=0-2000 npx vitest run test/rewrite/fixed-point.test.ts
const [first, last] = (process.env.SEEDS ?? "0-39").split("-").map(Number);
const seeds = times((last ?? first) - first + 1, (index) => first + index);

describe("random linear and bilinear pipelines", { timeout: 600_000 }, () => {
  test("stay within their tolerance, and nearly all become fixed point", () => {
    const converted = seeds.filter((seed) => {
      const random = new Random(seed);
      const options = { to: random.oneOf(["u8", "u8", "i16"]), tolerance: random.oneOf([1, 1, 1.9, 3]) };
      return isFixedPoint(checked(randomFormula(random), options, random));
    });
    expect(converted.length).toBeGreaterThanOrEqual(0.9 * seeds.length);
  });

  // A tolerance hides any slip in a bound that is smaller than the room left over.
  test.each(seeds)("stay within the very bound that was proved: %i", (seed) => {
    const random = new Random(seed);
    const from = random.oneOf(["u8", "u8", "i8", "u16", "i16"]);
    const formula = randomFormula(random, ELEMENTS[from].max);
    const traced = trace(formula, { from, to: "f64", tolerance: 0, channels: 1 });
    const graph = optimized(traced);
    const [output] = graph.outputs;
    const reals = new Map([[output.stage, output.stage.values]]);
    const allowance = random.oneOf([0.51, 0.7, 1.4, 5, 40]);
    const [[{ value, error }]] = new Converter(stageNamer(graph)).convert(reals, allowance).values();
    const fixed = { ...graph, outputs: [{ ...output, stage: { ...output.stage, values: [value] } }] };
    const inputs = hardInputs(formula, from, random);
    expect(worstError(fixed, traced.signature, formula, inputs, (exact) => exact)).toBeLessThanOrEqual(error + 1e-9);
  });
});

function examples() {
  "use calotype";
  return {
    composite: chain([{ name: "composite" }]),
    video: (_, src) => (x, y, c) => 1.17 * (src(x, y, 0) - 16) + [1.6, -0.81, 0.4][c] * (src(x >> 1, y >> 1, 1) - 128),
    stepped: (_, src) => (x, y, c) => Math.floor(src(x, y, c) * 0.3 + 0.05) * 3.1,
    warped: (_, src) => (x, y, c) => src(Math.round(src(x, y, 0) * 0.0371), y, c) * 0.7,
    thresholded: (_, src) => (x, y, c) => (src(x, y, c) * 0.37 > 41.3 ? src(x, y, c) * 0.9 : 3),
    forked: ({ func }, src) => {
      const both = func((x, y, c) => [0.3 * src(x, y, c) + 0.7 * src(x, y + 1, c), src(x, y, c) * 0.37]);
      const soft = (x, y, c) => 0.4 * both(x - 1, y, c)[0] + 0.6 * both(x + 1, y, c)[0];
      return (x, y, c) => (both(x - 2, y, c)[1] > both(x + 2, y, c)[1] + 9.5 ? soft(x, y, c) : 7);
    },
    amplified: (_, src) => (x, y, c) => 70001.37 * src(x, y, c) - 70000.11 * src(x + 1, y, c),
    unbounded: (_, src, amount) => (x, y, c) => src(x, y, c) / amount,
    partly: (_, src) => (x, y, c) => (c === 0 ? src(x, y, 0) / src(x, y, 1) + 0.25 : src(x, y, c) * 0.77),
  };
}

describe("what image people write", () => {
  const { composite, video, stepped, warped, thresholded, forked, amplified, unbounded, partly } = examples();
  const bell = (radius) => {
    const heights = times(2 * radius + 1, (index) => Math.exp(-5 * (index / radius - 1) ** 2));
    const taps = heights.map((height) => height / heights.reduce((a, b) => a + b));
    return chain([
      { name: "down", taps },
      { name: "across", taps },
    ]);
  };
  const count = (graph, wanted) => pixelNodesOf(graph).filter(({ op }) => op === wanted).length;
  const isShort = ({ range }) => ELEMENTS[narrowestElement(range)].bytes <= 2;

  test.each([2, 5, 18])(
    "a separable blur of radius %i stores 16 bits, and adds equal taps first",
    (radius) => {
      const graph = checked(bell(radius));
      expect(isFixedPoint(graph)).toBe(true);
      expect(stagesOf(graph).every(({ values }) => values.every(isShort))).toBe(true);
      expect(count(graph, "mul")).toBeLessThan(2 * (2 * radius + 1));
    },
    60_000,
  );

  test("an alpha blend takes two products, in 16 bits", () => {
    const graph = checked(composite);
    expect(count(graph, "mul")).toBe(2);
    expect(pixelNodesOf(graph).every(isShort)).toBe(true);
  });

  test("channels share the product that they have in common", () => {
    const products = pixelNodesOf(checked(video)).filter(({ op, args }) => op === "mul" && isShort(args[0]));
    const isLuma = ({ op, args }) => (op === "call" || op === "read") && args[0].op !== "div" && args[2].value === 0;
    expect(products.filter(({ args }) => isLuma(args[0]))).toHaveLength(1);
  });

  test.each([
    ["a rounding", stepped, "floor"],
    ["a coordinate", warped, "round"],
    ["a comparison", thresholded, "lt"],
    ["a comparison through a stage", forked, "lt"],
  ])("a value that reaches %s stays real", (_, formula, op) => {
    const kept = pixelNodesOf(checked(formula)).filter((node) => node.op === op);
    expect(kept.map(({ args }) => args[0].type)).toEqual(["f32"]);
  });

  test("one channel stays real while the others become fixed point", () => {
    expect(count(checked(partly), "toInt")).toBe(1);
  });

  test("nothing changes where no bound can be proved", () => {
    for (const formula of [amplified, unbounded]) expect(isFixedPoint(optimized(trace(formula)))).toBe(false);
  });

  test("nothing changes without the liberty", () => {
    expect(isFixedPoint(optimized(trace(video)))).toBe(true);
    expect(isFixedPoint(optimized(trace(video, { tolerance: 0.9 })))).toBe(false);
    expect(isFixedPoint(optimized(trace(video, { to: "f32" })))).toBe(false);
    expect(isFixedPoint(optimized(trace(video), { reproducible: true }))).toBe(false);
  });
});

describe("at the top of an output", () => {
  test("a clamp to 0..1 that is then scaled costs no more than the conversion's own", () => {
    const scaled = ({ clamp }, src) => {
      "use calotype";
      return (x, y, c) => 255 * clamp(src(x, y, c) / 219 - src(x, y, 1) / 900, 0, 1);
    };
    const plain = (_, src) => {
      "use calotype";
      return (x, y, c) => 255 * (src(x, y, c) / 219 - src(x, y, 1) / 900);
    };
    expect(pixelNodesOf(checked(scaled)).map(({ op }) => op)).toEqual(pixelNodesOf(checked(plain)).map(({ op }) => op));
  });

  test.each([
    [63, false],
    [64, true],
    [130, true],
  ])("a rounding that is multiplied by 64, under a tolerance of %i, is in fixed point: %s", (tolerance, isFixed) => {
    const word = (language, src) => {
      "use calotype";
      const round = language.u16 ?? roundToEven;
      return (x, y, c) => 64 * round((17 / 7) * src(x, y, c) + (8 / 7) * src(x + 1, y, c));
    };
    expect(isFixedPoint(checked(word, { to: "u16", tolerance }))).toBe(isFixed);
  });
});
