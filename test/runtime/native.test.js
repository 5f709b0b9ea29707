"use calotype";
import {
  array,
  clamp,
  compile,
  f32,
  f64,
  func,
  i8,
  i16,
  i32,
  image,
  pipeline,
  scalar,
  toArray,
  toImage,
  u8,
  u16,
} from "calotype";
import { describe, expect, test } from "vitest";
import { sharedPool } from "../../src/api/native-backend.ts";
import { fingerprintOf } from "../../src/api/node-fingerprint.ts";
import { NATIVE_IMPORTS } from "../../src/base/native-abi.ts";
import { compileToLlvm } from "../../src/compiler/native.ts";
import { tracePipeline } from "../../src/language/trace-pipeline.ts";
import { hostProcessor } from "../../src/llvm/processor.ts";
import { compileObject } from "../../src/llvm/toolchain.ts";
import { loadObject } from "../../src/runtime/native/loader.ts";
import { guarded } from "../support/guarded.ts";
import { noNative } from "../support/native.ts";

const vector = (data) => ({ data, shape: [data.length] });

function avx2Text(declared, reproducible = false) {
  const { graph, signature } = tracePipeline(declared);
  return compileToLlvm(graph, signature, { reproducible, tolerance: 0 }, "fast", { level: "avx2", features: [] }).ir;
}

const SCRAMBLE = Array.from({ length: 256 }, (_, index) => (index * 167 + 13) % 256);

/** Each formula of two neighbours, with its element type and the instruction that AVX2 has for it. */
const IDIOMS = [
  ["pavg.b", u8, (a, b) => (a + b + 1) >> 1],
  ["uadd.sat", u8, (a, b) => Math.min(a + b, 255)],
  ["pmulhu.w", u8, (a, b) => Math.floor((a + b) / 9)],
  ["pmulh.w", i16, (a, b) => (a * b) >> 17],
  ["pmadd.wd", i16, (a, b) => a * 300 + (a >> 3) - b * 77],
  ["pmadd.ub.sw", u8, (a, b) => (a * 77 - b * 29) >> 7],
  ["pshuf.b", u8, (a) => SCRAMBLE[a]],
  ["pshuf.b", i8, (a) => SCRAMBLE[(a >> 2) + 40]],
];
const STORAGE = new Map([
  [u8, Uint8Array],
  [i8, Int8Array],
  [i16, Int16Array],
]);

const overNeighbours = (type, formula) =>
  pipeline({ list: array(type, ["n"]) }, ({ list }) =>
    toArray(i32, [list.shape[0] - 1], (at) => formula(list(at), list(at + 1))),
  );
const overReals = (formula, type = f32) =>
  pipeline({ list: array(type, ["n"]) }, ({ list }) => toArray(type, list.shape, (at) => formula(list(at))));

test.each(IDIOMS)("%s is found", (name, type, formula) => {
  expect(avx2Text(overNeighbours(type, formula))).toContain(name);
});

test.each([
  [true, "a plain value", (v) => v * 3 + 1],
  [false, "a rounded value", (v) => Math.floor(v * 3 + 1)],
  [false, "a compared value", (v) => (v * 3 + 1 < 2 ? 5 : 7)],
  [false, "a coordinate", (v) => SCRAMBLE[u8(v * 3 + 1)]],
  [false, "a value whose range would move", (v) => clamp(v, 0, 0.1) * 10 - 1],
])("fusing is %s for %s", (isFused, _, formula) => {
  expect(avx2Text(overReals(formula)).includes("llvm.fma")).toBe(isFused);
  expect(avx2Text(overReals(formula), true)).not.toContain("llvm.fma");
});

test("a fingerprint follows the program, and not the tracing", () => {
  const prints = [1.5, 1.5, 2.5].map((step) => fingerprintOf(tracePipeline(overReals((v) => v * step))));
  expect(prints[0]).toBe(prints[1]);
  expect(prints[0]).not.toBe(prints[2]);
  const withTable = (last) => fingerprintOf(tracePipeline(overNeighbours(u8, (a) => [1, 2, 5, last][a & 3])));
  expect(withTable(7)).not.toBe(withTable(8));
});

describe.skipIf(noNative)("native code", { timeout: 60_000 }, () => {
  test.each(IDIOMS)("is right with %s", async (_, type, formula) => {
    const data = STORAGE.get(type).from(
      { length: 70_001 },
      (_, at) => (at % 2 ? at * 40_503 : (at >> 1) * 251) >> (at % 3),
    );
    const run = await compile(overNeighbours(type, formula), { target: "native" });
    const expected = Int32Array.from({ length: data.length - 1 }, (_, at) => formula(data[at], data[at + 1]));
    expect(run.sync({ list: vector(guarded(data, "end")) }).data.findIndex((value, at) => value !== expected[at])).toBe(
      -1,
    );
  });

  test("reads no byte beyond a table of the caller's", async () => {
    const lookUp = pipeline({ src: image(u8), table: array(u8, ["n"]) }, ({ src, table }) =>
      toImage(u8, [src.width, src.height], (x, y) => table(Math.min(src(x, y), table.shape[0] - 1))),
    );
    const run = await compile(lookUp, { target: "native" });
    const src = { data: Uint8Array.from(SCRAMBLE), width: 256, height: 1 };
    const { data } = run.sync({ src, table: vector(guarded(Uint8Array.of(5, 6, 7), "end")) });
    expect([...data]).toEqual(SCRAMBLE.map((value) => 5 + Math.min(value, 2)));
  });

  const FUNCTIONS =
    "exp expm1 log log1p log2 log10 cbrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh".split(" ");

  test.each([
    ...FUNCTIONS.map((name) => [name, (v) => Math[name](v)]),
    ["pow", (v) => Math.abs(v) ** v],
    ["atan2", (v) => Math.atan2(v, 0.75)],
    ["hypot", (v) => Math.hypot(v, 0.75)],
  ])("keeps %s within 4 ulp where multiplies and adds are fused", async (_, formula) => {
    for (const [type, Storage, precision] of [
      [f32, Float32Array, 23],
      [f64, Float64Array, 52],
    ]) {
      const data = Storage.from({ length: 10_000 }, (_, at) => Math.sin(at) * 2 ** ((at % 97) / 4 - 12));
      const run = await compile(overReals(formula, type), { target: "native" });
      const actual = run.sync({ list: vector(data) }).data;
      const leastExponent = type === f32 ? -126 : -1022;
      const ulp = (value) => 2 ** (Math.max(Math.floor(Math.log2(Math.abs(value))), leastExponent) - precision);
      const isRight = (value, at) =>
        Object.is(value, actual[at]) || (Number.isFinite(value) && Math.abs(value - actual[at]) <= 4 * ulp(value));
      expect(data[data.map((value) => formula(value)).findIndex((value, at) => !isRight(value, at))]).toBeUndefined();
    }
  });

  test("serves long and short calls that overlap", async () => {
    const blur = pipeline({ src: image(u16), by: scalar(u8) }, ({ src, by }) => {
      const across = func((x, y) => src(x - 1, y) + src(x, y) + src(x + 1, y));
      return toImage(i32, [src.width, src.height], (x, y) => across(x, y - 1) + across(x, y + 1) + by);
    });
    const run = await compile(blur, { target: "native" });
    const flat = (side, by) => ({
      src: { data: new Uint16Array(side * side).fill(by), width: side, height: side },
      by,
    });
    const pending = [1, 2, 3, 4].map((by) => run(flat(3000, by)));
    const short = Array.from({ length: 40 }, (_, index) => run.sync(flat(600, 5 + index)));
    for (const [index, { data }] of [...(await Promise.all(pending)), ...short].entries()) {
      expect(
        Buffer.from(data.buffer).equals(Buffer.from(new Int32Array(data.length).fill(7 * (index + 1)).buffer)),
      ).toBe(true);
    }
  });

  test("refuses a call whose tasks get no memory, and serves the next", async () => {
    const ir = `${Object.values(NATIVE_IMPORTS).join("\n")}
      define i32 @task(ptr %block, i64 %index, ptr %scratch) {
        %bytes = load double, ptr %block
        %memory = call ptr @reserve(ptr %scratch, double %bytes)
        %isRefused = icmp eq ptr %memory, null
        %status = zext i1 %isRefused to i32
        ret i32 %status
      }
      define i32 @main(ptr %block, ptr %scratch, ptr %pool, i32 %threads) {
        %status = call i32 @parallel(ptr %pool, i32 %threads, ptr @task, ptr %block, i64 64, ptr %scratch)
        ret i32 %status
      }`;
    const pool = await sharedPool(hostProcessor());
    const main = loadObject(await compileObject(ir, hostProcessor()), pool.imports).address("main");
    for (const threads of [1, 4]) {
      const refused = pool.delegate(main, Float64Array.of(2 ** 60), threads);
      await expect(refused).rejects.toMatchObject({ code: "out-of-memory" });
      expect(pool.lead(main, Float64Array.of(1000), threads)).toBeGreaterThanOrEqual(0);
    }
  });
});
