import type { Samples } from "./elements.ts";
import type { Refusal } from "./errors.ts";

/**
 * The contract between emitted WebAssembly and its host.
 *
 * A call's values lie in one block of f64 slots, laid out by `CallLayout`. Buffers are given by their byte
 * addresses, which are multiples of the element size.
 */
export interface WasmProgram {
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly layout: CallLayout;
  /** Constant tables, which the host places in memory. */
  readonly tables: readonly Samples[];
  /** A status of `n` after `main` means that the call is rejected with `faults[n - 1]`. */
  readonly faults: readonly Refusal[];
}

/** Where each group of slots starts. Scalars start at slot 0. */
export interface CallLayout {
  /** In: the addresses of the input buffers, then of the output buffers. */
  readonly buffers: number;
  /** In: the addresses of the tables. */
  readonly tables: number;
  /** In: how many threads will serve parallel loops. */
  readonly threads: number;
  /** Out of `measure`: the output's sizes, which the host has yet to check. */
  readonly sizes: number;
  /** Out of `measure`: 1 if this program can serve the call, and 0 if the general one must. */
  readonly fits: number;
  /** Out of `measure`: a rough time for one thread, in nanoseconds. */
  readonly work: number;
  /** Out of `main`, which leaves it alone where nothing can fail: the host sets it to 0 beforehand. */
  readonly status: number;
  readonly slotCount: number;
}

export interface WasmExports {
  /** Reads only the scalars. */
  measure(block: number): void;
  main(block: number): void;
  /** Runs one iteration of a parallel loop. It may allocate, and never starts another parallel loop. */
  task(loop: number, closure: number, index: number): void;
}

/** The module `env`. Addresses cross as i32, so JavaScript reads them with `>>> 0`. */
export interface WasmImports {
  /** Shared, with a maximum of `MAX_PAGES`. */
  readonly memory: WebAssembly.Memory;
  /** Scratch for the calling thread, aligned to 64 bytes. `bytes` is an f64, and may be more than there is. */
  allocate(bytes: number): number;
  /** Gives back the calling thread's latest allocation. */
  release(): void;
  /** Returns once `task(loop, closure, index)` has run for each index from 0 to `count - 1`. */
  parallel(loop: number, closure: number, count: number): void;
}

export const MAX_PAGES = 65536;

/** Nothing that a program is given lies below this address, so constant offsets fold into loads without wrapping. */
export const LOWEST_ADDRESS = 65536;

/** Vector loads may read this many bytes before or after a buffer, and ignore them. They must lie inside the memory. */
export const OVERREAD_BYTES = 64;
