import type { Samples } from "./elements.ts";
import type { Refusal } from "./errors.ts";
import type { Formula, FormulaId } from "./gpu-formulas.ts";
import type { Kernel } from "./gpu-kernel.ts";
import type { TextureFormat } from "./gpu-signature.ts";

/** The host's side of one variant of a pipeline, as data that the runtime walks. */
export interface GpuPlan {
  readonly formulas: readonly Formula[];
  /** The sizes that the `OutputSignature`s describe, yet to be checked. They are safe to evaluate for any call. */
  readonly sizes: readonly FormulaId[];
  /** Whether this plan serves a call, or a later variant must. Evaluate no other formula unless it is 1. */
  readonly fits: FormulaId;
  readonly memories: readonly PlanMemory[];
  readonly kernels: readonly Kernel[];
  readonly steps: readonly Step[];
  /** After the last step, a status of `n` above 0 means that the call is rejected with `faults[n - 1]`. */
  readonly status: FormulaId;
  readonly faults: readonly Refusal[];
}

/** A buffer or a texture. A buffer's size is rounded up to whole words, and none needs clearing. */
export type PlanMemory = { readonly name: string } & (
  | InputMemory
  | OutputMemory
  | { readonly kind: "table"; readonly contents: Samples }
  | { readonly kind: "scratch"; readonly bytes: FormulaId }
  | { readonly kind: "scratchTexture"; readonly texture: TextureFormat; readonly size: readonly [FormulaId, FormulaId] }
);

/**
 * `number` is the buffer's in the `Signature`. Arrays are dense. The rows of an image or a plane start on words: the
 * runtime lays them out so, and puts the stride that it chose, in elements, in the call's scalars.
 */
export interface InputMemory {
  readonly kind: "input";
  readonly number: number;
  /** If it is held in a texture, which has just the image's size. */
  readonly texture?: TextureFormat;
}

/** Holds `rows` rows of `rowBytes`, which start `strideBytes` apart, on words. An array is one row. */
export interface OutputMemory {
  readonly kind: "output";
  readonly number: number;
  readonly rows: FormulaId;
  readonly rowBytes: FormulaId;
  readonly strideBytes: FormulaId;
  readonly texture?: TextureFormat;
}

/** Each step sees all that earlier ones wrote. Memories and kernels are named by their indices in the plan. */
export type Step = Launch | Copy | ReadBack;

export interface Launch {
  readonly kind: "launch";
  readonly kernel: number;
  /** Workgroups along three axes, each at least 1. The grid may be dispatched in any boxes, in any order. */
  readonly grid: readonly FormulaId[];
  readonly arguments: readonly FormulaId[];
  /** For each of the signature's resources, its memory. A sampler has none. */
  readonly memories: readonly (number | undefined)[];
  /**
   * Only in a plan compiled with `windows`. For each resource that has a `windowStart` field, the first and last
   * words that a box of the grid can touch. Evaluate them with that box.
   */
  readonly windows?: readonly (readonly [first: FormulaId, last: FormulaId] | undefined)[];
}

/** Copies whole words between buffers. */
export interface Copy {
  readonly kind: "copy";
  readonly from: number;
  readonly fromByte: FormulaId;
  readonly to: number;
  readonly toByte: FormulaId;
  readonly bytes: FormulaId;
}

/** Waits for a whole buffer's bytes, which later steps' formulas load from. */
export interface ReadBack {
  readonly kind: "read";
  readonly memory: number;
}
