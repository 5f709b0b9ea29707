import createWabt from "wabt";
import { createRunner } from "../../src/runtime/runner.ts";
import { createWasmEngine } from "../../src/runtime/wasm/engine.ts";

const wabt = await createWabt();

const slots = { length: 0, work: 1, fits: 2, knob: 3, input: 4, output: 5, table: 6, threads: 7, size: 8, status: 11 };
const layout = { buffers: 4, tables: 6, threads: 7, sizes: 8, fits: 9, work: 10, status: 11, slotCount: 12 };

/** Takes `{ src, work, fits, knob }`, and gives as many i32 as `src` has. The call dictates what `measure` says. */
const signature = {
  inputs: {
    kind: "record",
    fields: [
      ["src", { kind: "array", element: "i32", buffer: 0, shape: [{ name: "n", slot: slots.length }] }],
      ["work", { kind: "scalar", element: "f64", slot: slots.work, fallback: 1 }],
      ["fits", { kind: "scalar", element: "u8", slot: slots.fits, fallback: 1 }],
      ["knob", { kind: "scalar", element: "f64", slot: slots.knob, fallback: 0 }],
    ],
  },
  output: { kind: "array", element: "i32", rank: 1 },
  scalarCount: 4,
  inputBufferCount: 1,
};

export const real = (name) => `(f64.load offset=${8 * slots[name]} (local.get $block))`;
export const whole = (name) => `(i32.trunc_f64_u ${real(name)})`;
export const element = (name) => `(i32.add ${whole(name)} (i32.shl (local.get $index) (i32.const 2)))`;
export const setStatus = (status) => `(f64.store offset=${8 * slots.status} (local.get $block) (f64.const ${status}))`;

/** A program with one task for each element, which stores `value` after running `before`. */
export function program({ value, before = "", main = "", tables = [], faults = [] }) {
  const pass = (from, to) => `(f64.store offset=${8 * to} (local.get $block) ${real(from)})`;
  const text = `(module
    (import "env" "memory" (memory 1 65536 shared))
    (import "env" "allocate" (func $allocate (param f64) (result i32)))
    (import "env" "release" (func $release))
    (import "env" "parallel" (func $parallel (param i32 i32 i32)))
    (func (export "measure") (param $block i32)
      ${pass("length", layout.sizes)} ${pass("work", layout.work)} ${pass("fits", layout.fits)})
    (func (export "main") (param $block i32)
      ${main} (call $parallel (i32.const 0) (local.get $block) ${whole("length")}))
    (func (export "task") (param $loop i32) (param $block i32) (param $index i32) (local $held i32)
      ${before} (i32.store ${element("output")} ${value})))`;
  const bytes = wabt.parseWat("test.wat", text, { threads: true }).toBinary({}).buffer.slice();
  return { bytes, layout, tables, faults };
}

export const input = `(i32.load ${element("input")})`;
export const doubling = program({ value: `(i32.shl ${input} (i32.const 1))` });

/**
 * Holds each task until `count` of them have started, which takes that many threads. The tally is the first input
 * element, which must be 0.
 */
export const meet = (count) => `
  (drop (i32.atomic.rmw.add ${whole("input")} (i32.const 1)))
  (loop $wait (br_if $wait (i32.lt_u (i32.atomic.load ${whole("input")}) (i32.const ${count}))))`;

export function runnerOf(fast, { threads = 2, general = () => fast } = {}) {
  return createRunner(signature, createWasmEngine({ fast, general }, signature, threads));
}

export const ramp = (length) => ({ data: Int32Array.from({ length }, (_, index) => index), shape: [length] });

/** Estimates that make a pipeline's first call use all threads inline, or leave the calling thread. */
export const MEDIUM = 1e6;
export const LONG = 1e9;
