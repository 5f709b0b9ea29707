import type { CpuProgram } from "./call-block.ts";
import type { Samples } from "./elements.ts";

/** The contract between emitted WebAssembly and its host. */
export interface WasmProgram extends CpuProgram {
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** Tells a profiler where a table lies. */
  readonly onTableCopied?: ((table: Samples, copy: Uint8Array) => void) | undefined;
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
