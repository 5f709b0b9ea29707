import type { Box } from "../analyze/regions.ts";
import type { Capabilities } from "../base/capabilities.ts";
import { mul } from "../ir/build.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { bytesPerPoint, channelsOf, type Layout } from "./axes.ts";
import { costOf, estimator, volumeOf } from "./estimate.ts";
import { loopedRank } from "./schedule.ts";

const THUMBNAIL_EXTENT = 256;

/** The shares of a call's work that may together run as scalar code, and in single registers. */
const [SCALAR_SHARE, NARROW_SHARE] = [0.006, 0.15];

/**
 * Vector code takes most of the time to compile, and more lanes take more. So the stages that do least, such as the
 * top of a pyramid, get fewer lanes or none. They must do little for thumbnails too, where tables weigh more.
 */
export function economize(
  graph: Graph,
  regions: ReadonlyMap<Stage, Box>,
  layouts: ReadonlyMap<Stage, Layout>,
  target: Capabilities,
): Map<Stage, Layout> {
  const stages = [...layouts.keys()];
  const work = stages.map((stage) =>
    mul(volumeOf((regions.get(stage) as Box).slice(0, loopedRank(stage))), costOf(stage)),
  );
  const [large, small] = [estimator(graph), estimator(graph, undefined, THUMBNAIL_EXTENT)].map((estimate) => {
    const total = work.reduce((sum, each) => sum + estimate(each), 0);
    return work.map((each) => estimate(each) / total);
  });
  const shares = stages.map((stage, index) => ({ stage, share: Math.max(large[index], small[index]) }));
  const thrifty = new Map(layouts);
  let spared = 0;
  for (const { stage, share } of shares.sort((a, b) => a.share - b.share)) {
    spared += share;
    const layout = layouts.get(stage) as Layout;
    if (!(spared <= NARROW_SHARE)) break;
    if (layout.turned || stage.kind !== "func") continue;
    const lanes = Math.max(target.vectorBytes / Math.min(4 * channelsOf(stage, layout), 16), 2);
    const isScalar = spared <= SCALAR_SHARE;
    if (isScalar || bytesPerPoint(stage) >= 4)
      thrifty.set(
        stage,
        isScalar
          ? { order: layout.order, lanes: 1 }
          : { ...layout, lanes: Math.min(layout.lanes, 2 ** Math.ceil(Math.log2(lanes))) },
      );
  }
  return thrifty;
}
