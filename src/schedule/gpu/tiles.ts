import { addFootprints, type Box, extentOf, scopeOf } from "../../analyze/regions.ts";
import { nextPowerOfTwo } from "../../base/arithmetic.ts";
import { WORD_BYTES } from "../../base/gpu-signature.ts";
import { add, div, int, min, mul, rangeOfSpan, sub, variable } from "../../ir/build.ts";
import type { Stage } from "../../ir/graph.ts";
import { producersOf } from "../../ir/stages.ts";
import { divideLinear, linearOf } from "../../simplify/linear.ts";
import { largestDifference } from "../../simplify/prove.ts";
import { simplify } from "../../simplify/simplify.ts";
import { bytesPerPoint } from "../axes.ts";
import { costOf, type Estimate, volumeOf } from "../estimate.ts";
import type { Split } from "../schedule.ts";
import { bytesOfComponent, type Shape } from "./shapes.ts";

/** One kernel: a stage in tiles, and the stages that each workgroup computes for its own tile. */
export interface Tiling {
  readonly leader: Stage;
  /** The tile's extent along each of the leader's long axes. */
  readonly tile: readonly number[];
  readonly members: readonly Stage[];
}

export interface Surroundings {
  readonly regions: ReadonlyMap<Stage, Box>;
  readonly shapes: ReadonlyMap<Stage, Shape>;
  readonly typical: Estimate;
  readonly workgroupBytes: number;
}

/** How many invocations' work a tile holds along its first axis, and in all. */
type Spread = readonly [across: number, total: number];

type Steps = Pick<Split, "factor" | "pads">;

const LONE: Spread = [64, 256];
const CONTRACTION: Spread = [16, 128];
/** A line of a scan is long work, so small workgroups spread the lines over more of the device. */
const LINES: Spread = [64, 64];
// biome-ignore format: from the least recomputation to the least memory
const FUSED: readonly Spread[] = [[32, 1024], [32, 512], [16, 256], [32, 256], [16, 128], [32, 128], [16, 64]];

/** What a byte costs, beside an instruction, if it is written to device memory and read again. */
export const TRAFFIC_WEIGHT = 12;
/** A workgroup with this much memory would leave room for so few others as to run at half the speed. */
const CROWDING_BYTES = 2 ** 16;
const LONGEST_SIDE = 1024;

/** A tile's extents, the boxes that its stages need so far, and what they cost in a typical call. */
interface Candidate {
  readonly tile: readonly number[];
  readonly tileCount: number;
  readonly needed: ReadonlyMap<Stage, Box>;
  readonly bytes: number;
  readonly work: number;
  readonly penalty: number;
}

const priceOf = ({ work, bytes, penalty }: Candidate): number => work * penalty * (1 + bytes / CROWDING_BYTES);
const cheapestOf = (candidates: readonly Candidate[]): Candidate =>
  candidates.reduce((a, b) => (priceOf(b) < priceOf(a) ? b : a));

/**
 * Takes producers into a leader's tiles for as long as their boxes fit workgroup memory, and recomputing the overlaps
 * costs less than a trip through device memory. `offered` comes consumers first, and `mayJoin` sees who has joined.
 */
export function chooseTiling(
  leader: Stage,
  offered: readonly Stage[],
  mayJoin: (stage: Stage, group: ReadonlySet<Stage>) => boolean,
  around: Surroundings,
): Tiling {
  const { regions, shapes, typical } = around;
  const group = new Set([leader]);
  const { isContraction, long } = shapes.get(leader) as Shape;
  let candidates: Candidate[] | undefined;
  for (const stage of leader.kind === "func" && !isContraction && long.length > 0 ? offered : []) {
    if (!mayJoin(stage, group)) continue;
    candidates ??= FUSED.map((spread) => startTile(leader, spread, around));
    const cost = typical(costOf(stage)) + 1;
    const joined = candidates.flatMap((candidate) => withMember(candidate, stage, cost, around) ?? []);
    const apart = typical(volumeOf(regions.get(stage) as Box)) * (cost + TRAFFIC_WEIGHT * bytesPerPoint(stage));
    if (joined.length === 0 || priceOf(cheapestOf(joined)) > priceOf(cheapestOf(candidates)) + apart) continue;
    candidates = joined;
    group.add(stage);
  }
  const spread = isContraction ? CONTRACTION : leader.kind === "func" ? LONE : LINES;
  const tile = candidates && group.size > 1 ? cheapestOf(candidates).tile : tileFor(leader, spread, around);
  return { leader, tile, members: [...group].slice(1) };
}

function tileFor(leader: Stage, [across, total]: Spread, { regions, shapes, typical }: Surroundings): number[] {
  const { long } = shapes.get(leader) as Shape;
  let left = total;
  return long.map(({ axis, steps }, index) => {
    const extent = typical(extentOf((regions.get(leader) as Box)[axis]));
    const count = Math.min(index === 0 && long.length > 1 ? across : left, nextPowerOfTwo(extent / steps));
    left /= count;
    return count * steps;
  });
}

export function areaOf(stage: Stage, { regions, typical }: Surroundings): number {
  return typical(volumeOf(regions.get(stage) as Box));
}

/** The tile that is the same part of a stage as `host`'s is of its own. */
export function matchingTile(stage: Stage, host: Tiling, { regions, shapes, typical }: Surroundings): number[] {
  const [own, hosts] = [stage, host.leader].map((each) =>
    (shapes.get(each) as Shape).long.map(({ axis }) => typical(extentOf((regions.get(each) as Box)[axis]))),
  );
  return (shapes.get(stage) as Shape).long.map(
    ({ steps }, index) => steps * Math.ceil((host.tile[index] * own[index]) / hosts[index] / steps),
  );
}

function startTile(leader: Stage, spread: Spread, around: Surroundings): Candidate {
  const { regions, shapes, typical } = around;
  const [tile, region] = [tileFor(leader, spread, around), regions.get(leader) as Box];
  const box = [...region];
  let tileCount = 1;
  for (const [index, { axis }] of (shapes.get(leader) as Shape).long.entries()) {
    const count = simplify(div(add(extentOf(region[axis]), tile[index] - 1), tile[index]));
    const first = simplify(
      add(region[axis].min, mul(variable("tile", "int", rangeOfSpan(int(0), count)), tile[index])),
    );
    box[axis] = { min: first, max: simplify(min(add(first, tile[index] - 1), region[axis].max)) };
    tileCount *= typical(count);
  }
  const needed = new Map<Stage, Box>();
  addFootprints(leader, scopeOf(leader, box), needed);
  const work = typical(volumeOf(region)) * (typical(costOf(leader)) + 1);
  return { tile, tileCount, needed, bytes: 0, work, penalty: Math.max(1, (256 / spread[1]) ** 0.2) };
}

function withMember(candidate: Candidate, stage: Stage, cost: number, around: Surroundings): Candidate | undefined {
  const { long, pads } = around.shapes.get(stage) as Shape;
  const stepsAlong = (axis: number): Steps => ({
    factor: long.find((each) => each.axis === axis)?.steps ?? 1,
    pads: pads && axis === long[0].axis,
  });
  const box = inWholeSteps(stage, candidate.needed.get(stage) as Box, stepsAlong, around.regions.get(stage) as Box);
  const sides = box.map((interval, axis) => sideOf(interval, stepsAlong(axis).factor));
  const points = sides.reduce((count, side) => count * side, 1);
  const words = stage.values.map((_, component) =>
    Math.ceil((points * bytesOfComponent(stage, component)) / WORD_BYTES),
  );
  const bytes = words.reduce((total, each) => total + each * WORD_BYTES, candidate.bytes);
  if (sides.some((side) => !(side <= LONGEST_SIDE)) || bytes > around.workgroupBytes) return undefined;
  const needed = new Map(candidate.needed);
  addFootprints(stage, scopeOf(stage, box), needed);
  return { ...candidate, needed, bytes, work: candidate.work + candidate.tileCount * points * cost };
}

function sideOf({ min: first, max: last }: Box[number], steps: number): number {
  return Math.ceil((largestDifference(last, first) + 1) / steps) * steps;
}

/**
 * Grows a tile's box to whole steps of its invocations, within the stage's `region`. Only at the region's end does an
 * invocation then have fewer points than the others, and take a path of its own. Where a stage fills words from
 * inputs alone, its box also starts on a word, as their rows do, even if that is just before the region.
 */
export function inWholeSteps(stage: Stage, box: Box, stepsAlong: (axis: number) => Steps, region: Box): Box {
  return box.map((interval, axis) => {
    const { factor, pads } = stepsAlong(axis);
    const { terms, constant } = divideLinear(linearOf(interval.min), factor).remainder;
    const first =
      pads && terms.length === 0 && producersOf(stage).length === 0
        ? simplify(sub(interval.min, constant))
        : interval.min;
    const side = factor > 1 ? sideOf({ ...interval, min: first }, factor) : Infinity;
    return side <= LONGEST_SIDE ? { min: first, max: simplify(min(add(first, side - 1), region[axis].max)) } : interval;
  });
}
