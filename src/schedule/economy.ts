import { type Box, regionsOf } from "../analyze/regions.ts";
import { nextPowerOfTwo } from "../base/arithmetic.ts";
import type { Capabilities } from "../base/capabilities.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { bytesPerPoint, channelsOf, type Layout } from "./axes.ts";
import { estimator, volumeOf, workOf } from "./estimate.ts";

const THUMBNAIL_EXTENT = 256;

/** The shares of a call's work that may together run as scalar code, and in single registers, of 16 bytes. */
const [SCALAR_SHARE, NARROW_SHARE] = [0.006, 0.15];

/** A stage with more than this share of an output's points moves too much memory to run on one thread. */
const SCALAR_SIZE = 1 / 4;
/** One with more weight than this for a thumbnail, such as a table of powers, would show in small calls. */
const SCALAR_WORK = 400_000;

/** The stages that do little of a call's work. They do little for thumbnails too, where tables weigh more. */
export interface Economy {
  /** Not worth vectors, threads or a place in a group. */
  readonly trivial: ReadonlySet<Stage>;
  /** Not worth more than one register at a time. It includes the trivial ones. */
  readonly minor: ReadonlySet<Stage>;
}

/** Compile time goes by the amount of code, so stages such as the top of a pyramid get less of it. */
export function economyOf(graph: Graph, { vectorBytes }: Capabilities): Economy {
  const regions = [...regionsOf(graph)];
  const work = regions.map(([stage, box]) => workOf(stage, box));
  const [typical, thumbnail] = [estimator(graph), estimator(graph, undefined, THUMBNAIL_EXTENT)];
  const [large, small] = [typical, thumbnail].map((estimate) => {
    const total = work.reduce((sum, each) => sum + estimate(each), 0);
    return work.map((each) => estimate(each) / total);
  });
  // Small scalars would make a table look shorter than it is.
  const withLargeScalars = estimator(graph, () => THUMBNAIL_EXTENT, THUMBNAIL_EXTENT);
  const shares = regions.map(([stage], index) => ({
    stage,
    share: Math.max(large[index], small[index]),
    least: withLargeScalars(work[index]),
  }));
  const [trivial, minor] = [new Set<Stage>(), new Set<Stage>()];
  const pointsOf = (stage: Stage): number => typical(volumeOf(regionsOf(graph).get(stage) as Box));
  const most = Math.max(...graph.outputs.map(({ stage }) => pointsOf(stage)));
  // The wider the vectors, the more a stage loses without them, and the less code they take.
  const loss = (vectorBytes / 16) ** 2;
  let spared = 0;
  for (const { stage, share, least } of shares.sort((a, b) => a.share - b.share)) {
    spared += share * loss;
    const isSmall = pointsOf(stage) <= SCALAR_SIZE * most && least * loss <= SCALAR_WORK;
    if (spared <= SCALAR_SHARE && isSmall) trivial.add(stage);
    if (spared <= NARROW_SHARE) minor.add(stage);
  }
  return { trivial, minor };
}

export function thriftyLayout(stage: Stage, layout: Layout, { trivial, minor }: Economy, target: Capabilities): Layout {
  if (layout.turned || stage.kind !== "func") return layout;
  if (trivial.has(stage)) return { order: layout.order, lanes: 1 };
  if (!minor.has(stage) || bytesPerPoint(stage) < 4) return layout;
  const lanes = nextPowerOfTwo(Math.max(target.vectorBytes / (4 * channelsOf(stage, layout)), 2));
  return { ...layout, lanes: Math.min(layout.lanes, lanes) };
}
