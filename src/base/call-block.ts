import type { Samples } from "./elements.ts";
import type { Refusal } from "./errors.ts";

/**
 * What the host of any CPU target knows of a compiled program, which has the entries `measure` and `main`.
 *
 * A call's values lie in one block of f64 slots, laid out by `CallLayout`. Buffers are given by their byte
 * addresses, which are multiples of the element size.
 */
export interface CpuProgram {
  readonly layout: CallLayout;
  /** Constant tables, which the host places in memory. */
  readonly tables: readonly Samples[];
  /** A status of `n` after `main` means that the call is rejected with `faults[n - 1]`. */
  readonly faults: readonly Refusal[];
}

/**
 * The fast variant serves the calls that pass a test on entry, and the general one serves any. The wide one is the
 * fast one without its limit on a window's radius.
 */
export type Variant = "fast" | "wide" | "general";

/** A pipeline's variants. Each call goes to the first that it fits, and the later ones are built when it needs them. */
export interface Variants<Program> {
  readonly fast: Program;
  /** There is none unless a scalar sizes a window. */
  wide?(): Program | undefined;
  general(): Program;
}

/** The size of a slot, in a call's block and in a closure. */
export const SLOT_BYTES = 8;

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
