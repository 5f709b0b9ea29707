import { type Box, regionsOf } from "../analyze/regions.ts";
import type { Capabilities } from "../base/capabilities.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { callsOf, mapRoots, producersOf, stagesOf } from "../ir/stages.ts";
import { nodesOf } from "../ir/traverse.ts";
import { expandCalls } from "../rewrite/inline.ts";
import type { Layout } from "./axes.ts";
import { estimator, volumeOf } from "./estimate.ts";
import { isStencil, type RegisterTile, registerTileOf } from "./register-tiles.ts";

export interface Stencils {
  readonly inlined: ReadonlySet<string>;
  /** How many rows each stencil takes at a time. */
  readonly heights: ReadonlyMap<string, number>;
}

/** A tile makes its whole group keep more rows, so it must save this share of all stencils' work. */
const LEAST_SAVING = 0.15;
/** Inlining makes more code and crowds the registers, so it loses a near tie. */
const TIE = 0.97;
const MOST_COPIED_NODES = 1200;

/**
 * Chooses register tiles, and inlines each stencil whose one consumer's tile computes it for less than storing and
 * loading it costs. That is usual for taps down a column, which the tile's rows share. `stays` says what to leave alone.
 */
export function tileStencils(
  graph: Graph,
  layouts: ReadonlyMap<Stage, Layout>,
  target: Capabilities,
  stays: (stage: Stage) => boolean,
): Stencils {
  const [regions, typical] = [regionsOf(graph), estimator(graph)];
  const pointsOf = (stage: Stage): number => typical(volumeOf(regions.get(stage) as Box));
  const consumers = new Map<Stage, number>();
  for (const producer of stagesOf(graph).flatMap(producersOf))
    consumers.set(producer, (consumers.get(producer) ?? 0) + 1);
  const inlined = new Set<string>();
  const tiled = new Map<Stage, { readonly expanded: Stage; readonly tile: RegisterTile }>();
  for (const stage of stagesOf(graph)) {
    const layout = layouts.get(stage) as Layout;
    if (stays(stage) || !isStencil(stage, layout)) continue;
    let best = { expanded: stage, tile: registerTileOf(stage, layout, target) };
    for (const producer of producersOf(stage)) {
      const own = consumers.get(producer) === 1 ? tiled.get(producer) : undefined;
      const taps = callsOf(stage).filter((each) => each.stage === producer).length / producer.values.length;
      if (!own || taps * nodesOf(own.expanded.values).length > MOST_COPIED_NODES) continue;
      const expanded = mapRoots(
        best.expanded,
        expandCalls((each) => (each === producer ? own.expanded : undefined)),
      );
      const tile = registerTileOf(expanded, layout, target);
      if (tile.work >= TIE * (best.tile.work + (own.tile.work * pointsOf(producer)) / pointsOf(stage))) continue;
      best = { expanded, tile };
      inlined.add(producer.name);
    }
    tiled.set(stage, best);
  }
  const kept = [...tiled].filter(([{ name }]) => !inlined.has(name));
  const total = kept.reduce((sum, [stage, { tile }]) => sum + tile.work * pointsOf(stage), 0);
  const paying = kept.filter(([stage, { tile }]) => tile.saving * pointsOf(stage) >= LEAST_SAVING * total);
  return { inlined, heights: new Map(paying.map(([{ name }, { tile }]) => [name, tile.rows])) };
}
