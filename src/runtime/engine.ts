import type { Samples } from "../base/elements.ts";

/** A checked call, numbered as in its `Signature`. Each input holds just the elements that its sizes cover. */
export interface Call {
  readonly scalars: readonly number[];
  readonly inputs: readonly Samples[];
}

/** What a target offers to run one pipeline. It never sees a user's argument or result objects. */
export interface Engine {
  prepare(call: Call): Job;
}

/** One call, ready to run. Jobs of one engine may overlap. */
export interface Job {
  /** The sizes that the `OutputSignature`s describe, yet to be checked. */
  readonly sizes: readonly number[];
  /** Fills `outputs`, and returns a promise unless that was quick enough to do at once. */
  run(outputs: readonly Samples[]): Promise<void> | undefined;
  runSync(outputs: readonly Samples[]): void;
}

/** How long a GPU took over one launch. `calotype explain` shows kernels by these names. */
export interface KernelTiming {
  readonly kernel: string;
  readonly milliseconds: number;
}
