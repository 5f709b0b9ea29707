import { type Interval, point } from "../analyze/bounds.ts";
import { directionOf } from "../analyze/direction.ts";
import { addFootprints, type Box, computedBox, extentOf, scopeOf } from "../analyze/regions.ts";
import { getOrInsert } from "../base/collections.ts";
import { variable } from "../ir/build.ts";
import type { Variable } from "../ir/expr.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { producersOf, stagesOf } from "../ir/stages.ts";
import { uses } from "../ir/traverse.ts";
import { type Layout, lanesAlong, rowsOf } from "./axes.ts";
import { costOf, type Estimate, volumeOf } from "./estimate.ts";
import { loopedRank } from "./schedule.ts";

/** Stages that are computed strip by strip, just ahead of their `leader`, so that they stay in cache. */
export interface Group {
  readonly leader: Stage;
  /** The leader's axis that strips are cut across. */
  readonly rows?: number;
  readonly members: Member[];
}

export interface Member {
  readonly stage: Stage;
  /** Its axis that moves with the leader's rows. */
  readonly rows: number;
  /** How many of the leader's rows, beyond one, share each of its points. Each strip computes that many again. */
  readonly overlap: number;
  /** Whether it is computed for a whole strip at once, rather than row by row. */
  readonly byStrip: boolean;
}

/** A stage that reaches further than this would be computed again too often. */
const MOST_OVERLAP = 34;

/** A stage this much smaller than its consumer stays in cache by itself. */
const NEGLIGIBLE = 1 / 24;

/** The boxes that a group's stages need for one position of the leader along one of its axes. */
export class Slice {
  readonly position: Variable;
  readonly #boxes = new Map<Stage, Box>();

  constructor(leader: Stage, axis: number, whole: Box) {
    this.position = variable("slice", "int", leader.variables[axis].range);
    addFootprints(leader, scopeOf(leader, whole.with(axis, point(this.position))), this.#boxes);
  }

  /** All of the stage's consumers must have joined. */
  boxOf(stage: Stage): Box {
    return computedBox(stage, this.#boxes.get(stage) as Box);
  }

  join(stage: Stage): void {
    addFootprints(stage, scopeOf(stage, this.boxOf(stage)), this.#boxes);
  }

  /** The one axis of a stage that moves with the slice, if it moves steadily. */
  movingAxisOf(stage: Stage): number | undefined {
    const box = this.boxOf(stage);
    const moving = [...box.keys()].filter(
      (axis) => uses(box[axis].min, this.position) || uses(box[axis].max, this.position),
    );
    const [axis] = moving;
    if (moving.length !== 1 || axis >= loopedRank(stage)) return undefined;
    return this.advances(box[axis]) || box[axis].min === box[axis].max ? axis : undefined;
  }

  advances({ min, max }: Interval): boolean {
    return [min, max].every((end) => directionOf(end, this.position) >= 0);
  }
}

export interface Surroundings {
  readonly regions: ReadonlyMap<Stage, Box>;
  readonly layouts: ReadonlyMap<Stage, Layout>;
  readonly typical: Estimate;
  /** Whether a stage must have its loops to itself. */
  standsAlone(stage: Stage): boolean;
}

/** Each stage joins its consumers' group if they share one and it moves with that group's rows, or else leads one. */
export function chooseGroups(graph: Graph, surroundings: Surroundings): Group[] {
  const { regions, layouts, typical, standsAlone } = surroundings;
  const groups: Group[] = [];
  const consumers = new Map<Stage, { readonly group: Group; readonly byStrip: boolean }[]>();
  const slices = new Map<Group, Slice>();
  const pointsOf = (stage: Stage): number => typical(volumeOf(regions.get(stage) as Box));

  /** Whether a small stage sums up much, as the mean of each row does. What it reads is then still in cache for others. */
  const feedsOnRows = (stage: Stage, points: number): boolean =>
    [stage, ...producersOf(stage)].some(
      (each) =>
        each.kind === "func" && each.partialAlong !== undefined && pointsOf(each) * typical(costOf(each)) >= points,
    );

  function asMember(stage: Stage, group: Group): Member | undefined {
    const { leader, rows: leaderRows } = group;
    if (leaderRows === undefined || standsAlone(leader) || standsAlone(stage)) return undefined;
    if (pointsOf(stage) < NEGLIGIBLE * pointsOf(leader) && !feedsOnRows(stage, pointsOf(leader))) return undefined;
    const whole = regions.get(leader) as Box;
    const slice = getOrInsert(slices, group, () => new Slice(leader, leaderRows, whole));
    const rows = slice.movingAxisOf(stage);
    if (rows === undefined) return undefined;
    const share = typical(extentOf(slice.boxOf(stage)[rows])) / typical(extentOf((regions.get(stage) as Box)[rows]));
    const overlap = Math.max(share * typical(extentOf(whole[leaderRows])) - 1, 0);
    // Rows that are shared must slide, or each would be computed again for every row that reads it.
    if (overlap > MOST_OVERLAP || (overlap >= 0.5 && !slice.advances(slice.boxOf(stage)[rows]))) return undefined;
    slice.join(stage);
    const hasRowLoop = leader.kind !== "scan" && lanesAlong(layouts.get(leader) as Layout, leaderRows) === 1;
    const byStrip =
      !hasRowLoop ||
      lanesAlong(layouts.get(stage) as Layout, rows) > 1 ||
      (consumers.get(stage) ?? []).some((each) => each.byStrip);
    return { stage, rows, overlap, byStrip };
  }

  for (const stage of stagesOf(graph).reverse()) {
    const wanted = new Set(consumers.get(stage)?.map((each) => each.group));
    let [group] = wanted;
    const member = wanted.size === 1 ? asMember(stage, group) : undefined;
    if (member) group.members.push(member);
    else {
      group = { leader: stage, rows: rowsOf(stage, layouts.get(stage) as Layout), members: [] };
      groups.push(group);
    }
    for (const producer of producersOf(stage))
      getOrInsert(consumers, producer, () => []).push({ group, byStrip: member?.byStrip ?? false });
  }
  return groups;
}
