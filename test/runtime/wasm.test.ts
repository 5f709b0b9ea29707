import { cachedDataVersionTag, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { describe, expect, test, vi } from "vitest";
import { currentPool } from "../../src/runtime/wasm/pool.ts";
import {
  doubling,
  element,
  input,
  LONG,
  MEDIUM,
  meet,
  program,
  ramp,
  real,
  runnerOf,
  setStatus,
  whole,
} from "./programs.ts";

const workers = [];
process.on("worker", (worker) => workers.push(worker));

const doubled = (length) => ramp(length).data.map((value) => 2 * value);
const memoryBytes = () => currentPool().heap.memory.grow(0) * 65536;
const nextTurn = () => new Promise((resolve) => setImmediate(resolve));

async function settlesWithoutEventLoop(promise) {
  let isSettled = false;
  promise.then(() => {
    isSettled = true;
  });
  for (let tick = 0; tick < 20; tick++) await undefined;
  const result = isSettled;
  await promise;
  return result;
}

test("a small call runs on one thread and starts no worker", async () => {
  const { data } = await runnerOf(program({ value: whole("threads") }))({ src: ramp(3) });
  await nextTurn();
  expect([...data]).toEqual([1, 1, 1]);
  expect(workers).toEqual([]);
});

test("a medium call runs inline, and does not wait for helpers that have yet to start", async () => {
  const call = runnerOf(program({ value: whole("threads") }))({ src: ramp(3), work: MEDIUM });
  expect(await settlesWithoutEventLoop(call)).toBe(true);
  expect([...(await call).data]).toEqual([2, 2, 2]);
});

test("a long call leaves the event loop free", async () => {
  const call = runnerOf(doubling)({ src: ramp(1000), work: LONG });
  expect(await settlesWithoutEventLoop(call)).toBe(false);
  expect((await call).data).toEqual(doubled(1000));
});

describe.each([
  ["inline", MEDIUM],
  ["on a worker", LONG],
])("led %s", (_, work) => {
  test("every thread takes part", async () => {
    const run = runnerOf(program({ before: meet(3), value: "(local.get $index)" }), { threads: 3 });
    expect([...(await run({ src: ramp(3), work })).data]).toEqual([0, 1, 2]);
  });

  test("every task runs exactly once", async () => {
    const counting = program({ value: `(i32.atomic.rmw.add ${element("input")} (i32.const 1))` });
    for (const length of [1, 2, 3, 5, 64, 100_003]) {
      const { data } = await runnerOf(counting, { threads: 3 })({ src: ramp(length), work });
      expect(data.every((value, index) => value === index)).toBe(true);
    }
  });

  test("threads have scratch of their own, however large", async () => {
    const last = `(i32.add (local.get $held) (i32.sub ${whole("knob")} (i32.const 4)))`;
    const before = `(local.set $held (call $allocate ${real("knob")})) (i32.store ${last} (local.get $index)) ${meet(2)}`;
    const scratching = program({
      before,
      value: `(i32.add (i32.load ${last}) (i32.and (local.get $held) (i32.const 63))) (call $release)`,
    });
    for (const knob of [4, 100, 2 ** 21, 2 ** 27, 2 ** 30]) {
      expect([...(await runnerOf(scratching)({ src: ramp(2), work, knob })).data]).toEqual([0, 1]);
    }
  });

  test.each([0, 1])("running out of memory in task %i rejects the call and leaks nothing", async (task) => {
    const greedy = program({
      main: "(drop (call $allocate (f64.const 2e9)))",
      before: `${meet(2)} (if (i32.eq (local.get $index) (i32.const ${task}))
        (then (drop (call $allocate ${real("knob")})) (call $release)))`,
      value: "(local.get $index)",
    });
    for (const knob of [3e9, 1e30, Infinity]) {
      await expect(runnerOf(greedy)({ src: ramp(2), work, knob })).rejects.toMatchObject({
        name: "CalotypeError",
        code: "out-of-memory",
      });
    }
    expect([...(await runnerOf(greedy)({ src: ramp(2), work, knob: 2e9 })).data]).toEqual([0, 1]);
  });

  test.each([0, 1])("a trap in task %i rejects the call", async (task) => {
    const before = `${meet(2)} (if (i32.eq (local.get $index) (i32.const ${task})) (then unreachable))`;
    await expect(runnerOf(program({ before, value: input }))({ src: ramp(2), work })).rejects.toMatchObject({
      code: "internal",
      message: expect.stringContaining("unreachable"),
    });
    expect((await runnerOf(doubling)({ src: ramp(9), work })).data).toEqual(doubled(9));
  });

  test("a status rejects the call with its fault, and leaves into alone", async () => {
    const faults = ["first", "second"].map((code) => ({ code, message: "No.", remedy: "Yes.", stage: "look" }));
    const into = ramp(4);
    const call = runnerOf(program({ main: setStatus(2), value: "(i32.const 9)", faults }))(
      { src: ramp(4), work },
      { into },
    );
    await expect(call).rejects.toMatchObject({ code: "second", stage: "look" });
    expect(into).toEqual(ramp(4));
  });
});

test("tables are in place", () => {
  for (const length of [3, 5000]) {
    const run = runnerOf(program({ value: `(i32.load ${element("table")})`, tables: [doubled(length)] }));
    expect(run.sync({ src: ramp(length) }).data).toEqual(doubled(length));
  }
  const run = runnerOf(program({ value: input, tables: [new Int32Array(0)] }));
  expect(run.sync({ src: ramp(2) })).toEqual(ramp(2));
});

test("the general program is built once, when a call does not fit the fast one", () => {
  const general = vi.fn(() => program({ value: "(i32.const 7)" }));
  const run = runnerOf(doubling, { general });
  expect([...run.sync({ src: ramp(2) }).data]).toEqual([0, 2]);
  expect(general).not.toHaveBeenCalled();
  for (let call = 0; call < 2; call++) expect([...run.sync({ src: ramp(2), fits: 0 }).data]).toEqual([7, 7]);
  expect(general).toHaveBeenCalledOnce();
});

test("calls of every kind overlap", async () => {
  const lengths = Array.from({ length: 30 }, (_, index) => 1 + 1777 * index);
  const long = lengths.map((length) => runnerOf(doubling, { threads: 3 })({ src: ramp(length), work: LONG }));
  for (const length of lengths) {
    expect(
      runnerOf(doubling)
        .sync({ src: ramp(length), work: LONG })
        .data.at(-1),
    ).toBe(2 * (length - 1));
    await nextTurn();
  }
  const results = await Promise.all(long);
  expect(results.map(({ data }) => data.every((value, index) => value === 2 * index))).not.toContain(false);
  expect(results.map(({ data }) => data.length)).toEqual(lengths);
});

test("a buffer transferred while its call waits is refused", async () => {
  const src = ramp(8);
  const call = runnerOf(doubling)({ src, work: LONG });
  structuredClone(src.data, { transfer: [src.data.buffer] });
  await expect(call).rejects.toMatchObject({ code: "detached-buffer" });
});

test("compiling leaves V8's flags as they were", () => {
  for (const flag of ["--no-wasm-lazy-compilation", "--wasm-lazy-compilation"]) {
    setFlagsFromString(flag);
    const before = cachedDataVersionTag();
    runnerOf(doubling);
    expect(cachedDataVersionTag()).toBe(before);
  }
});

// wabt is itself WebAssembly, which V8 optimizes in the background as it gets hot.
test("compiling does not disturb the optimization of other modules", () => {
  for (let value = 0; value < 300; value++) {
    expect(runnerOf(program({ value: `(i32.const ${value})` })).sync({ src: ramp(1) }).data[0]).toBe(value);
  }
});

test.each(["leader", "helper"])("the death of the %s rejects the call, and later calls work", async (victim) => {
  const survivor = runnerOf(doubling);
  const stuck = runnerOf(program({ before: meet(3), value: input }))({ src: ramp(2), work: LONG });
  const waiting = survivor({ src: ramp(5), work: LONG });
  await nextTurn();
  // The first round finds the workers of the tests above, and a helper was the first of them to start.
  const [helper, leader] = workers.filter((worker) => worker.threadId !== -1);
  const rejection = expect(stuck).rejects.toMatchObject({ code: "worker-stopped" });
  await { helper, leader }[victim].terminate();
  await rejection;
  expect((await waiting).data).toEqual(doubled(5));
  expect(survivor.sync({ src: ramp(5) }).data).toEqual(doubled(5));
  await vi.waitFor(() => expect(workers.filter((worker) => worker.threadId !== -1)).toHaveLength(2));
});

test("memory stays flat over many calls", () => {
  const run = runnerOf(doubling, { threads: 1 });
  const src = ramp(1000);
  run.sync({ src });
  const before = memoryBytes();
  for (let call = 0; call < 10_000; call++) run.sync({ src });
  expect(memoryBytes()).toBe(before);
});

test("the tables of collected pipelines are freed", async () => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  const hoarding = program({ value: input, tables: [new Uint8Array(2 ** 22)] });
  const before = memoryBytes();
  for (let round = 0; round < 20; round++) {
    await runnerOf(hoarding)({ src: ramp(2), work: LONG });
    collectGarbage();
    await nextTurn();
  }
  expect(memoryBytes() - before).toBeLessThan(5 * 2 ** 22);
});
