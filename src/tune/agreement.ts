import type { Samples } from "../base/elements.ts";
import type { Graph } from "../ir/graph.ts";
import { rootsOf, stagesOf } from "../ir/stages.ts";
import { nodesOf } from "../ir/traverse.ts";
import { isReal } from "../ir/types.ts";

/** Of the largest value. */
const REAL_ERROR = 1e-5;
const SHARE_OF_TIES = 1e-3;

export function usesReals(graph: Graph): boolean {
  return nodesOf(stagesOf(graph).flatMap(rootsOf)).some(({ type }) => isReal(type));
}

/**
 * Whether two schedules gave one result. Reals may differ in their last bits, since which multiplies and adds fuse
 * depends on what is inlined, and so a near tie may round the other way.
 */
export function agree(expected: Samples, actual: Samples, fromReals: boolean): boolean {
  const holdsReals = expected instanceof Float32Array || expected instanceof Float64Array;
  let [largest, worst, differing] = [0, 0, 0];
  for (let index = 0; index < expected.length; index++) {
    const value = expected[index];
    if (Number.isFinite(value)) largest = Math.max(largest, Math.abs(value));
    if (Object.is(value, actual[index])) continue;
    worst = Math.max(worst, Math.abs(value - actual[index]));
    differing++;
  }
  if (holdsReals) return worst <= REAL_ERROR * largest;
  return differing === 0 || (fromReals && worst <= 1 && differing <= Math.ceil(SHARE_OF_TIES * expected.length));
}
