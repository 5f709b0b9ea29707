"use calotype";
import {
  array,
  f32,
  f64,
  func,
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
  toImage,
  u8,
  u16,
  u32,
} from "calotype";
import { describe, expect, test } from "vitest";
import { BASELINE_GPU } from "../../src/base/gpu-capabilities.ts";
import { explainForGpu } from "../../src/compiler/explain-gpu.ts";
import { compileToGpu } from "../../src/compiler/gpu.ts";
import { tracePipeline } from "../../src/language/trace-pipeline.ts";
import { run as interpret, refusalOf } from "../language/support.ts";
import { simulate } from "./simulator.ts";

const noise = (Storage, length, peak) =>
  Storage.from({ length }, (_, index) => peak * (((index + 1) ** 2 * 0.6180339887) % 1));
const picture = (width, height, Storage = Uint8Array, channels = 1, peak = 256) => ({
  data: noise(Storage, width * height * channels, peak),
  width,
  height,
});
const everywhere = (src) => [range(src.width), range(src.height)];

/** Runs a pipeline on a simulated device, checks it against the interpreter, and tells what its kernels did. */
async function check(program, args, device = {}, error = 0) {
  const run = await simulate(tracePipeline(program), device);
  const [{ data }, expected] = [await run(args), interpret(program, args).data];
  const wrong = expected.findIndex(
    (value, at) => !(Object.is(value, data[at]) || Math.abs(value - data[at]) <= error * Math.abs(value)),
  );
  expect(wrong < 0 ? "right" : `element ${wrong} is ${data[wrong]}, not ${expected[wrong]}`).toBe("right");
  const kernels = run.log.map(({ kernel }) => kernel);
  return { kernels, mostLoads: Math.max(...run.log.map(({ mostLoads }) => mostLoads)) };
}

describe.each([{ subgroups: false }, { subgroups: true }])("with %o", { timeout: 30_000 }, (device) => {
  test("no invocation reduces more than a sliver of an image", async () => {
    const statistics = pipeline({ src: image(u16) }, ({ src }) => {
      const all = [
        minimum(everywhere(src), src),
        maximum(everywhere(src), src),
        sum(everywhere(src), (x, y) => src(x, y) ** 2),
      ];
      return toArray(f64, [3], (i) => all[i]);
    });
    const { kernels, mostLoads } = await check(statistics, { src: picture(301, 77, Uint16Array, 1, 60000) }, device);
    expect(mostLoads).toBeLessThanOrEqual(24);
    expect(kernels.some(({ needs }) => needs.subgroups)).toBe(device.subgroups);
  });

  test("rows, columns and long lists are shared out too", async () => {
    const sums = pipeline({ a: array(i32, ["h", "w"]), list: array(f32, ["n"]) }, ({ a, list }) => {
      const [height, width] = a.shape;
      const peak = func((i) => maximum(range(width), (j) => a(i, j)));
      const column = func((j) => minimum(range(height), (i) => a(i, j)));
      return toArray(
        f32,
        [3],
        (k) => sum(range(height), peak) + column(k) * sum(range(list.shape[0]), list) + sum(range(width), column),
      );
    });
    const args = {
      a: { data: noise(Int32Array, 300 * 130, 1000), shape: [130, 300] },
      list: { data: noise(Float32Array, 20000, 1), shape: [20000] },
    };
    expect((await check(sums, args, device, 1e-5)).mostLoads).toBeLessThanOrEqual(64);
  });
});

test("a reduction over an image is shared out when its results follow an extent", async () => {
  const means = pipeline({ a: array(u8, ["h", "w", "c"]) }, ({ a }) =>
    toArray(u32, [a.shape[2]], (c) => sum([range(a.shape[0]), range(a.shape[1])], (y, x) => a(y, x, c))),
  );
  const { mostLoads } = await check(means, { a: { data: noise(Uint8Array, 50 * 70 * 3, 256), shape: [50, 70, 3] } });
  expect(mostLoads).toBeLessThanOrEqual(40);
});

test("the mean of a million reals keeps its digits", { timeout: 30_000 }, async () => {
  const mean = pipeline({ src: image(f32) }, ({ src }) =>
    toArray(f32, [1], () => sum(everywhere(src), src) / (src.width * src.height)),
  );
  const run = await simulate(tracePipeline(mean));
  const { data } = await run({ src: { data: new Float32Array(2 ** 20).fill(0.1), width: 1024, height: 1024 } });
  expect(data[0]).toBeCloseTo(0.1, 6);
});

test("a reduction inside another's term is shared out", async () => {
  const brightestRow = pipeline({ src: image(u8, 3) }, ({ src }) =>
    toArray(u32, [1], () => maximum(range(src.height), (y) => 1 + sum(range(src.width), (x) => src(x, y, 1)))),
  );
  expect((await check(brightestRow, { src: picture(1003, 9, Uint8Array, 3) })).mostLoads).toBeLessThanOrEqual(8);
});

describe("`for` loops over an image", { timeout: 30_000 }, () => {
  const statistics = pipeline({ src: image(u8) }, ({ src }) => {
    let [total, bright, least, most] = [7, 0, 200, 3];
    for (let y = 1; y <= src.height - 2; y++) {
      total -= y;
      for (let x = 1; x < src.width - 1; x++) {
        const value = src(x, y);
        total += value;
        if (value > 100) bright++;
        if (value < least) least = value;
        most = Math.max(most, value);
      }
    }
    return toArray(i32, [4], (i) => [total, bright, least, most][i]);
  });

  test.each([
    [301, 17],
    [2, 9],
    [9, 2],
  ])("are shared out at %i × %i", async (width, height) => {
    expect((await check(statistics, { src: picture(width, height) })).mostLoads).toBeLessThanOrEqual(24);
  });

  test("keep their order where it shows", async () => {
    const ordered = pipeline({ src: image(u8) }, ({ src }) => {
      let [most, where, real, lagging, count] = [-1, 0, f32(src(0, 0)), 0, 0];
      for (let y = 0; y < src.height; y++) {
        for (let x = 0; x < src.width; x++) {
          if (src(x, y) > most) [most, where] = [src(x, y), x];
          real += 1e6 + src(x, y);
          lagging += count;
          count += src(x, y);
        }
      }
      return toArray(f32, [4], (i) => f32([most, where, real, lagging][i]));
    });
    await check(ordered, { src: picture(31, 7) });
  });
});

describe("a scatter over an image", { timeout: 30_000 }, () => {
  const histogram = (bins, type, amount) =>
    pipeline({ src: image(u16) }, ({ src }) =>
      toArray(
        type,
        [bins],
        scatter(everywhere(src), (x, y) => ({ at: [src(x, y) % bins], add: amount(src(x, y)) })),
      ),
    );
  const args = { src: picture(301, 37, Uint16Array, 1, 65536) };

  test.each([
    ["counts", u32, () => 1, 0],
    ["64-bit sums", f64, (v) => v * v - 2 ** 30, 0],
    ["real sums", f32, (v) => f32(v) / 7, 1e-5],
  ])("adds %s in each workgroup's own bins", async (_, type, amount, error) => {
    const { kernels, mostLoads } = await check(histogram(100, type, amount), args, {}, error);
    expect(kernels.some(({ shared }) => shared.some(({ atomic }) => atomic))).toBe(true);
    expect(mostLoads).toBeLessThanOrEqual(24);
  });

  test.each([
    [2, 35],
    [9, 4],
  ])("is shared out from row %i to %i, which data chooses", async (top, bottom) => {
    const inRows = pipeline({ src: image(u16), rows: array(u16, [2]) }, ({ src, rows }) =>
      toArray(
        u32,
        [64],
        scatter([range(src.width), range(rows(0), rows(1))], (x, y) => ({ at: [src(x, y) >> 10], add: 1 })),
      ),
    );
    const rows = { data: Uint16Array.of(top, bottom), shape: [2] };
    expect((await check(inRows, { ...args, rows })).mostLoads).toBeLessThanOrEqual(40);
  });

  test("adds f64 in bands of rows", async () => {
    const { mostLoads } = await check(
      histogram(10, f64, (v) => f64(v) / 8),
      { src: picture(5, 320, Uint16Array, 1, 65536) },
      { f64: true },
    );
    expect(mostLoads).toBeLessThan(5 * 320);
  });

  test("adds to device memory if its bins would not fit", async () => {
    const { kernels, mostLoads } = await check(
      histogram(20000, u32, () => 1),
      args,
    );
    expect(kernels.flatMap(({ shared }) => shared)).toEqual([]);
    expect(mostLoads).toBeLessThanOrEqual(24);
  });
});

describe.each([false, true])("a scan, reversed: %s", { timeout: 30_000 }, (reverse) => {
  test.each([1, 16, 17, 5000])("of one line of %i runs in chunks", async (length) => {
    const running = pipeline({ a: array(u8, ["n"]) }, ({ a }) => {
      const both = scan({
        axis: 0,
        over: range(a.shape[0]),
        reverse,
        first: (i) => [7 * a(i), 300],
        next: ([total, least], i) => [total + a(i), Math.min(least, a(i))],
      });
      return toArray(u32, [a.shape[0], 2], (i, which) => both(i)[which]);
    });
    const { mostLoads } = await check(running, { a: { data: noise(Uint8Array, length, 256), shape: [length] } });
    expect(mostLoads).toBeLessThanOrEqual(200);
  });

  test("along rows runs in chunks", async () => {
    const rows = pipeline({ src: image(u8, 3) }, ({ src }) =>
      toImage(
        u32,
        [src.width, src.height, 3],
        scan({
          axis: 0,
          over: range(src.width),
          reverse,
          first: (x, y, c) => src(x, y, c),
          next: (left, x, y, c) => left + src(x, y, c),
        }),
      ),
    );
    expect((await check(rows, { src: picture(203, 5, Uint8Array, 3) })).mostLoads).toBeLessThanOrEqual(120);
  });
});

describe("without f64", { timeout: 30_000 }, () => {
  const src = picture(32, 16);

  test("the host computes with scalars and with reductions' results", async () => {
    const centred = pipeline({ src: image(u8), gain: scalar(f32) }, ({ src, gain }) => {
      const mean = sum(everywhere(src), src) / (src.width * src.height);
      // In f32 the difference would be 0.
      return toImage(f32, [src.width, src.height], (x, y) => src(x, y) * (mean + 1e9 + Math.sin(gain * 1e8) - 1e9));
    });
    await check(centred, { src, gain: 3 }, {}, 1e-6);
  });

  test.each([0.2, 51 / 256, 0.2 + 2 ** -50, 0, -1, 1e30, Infinity, Number.NaN])(
    "a quotient meets %f as in JavaScript",
    async (limit) => {
      const tests = (q, t) =>
        (q < t ? 1 : 0) + (q <= t ? 2 : 0) + (q === t ? 4 : 0) + (q > t ? 8 : 0) + (q >= t ? 16 : 0);
      const compared = pipeline({ limit: scalar(f32) }, ({ limit }) =>
        toImage(u8, [60, 11, 3], (x, y) => [
          tests(x / 255, limit),
          tests(x / 256, limit),
          tests((x - 3) / (y - 1), limit),
        ]),
      );
      await check(compared, { limit });
    },
  );

  test("f64 at each pixel is refused with a remedy, and runs where the device has it", async () => {
    const precise = pipeline({ src: image(u8) }, ({ src }) =>
      toImage(u8, [src.width, src.height], (x, y) => Math.sqrt(f64(src(x, y)))),
    );
    await expect(simulate(tracePipeline(precise))).rejects.toMatchObject({
      code: "gpu-lacks-f64",
      remedy: expect.stringContaining("f32"),
      file: expect.stringContaining("schedules.test.js"),
    });
    await check(precise, { src }, { f64: true });
  });
});

test.each([{}, { narrowStorage: true }])(
  "narrow outputs of any shape are right with %o",
  { timeout: 30_000 },
  async (device) => {
    const value = (x, y, c) => x * 7 + y * 31 + c;
    const sized = (output) => pipeline({ w: scalar(i32), h: scalar(i32) }, ({ w, h }) => output(w, h));
    for (const channels of [1, 2, 3, 5, 8])
      await check(
        sized((w, h) => toImage(u8, [w, h, channels], value)),
        { w: 7, h: 3 },
        device,
      );
    const { kernels } = await check(
      sized((w, h) => toArray(u16, [h, w, 3], value)),
      { w: 7, h: 3 },
      device,
    );
    expect(kernels[0].signature.resources[0].bits).toBe(device.narrowStorage ? 16 : 32);
  },
);

test("a kernel with more buffers than the device binds runs all the same", async () => {
  const blend = pipeline({ layers: Array.from({ length: 11 }, () => image(u8, 3)) }, ({ layers }) =>
    toImage(u16, [layers[0].width, layers[0].height, 3], (x, y, c) =>
      layers.reduce((total, layer, at) => total + at * layer(x, y, c), 0),
    ),
  );
  const { kernels } = await check(blend, {
    layers: Array.from({ length: 11 }, (_, at) => picture(9 + at, 5, Uint8Array, 3)),
  });
  expect(kernels.map(({ signature }) => signature.resources.length)).toEqual([BASELINE_GPU.storageBuffers]);
});

test("an image past the usual sizes and the device's limits is right", { timeout: 30_000 }, async () => {
  const soft = pipeline({ src: image(u8) }, ({ src }) => {
    const across = func((x, y) => src(x - 1, y) + src(x, y) + src(x + 1, y));
    return toImage(u16, [src.width, src.height], (x, y) => across(x, y - 1) + across(x, y) + across(x, y + 1));
  });
  await check(soft, { src: picture(3, 17000) }, { bindingBytes: 16384, groups: 7 });
});

test("rows start on words, though their length was computed with reals", { timeout: 30_000 }, async () => {
  const zoomed = pipeline({ src: image(u8, 3), zoom: scalar(f32, 1.3) }, ({ src, zoom }) => {
    const reach = range(-Math.ceil(zoom), Math.ceil(zoom) + 1);
    const tall = func((x, y, c) => maximum(reach, (j) => src(x, y + j, c)));
    const size = [Math.ceil(src.width * zoom), src.height, 3];
    return toImage(u8, size, (x, y, c) => maximum(reach, (i) => tall(x + i, y, c)));
  });
  await check(zoomed, { src: picture(13, 5, Uint8Array, 3) });
});

test("so do a tile's rows, though its origin was", { timeout: 30_000 }, async () => {
  const dilated = pipeline({ src: image(u16), r: scalar(i32, 2) }, ({ src, r }) => {
    const around = src.edge("repeat");
    const peak = func((x, y) => maximum([range(-1, 2), range(-r, r + 1)], (i, j) => around(x + i, y + j)) & 255);
    const lower = func((x, y) => peak(x + 1, y + r));
    const mixed = (x, y) => 3 * lower(x + 1, y) + lower(x, 2 * y);
    return [
      toArray(u8, [1, (src.width + 1) >> 1], (y, x) => mixed(x, y)),
      toArray(u8, [(src.height + 1) >> 1, src.width], (y, x) => mixed(x, y)),
    ];
  });
  const args = { src: picture(13, 5, Uint16Array, 1, 60000) };
  const run = await simulate(tracePipeline(dilated), { workgroupBytes: 2 ** 15 });
  const elementsOf = (results) => results.map(({ data }) => [...data]);
  expect(elementsOf(await run(args))).toEqual(elementsOf(interpret(dilated, args)));
});

test("signatures name what a kernel captures, and names reach a shader only as harmless text", () => {
  const name = "a\n}*/\\\u2028 fn";
  const graded = pipeline({ [name]: image(u8), grade: { gains: [scalar(i32), scalar(u8)] } }, (inputs) =>
    toImage(u8, [4, 4], (x, y) => (inputs[name](x, y) * inputs.grade.gains[1]) >> 3),
  );
  const explained = () => {
    const { graph, signature } = tracePipeline(graded);
    return explainForGpu(graph, signature, { reproducible: false, tolerance: 0 }, BASELINE_GPU);
  };
  const text = explained();
  expect(text).toMatch(/\+\d+ b32 \$grade\.gains\.1\n/);
  expect(text).toMatch(/ 4,194,304 read from a/);
  expect(text).toMatch(/ 16 written to output\n/);
  expect(text.slice(text.indexOf("  WGSL"))).toMatch(/var<storage, read> a_fn_r\d: array<i32>; \/\/ a\?}\*\/\?\? fn\n/);
  expect(explained().match(/Kernel 1 of 1: \w+/)[0]).toBe(text.match(/Kernel 1 of 1: \w+/)[0]);
});

describe("an input in a texture", () => {
  const resourcesFor = (src, define) => {
    const { graph, signature } = tracePipeline(
      pipeline({ src }, (inputs) => toImage(u8, [9, 9], (x, y) => define(inputs.src, x, y))),
    );
    const textures = new Map([[0, { format: "rgba8unorm", texel: "unorm8" }]]);
    const { kernels } = compileToGpu(graph, signature, { reproducible: false, tolerance: 0 }, "fast", BASELINE_GPU, {
      textures,
    });
    return kernels[0].signature.resources;
  };

  test.each([
    ["repeat", ["repeat"]],
    ["symmetric", ["symmetric"]],
    ["mirror", []],
  ])("leaves the edge rule %s to the samplers %j", (rule, edges) => {
    const resources = resourcesFor(image(u8, 4), (src, x, y) => src.edge(rule)(x - 3, y - 3, 2));
    expect(resources.flatMap(({ edge }) => edge ?? [])).toEqual(edges);
  });

  test.each([
    ["texture-channels", image(u8, 5)],
    ["texture-channels", array(u8, ["h", "w", "c"])],
    ["texture-format", image(u16, 4)],
  ])("is refused with %s if it cannot be one", (code, src) => {
    const refusal = refusalOf(() => resourcesFor(src, (read, x, y) => read(x, y, 0)));
    expect(refusal).toMatchObject({ code, message: expect.stringContaining("`src`") });
  });
});
