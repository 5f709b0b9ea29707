"use calotype";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { array, compile, f32, frame, i32, image, pipeline, scalar, toArray, toFrame, toImage, u8, u16 } from "calotype";
import { afterEach, describe, expect, test, vi } from "vitest";
import blur from "../../examples/blur.ts";
import equalize from "../../examples/equalize.ts";
import rotate90 from "../../examples/rotate90.ts";
import { tracePipeline } from "../../src/language/trace-pipeline.ts";
import { outOfDeviceMemory } from "../../src/runtime/gpu/driver.ts";
import * as binding from "../../src/runtime/gpu/vulkan/node-binding.ts";
import { GPU_BACKENDS, GPU_TARGETS, isValidating, noVulkan, noWebGpu, validationMessages } from "../support/gpu.ts";
import { noiseImage } from "../support/images.ts";
import { deviceWith } from "./support.ts";

const refusal = (code) => ({ name: "CalotypeError", code });
const onCpu = async (declared, args) => (await compile(declared, { target: "wasm" }))(args);
const src = noiseImage(37, 11);

const SQUARES = Array.from({ length: 256 }, (_, value) => (value * value) % 241);
const lookUp = pipeline({ src: image(u8), unused: image(u8) }, ({ src }) =>
  toImage(u8, [src.width, src.height], (x, y) => SQUARES[src(x, y)]),
);
const head = pipeline({ list: array(f32, ["n"]), from: scalar(i32, 0) }, ({ list, from }) =>
  toArray(f32, [2], (index) => list(from + index)),
);

afterEach(() => vi.restoreAllMocks());

describe.each(["vulkan", "webgpu"])("on %s", { timeout: 120_000 }, (target) => {
  const onDevice = test.skipIf(!GPU_TARGETS.includes(target));
  const spyOnDriver = async (method) => vi.spyOn((await GPU_BACKENDS[target].currentGpu()).driver, method);

  onDevice("a chain of resident results moves nothing until it is read", async () => {
    const [smooth, spread] = await Promise.all([blur, equalize].map((each) => compile(each, { target })));
    const first = await smooth({ src }, { resident: true });
    const [writes, reads] = [await spyOnDriver("write"), await spyOnDriver("read")];
    const last = await smooth({ src: await spread({ src: first }, { resident: true }) }, { resident: true });
    expect([writes.mock.calls, reads.mock.calls]).toEqual([[], []]);
    expect({ ...last }).toEqual({ width: 37, height: 11, channels: 1 });
    expect(await last.read()).toEqual(
      await onCpu(blur, { src: await onCpu(equalize, { src: await onCpu(blur, { src }) }) }),
    );
  });

  onDevice("frames, arrays and trees of them may be resident", async () => {
    const split = pipeline(frame("I420P10"), (video) => ({
      same: toFrame("I420P10", [video.width, video.height], video),
      rows: [toArray(u16, [video.height], (y) => video.y(0, y))],
    }));
    const join = pipeline({ same: frame(["NV12", "I420P10"]), rows: [array(u16, ["n"])] }, ({ same, rows }) =>
      toImage(u16, [same.width, same.height], (x, y) => same.y(x, y) + same.v(x >> 1, y >> 1) + rows[0](y)),
    );
    const video = { format: "I420P10", width: 5, height: 3, data: noiseImage(27, 1, 1, Uint16Array).data };
    const resident = await (await compile(split, { target }))(video, { resident: true });
    const expected = await onCpu(split, video);
    expect(await resident.same.read()).toEqual(expected.same);
    expect(await (await compile(join, { target }))(resident)).toEqual(await onCpu(join, expected));
  });

  onDevice("into reuses a resident result, which a call that fails leaves as it was", async () => {
    const run = await compile(head, { target });
    const list = { data: Float32Array.of(5, 6, 7), shape: [3] };
    const into = await run({ list }, { resident: true });
    expect(await run({ list, from: 1 }, { resident: true, into })).toBe(into);
    await expect(run({ list, from: 2 }, { into })).rejects.toMatchObject(refusal("index-out-of-range"));
    expect(await into.read()).toEqual({ data: Float32Array.of(6, 7), shape: [2] });
    await expect(run({ list: into }, { into })).rejects.toMatchObject(refusal("into-overlaps-input"));
    await expect(run({ list }, { into: await into.read(), resident: true })).rejects.toMatchObject(
      refusal("wrong-into"),
    );
  });

  onDevice("a resident result is checked like any argument, and serves only its own target", async () => {
    const run = await compile(blur, { target });
    const resident = await run({ src }, { resident: true });
    await expect((await compile(rotate90, { target }))({ src: resident })).rejects.toMatchObject(
      refusal("wrong-channels"),
    );
    for (const other of ["wasm", ...GPU_TARGETS].filter((each) => each !== target)) {
      const elsewhere = await compile(blur, { target: other });
      await expect(elsewhere({ src: resident })).rejects.toMatchObject(refusal("resident-elsewhere"));
    }
    expect(() => run.sync({ src })).toThrow(/await run/);
  });

  onDevice("a call uploads only the rows that it is given, of inputs that it reads, and a table once", async () => {
    const run = await compile(lookUp, { target });
    const window = { data: noiseImage(1000, 10).data, width: 8, height: 10, stride: 1000 };
    const args = { src: window, unused: noiseImage(500, 500) };
    expect(await run(args)).toEqual(await onCpu(lookUp, args));
    const writes = await spyOnDriver("write");
    await run(args);
    expect(writes.mock.calls.map(([, , bytes]) => bytes.length)).toEqual([80]);
  });

  onDevice.each([1200, 1201])(
    "a crop of an image %i wide uploads little more than the rows that it reads",
    async (width) => {
      const crop = pipeline({ src: image(u8), top: scalar(i32) }, ({ src, top }) =>
        toImage(u16, [30, 20], (x, y) => src(x + 500, top + y - 1) + src(x + 501, top + y + 1)),
      );
      const [run, large] = [await compile(crop, { target }), noiseImage(width, 1000)];
      const writes = await spyOnDriver("write");
      for (const top of [400, -5, 990, 5000])
        expect(await run({ src: large, top })).toEqual(await onCpu(crop, { src: large, top }));
      expect(Math.max(...writes.mock.calls.map(([, , bytes]) => bytes.length))).toBeLessThan(70 * width);
    },
  );

  onDevice("a second compile builds no kernel, and a second call allocates nothing", async () => {
    const run = await compile(equalize, { target });
    const expected = await run({ src });
    const spies = [await spyOnDriver("createKernel"), await spyOnDriver("createBuffer")];
    expect(await (await compile(equalize, { target }))({ src })).toEqual(expected);
    expect(spies.map(({ mock }) => mock.calls)).toEqual([[], []]);
    expect(run.target).toBe(target);
  });

  onDevice("the memory of a resident result is reused once the result is collected", async () => {
    setFlagsFromString("--expose-gc");
    const { gpu, compile: compileHere } = await deviceWith(target);
    const run = await compileHere(tracePipeline(blur));
    const give = vi.spyOn(gpu, "give");
    await run({ src }, { resident: true });
    const given = give.mock.calls.length;
    await vi.waitFor(() => {
      runInNewContext("gc")();
      expect(give.mock.calls.length).toBe(given + 1);
    }, 20_000);
    expect(await run({ src })).toEqual(await onCpu(blur, { src }));
  });

  onDevice.each([
    ["dispatch", { groups: 2 }],
    ["binding", { bindingBytes: 2 ** 17 }],
  ])("work is split past the %s limit", async (_, limits) => {
    const { driver, compile: compileHere } = await deviceWith(target, limits);
    const dispatches = vi.spyOn(driver, "dispatch");
    for (const [declared, args] of [
      [blur, { src: noiseImage(701, 523) }],
      [equalize, { src: noiseImage(701, 523) }],
      [rotate90, { src: noiseImage(301, 203, 4) }],
    ]) {
      expect(await (await compileHere(tracePipeline(declared)))(args)).toEqual(await onCpu(declared, args));
    }
    const sent = dispatches.mock.calls.map(([dispatch]) => dispatch);
    expect(Math.max(...sent.flatMap(({ groups }) => groups))).toBeLessThanOrEqual(limits.groups ?? Infinity);
    const lengths = sent.flatMap(({ bound }) => bound.map(({ bytes }) => bytes));
    expect(Math.max(...lengths)).toBeLessThanOrEqual(limits.bindingBytes ?? Infinity);
  });

  onDevice("what cannot be split is refused, and later calls work", async () => {
    const anywhere = pipeline(image(i32), (map) => toImage(i32, [4, 4], (x, y) => map(map(x, y), map(y, x))));
    const run = await (await deviceWith(target, { bindingBytes: 4096, bufferBytes: 2 ** 20 })).compile(
      tracePipeline(anywhere),
    );
    await expect(run(noiseImage(100, 100, 1, Int32Array))).rejects.toThrow(/reach across 40000 bytes/);
    await expect(run(noiseImage(600, 600, 1, Int32Array))).rejects.toMatchObject(refusal("too-large"));
    const small = noiseImage(9, 9, 1, Int32Array);
    expect(await run(small)).toEqual(await onCpu(anywhere, small));
  });

  onDevice("a kernel with more buffers than the device can bind still runs", async () => {
    const layers = Array.from({ length: 40 }, (_, index) => noiseImage(9 + index, 5));
    const total = pipeline(
      layers.map(() => image(u8)),
      (all) => toImage(u16, [all[0].width, all[0].height], (x, y) => all.reduce((sum, layer) => sum + layer(x, y), 0)),
    );
    expect(await (await compile(total, { target }))(layers)).toEqual(await onCpu(total, layers));
  });

  onDevice("a call that finds no memory frees the spare buffers and tries once more", async () => {
    const { driver, compile: compileHere } = await deviceWith(target, { name: "short of memory" });
    const run = await compileHere(tracePipeline(blur));
    await run({ src: noiseImage(300, 300) });
    const fail = () => {
      throw outOfDeviceMemory("the test says so.");
    };
    const [creations, destructions] = [vi.spyOn(driver, "createBuffer"), vi.spyOn(driver, "destroy")];
    creations.mockImplementationOnce(fail);
    expect(await run({ src })).toEqual(await onCpu(blur, { src }));
    expect(destructions.mock.calls.length).toBeGreaterThanOrEqual(2);
    creations.mockImplementation(fail);
    await expect(run({ src: noiseImage(300, 300) })).rejects.toMatchObject(refusal("out-of-memory"));
  });

  onDevice("onTimings is given a time for each launch", async () => {
    const dispatches = await spyOnDriver("dispatch");
    const onTimings = vi.fn();
    await (await compile(equalize, { target }))({ src }, { onTimings });
    const timing = {
      kernel: expect.stringMatching(/^\w+$/),
      milliseconds: expect.toSatisfy((time) => time >= 0 && time < 1e5),
    };
    expect(onTimings.mock.calls).toEqual([[dispatches.mock.calls.map(() => timing)]]);
  });

  onDevice("a lost device is an error, after which a new compile works", async () => {
    const run = await compile(blur, { target });
    const resident = await run({ src }, { resident: true });
    if (target === "webgpu") run.device.destroy();
    else {
      const { callElsewhere } = binding;
      vi.spyOn(binding, "callElsewhere").mockImplementationOnce(async (name, ...args) => {
        await callElsewhere(name, ...args);
        throw new binding.VulkanFailure(name, -4);
      });
    }
    await expect(run({ src })).rejects.toMatchObject(refusal("device-lost"));
    await expect(resident.read()).rejects.toMatchObject(refusal("device-lost"));
    const again = await compile(blur, { target });
    await expect(again({ src: resident })).rejects.toMatchObject(refusal("device-lost"));
    expect(await again({ src })).toEqual(await onCpu(blur, { src }));
  });
});

test.skipIf(noWebGpu)("a texture of the pipeline's device is an image", async () => {
  const run = await compile(blur, { target: "webgpu" });
  const textureOf = (format, usage) => run.device.createTexture({ format, size: [37, 11], usage });
  const texture = textureOf("r8unorm", 1 | 2);
  run.device.queue.writeTexture({ texture }, src.data, { bytesPerRow: 37 }, [37, 11]);
  expect(await run({ src: texture })).toEqual(await onCpu(blur, { src }));
  await expect(run({ src: textureOf("r8unorm", 2) })).rejects.toThrow(/COPY_SRC/);
  await expect(run({ src: textureOf("bgra8unorm", 1) })).rejects.toMatchObject(refusal("wrong-format"));
  await expect(run({ src: textureOf("r32float", 1) })).rejects.toMatchObject(refusal("wrong-element-type"));
  texture.destroy();
  await expect(run({ src: texture })).rejects.toMatchObject(refusal("wrong-argument"));
  expect(await run({ src })).toEqual(await onCpu(blur, { src }));
});

test.skipIf(noVulkan || !isValidating)("the validation layer does speak of a fault", async () => {
  const { driver } = await GPU_BACKENDS.vulkan.currentGpu();
  const buffer = driver.createBuffer(256);
  driver.copy({ buffer, offset: 0 }, { buffer, offset: 4 }, 16);
  await driver.finish();
  expect(validationMessages()).toMatch(/VUID-vkCmdCopyBuffer/);
});

test.each([{ resident: true }, { onTimings: () => undefined }, { resident: 1 }])(
  "a CPU refuses %o",
  async (options) => {
    await expect((await compile(blur, { target: "wasm" }))({ src }, options)).rejects.toMatchObject(
      refusal("bad-option"),
    );
  },
);
