import { getOrInsert } from "../base/collections.ts";
import { call, withArgs } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { callsOf, mapRoots, stagesOf } from "../ir/stages.ts";
import { folder, uses } from "../ir/traverse.ts";

/** Drops the components that nothing reads, such as the numerator that a stage keeps beside a quotient. */
export function pruneComponents(graph: Graph): Graph {
  if (stagesOf(graph).every(({ values }) => values.length === 1)) return graph;
  const wanted = new Map(graph.outputs.map(({ stage }) => [stage, new Set([0])]));
  const trimmed = new Map<Stage, { stage: Stage; kept: number[] }>();
  for (const stage of stagesOf(graph).reverse()) {
    const live = wanted.get(stage);
    if (!live) continue;
    const kept = withCarried(stage, live);
    const own = keepOnly(stage, kept);
    trimmed.set(stage, { stage: own, kept });
    for (const each of callsOf(own)) getOrInsert(wanted, each.stage, () => new Set()).add(each.component);
  }
  if ([...trimmed].every(([stage, entry]) => entry.stage === stage)) return graph;
  const relink = folder<Expr>((node, args) => {
    const target = node.op === "call" && trimmed.get(node.stage);
    return target ? call(target.stage, target.kept.indexOf(node.component), args) : withArgs(node, args);
  });
  for (const entry of [...trimmed.values()].reverse()) entry.stage = mapRoots(entry.stage, relink);
  return {
    ...graph,
    outputs: graph.outputs.map((each) => ({ ...each, stage: trimmed.get(each.stage)?.stage as Stage })),
  };
}

function withCarried(stage: Stage, live: Set<number>): number[] {
  for (const component of stage.kind === "scan" ? live : []) {
    for (const [other, each] of (stage as Stage & { kind: "scan" }).previous.entries()) {
      if (uses(stage.values[component], each)) live.add(other);
    }
  }
  return [...live].sort((a, b) => a - b);
}

function keepOnly(stage: Stage, kept: readonly number[]): Stage {
  if (kept.length === stage.values.length) return stage;
  const only = <Item>(items: readonly Item[]): Item[] => kept.map((component) => items[component]);
  const values = only(stage.values);
  return stage.kind === "scan"
    ? { ...stage, values, first: only(stage.first), previous: only(stage.previous) }
    : { ...stage, values };
}
