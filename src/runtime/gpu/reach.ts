import { type FormulaId, formulaEvaluator } from "../../base/gpu-formulas.ts";
import type { GpuPlan } from "../../base/gpu-plan.ts";
import { WORD_BYTES } from "../../base/gpu-signature.ts";
import { memoriesOf } from "./loaded-plan.ts";
import { EVERYTHING, type Reach } from "./rows.ts";
import { wholeOf } from "./split.ts";

/** The bytes of each input, by its number, that a call can touch. `plan` has windows. */
export function reachesOf({ formulas, memories, steps }: GpuPlan, scalars: readonly number[]): Map<number, Reach> {
  const reaches = new Map<number, Reach>();
  const widen = (index: number | undefined, reach: () => Reach): void => {
    const memory = index === undefined ? undefined : memories[index];
    if (memory?.kind !== "input") return;
    const { start, end } = reach();
    const earlier = reaches.get(memory.number) ?? { start, end };
    reaches.set(memory.number, { start: Math.min(start, earlier.start), end: Math.max(end, earlier.end) });
  };
  // After a read, formulas may depend on what only the device will know.
  let isKnown = true;
  for (const step of steps) {
    isKnown &&= step.kind !== "read";
    if (step.kind !== "launch" || !isKnown) {
      for (const index of memoriesOf(step)) widen(index, () => EVERYTHING);
      continue;
    }
    const grid = step.grid.map(formulaEvaluator(formulas, { scalars }));
    const evaluate = formulaEvaluator(formulas, { scalars, box: wholeOf(grid) });
    const reachIn = ([first, last]: readonly FormulaId[]): Reach => ({
      start: evaluate(first) * WORD_BYTES,
      end: (evaluate(last) + 1) * WORD_BYTES,
    });
    for (const [resource, index] of step.memories.entries()) {
      const window = step.windows?.[resource];
      widen(index, () => (window ? reachIn(window) : EVERYTHING));
    }
  }
  return reaches;
}
