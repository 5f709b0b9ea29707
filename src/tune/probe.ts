/**
 * A probe is a block of f64s in which a running program says what it is doing. It starts with marks, a cache line
 * apart: one for the code outside parallel loops, and the others for tasks. A mark holds a stage's number, counting
 * from 1, or 0 where no thread works. The sizes of allocations come after them.
 */
export const MARK_SPACING = 8;

/** Tasks whose numbers differ by this share a mark, and so should seldom run at once. */
export const TASK_MARKS = 251;

export const SIZES_START = (1 + TASK_MARKS) * MARK_SPACING;

/** Adds one to the count of each stage that some thread is in, and says whether there was any. */
export function sample(probe: Float64Array, counts: number[]): boolean {
  let isBusy = false;
  for (let index = 0; index < SIZES_START; index += MARK_SPACING) {
    const stage = probe[index];
    if (stage === 0) continue;
    counts[stage - 1]++;
    isBusy = true;
  }
  return isBusy;
}
