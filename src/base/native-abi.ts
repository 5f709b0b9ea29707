import type { CpuProgram } from "./call-block.ts";

/**
 * The contract between native code and its host. The object exports `measure(block)` and
 * `main(block, scratch, pool, threads)`. These and each `task(closure, index, scratch)` give 0, or 1 if memory ran out.
 *
 * A thread's scratch is a chain of pieces, each of which starts with the address of the next. A function is handed
 * the first piece that is not in use, so nothing has to be given back.
 */
export interface NativeProgram extends CpuProgram {
  readonly object: Uint8Array;
}

/** Code may read this far before or after scratch, and ignore what it finds. Other buffers have no margins. */
export const SCRATCH_MARGIN_BYTES = 1152;

export const NATIVE_IMPORTS = {
  /** `(piece, bytes)` gives the piece's memory, aligned to 64 bytes, or null. The piece then has a next one. */
  reserve: "declare noalias ptr @reserve(ptr, double) nounwind",
  /** `(pool, threads, task, closure, count, scratch)` runs the task for each index from 0 to `count - 1`. */
  parallel: "declare i32 @parallel(ptr, i32, ptr, ptr, i64, ptr) nounwind",
} as const;
