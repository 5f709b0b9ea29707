import { isAccess } from "../analyze/cost.ts";
import { type Box, regionsOf } from "../analyze/regions.ts";
import { getOrInsert } from "../base/collections.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { producersOf, stagesOf } from "../ir/stages.ts";
import { nodesOf } from "../ir/traverse.ts";

const MOST_COMPONENTS = 6;

/**
 * Finds the sets of stored funcs that are better computed in one loop: those with the same box and the same
 * consumers, which read something in common, as the two gradients of an image do.
 */
export function findSiblings(graph: Graph, stays: (stage: Stage) => boolean): string[][] {
  const regions = regionsOf(graph);
  const stages = stagesOf(graph).reverse();
  const consumers = new Map<Stage, Stage[]>();
  for (const stage of stages) for (const each of producersOf(stage)) getOrInsert(consumers, each, () => []).push(stage);
  const sourcesOf = (stage: Stage): Set<unknown> =>
    new Set(
      nodesOf(stage.values)
        .filter(isAccess)
        .map((node) => (node.op === "call" ? node.stage : node.op === "read" && node.buffer)),
    );

  // Stages with the same consumers cannot need each other.
  const setOf = new Map<Stage, Stage[]>();
  const depths = new Map<Stage, number>();
  for (const stage of stages)
    depths.set(stage, Math.max(0, ...(consumers.get(stage) ?? []).map((each) => (depths.get(each) as number) + 1)));
  const candidates = new Map<string, Stage[][]>();
  for (const stage of stages.toSorted((a, b) => (depths.get(a) as number) - (depths.get(b) as number))) {
    setOf.set(stage, [stage]);
    if (stage.kind !== "func" || !consumers.has(stage) || stays(stage)) continue;
    const readers = new Set(consumers.get(stage)?.map((each) => setOf.get(each)?.[0].name));
    const ends = (regions.get(stage) as Box).map(({ min, max }, axis) => [min.id, max.id, stage.variables[axis].range]);
    const sets = getOrInsert(candidates, JSON.stringify([[...readers].sort(), ends]), () => []);
    const sources = sourcesOf(stage);
    const related = sets.filter((set) =>
      set.some((each) => [...sourcesOf(each)].some((source) => sources.has(source))),
    );
    const joined = [stage, ...related.flat()];
    const set = joined.flatMap(({ values }) => values).length <= MOST_COMPONENTS ? joined : [stage];
    sets.splice(0, sets.length, ...sets.filter((each) => !set.includes(each[0])), set);
    for (const member of set) setOf.set(member, set);
  }
  return [...new Set(setOf.values())].filter((set) => set.length > 1).map((set) => set.map(({ name }) => name));
}
