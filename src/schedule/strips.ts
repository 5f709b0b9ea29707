import { type Box, extentOf } from "../analyze/regions.ts";
import { nextPowerOfTwo } from "../base/arithmetic.ts";
import type { Capabilities } from "../base/capabilities.ts";
import type { Stage } from "../ir/graph.ts";
import { producersOf } from "../ir/stages.ts";
import { bytesPerPoint, channelsOf, type Layout, lanesAlong, lengthOf } from "./axes.ts";
import { cut, innerName, outerName, PIECES_PER_THREAD, plainSchedule } from "./entries.ts";
import { costOf, TYPICAL_EXTENT, volumeOf } from "./estimate.ts";
import { type Group, type Member, Slice, type Surroundings } from "./groups.ts";
import { axisNames, type Level, type LoopSchedule, type Schedule, type Split } from "./schedule.ts";

import { isCopy } from "./turns.ts";

const SHORTEST_STRIP = 8;
const MARGINS_PER_STRIP = 8;
const TALLEST_BLOCK = 8;
const [NARROWEST_TILE, WIDEST_TILE] = [128, 4096];
/** The part of a first-level cache that a tile may fill, and the shortest row of results that makes such a tile pay. */
const [NEAR_CACHE_BYTES, SHORTEST_RUN_BYTES] = [24 * 1024, 512];
/** A piece with less weight than this is not worth handing to another thread. */
const SMALLEST_PIECE = 2 ** 15;

/**
 * Cuts a group's leader into strips for threads, and into tiles where its members' rows would not fit the cache.
 * Members slide down each strip in rings of a few rows.
 */
export function scheduleGroup(group: Group, surroundings: Surroundings, target: Capabilities): Schedule {
  const { leader, rows, members } = group;
  const layoutOf = (stage: Stage): Layout => surroundings.layouts.get(stage) as Layout;
  const names = axisNames(leader);
  const plain = plainSchedule(leader, layoutOf(leader), "root");
  if (rows === undefined) return { wrappers: [], stages: { [leader.name]: plain } };

  const columns = names[layoutOf(leader).along as number];
  const height = blockHeight(group, rows, surroundings);
  const tile = members.some(({ byStrip }) => byStrip) ? undefined : tileWidth(group, height, surroundings, target);
  const slides = hasRings(group);
  const size = stripSize(group, rows, surroundings);
  const striped = cut(plain, names[rows], "parallel", { ...size, factor: height * Math.ceil(size.factor / height) });
  const strip = innerName(names[rows]);
  const blocked = height > 1 && members.length > 0 ? cut(striped, strip, "serial", { factor: height }) : striped;
  const tiled = tile ? cut(blocked, columns, "serial", tileOf(leader, tile)) : blocked;
  // Rings keep their rows from one block to the next. Without them, finishing a block's row of tiles streams better.
  const blocks = blocked === striped ? strip : outerName(strip);
  const tiles = tile ? [outerName(columns)] : [];
  const outer = [outerName(names[rows]), ...(slides ? [...tiles, blocks] : [blocks, ...tiles])];
  const rank = ({ name, kind }: LoopSchedule): number =>
    outer.includes(name) && kind !== "vector" ? outer.indexOf(name) : outer.length;
  const entry = { ...tiled, loops: tiled.loops.toSorted((a, b) => rank(a) - rank(b)) };

  const at = (loop: string): Level => ({ stage: leader.name, loop });
  const placed = members.toReversed().map(({ stage, rows: own, byStrip }) => {
    const [around, innermost] = outer.slice(-2).map(at);
    const whole = plainSchedule(stage, layoutOf(stage), byStrip || slides ? around : innermost);
    return [stage.name, byStrip || !slides ? whole : { ...whole, computeAt: innermost, fold: axisNames(stage)[own] }];
  });
  const stages = Object.fromEntries([...placed, [leader.name, entry]]);
  return { wrappers: [], stages: { ...stages, ...feedCopies(group, stages, surroundings) } };
}

/** A func that only a transposing copy reads is computed a tile at a time, just ahead of it, and stays in the nearest cache. */
function feedCopies(
  { leader, members }: Group,
  entries: Schedule["stages"],
  { layouts }: Surroundings,
): Schedule["stages"] {
  const stages = [leader, ...members.map(({ stage }) => stage)];
  const fed = stages.slice(1).flatMap((copy) => {
    const [source] = producersOf(copy);
    const { turned, along } = layouts.get(copy) as Layout;
    const isSole = stages.every((each) => each === copy || !producersOf(each).includes(source));
    if (!turned || !isCopy(copy) || !stages.includes(source) || source.kind !== "func" || !isSole) return [];
    if (
      producersOf(source).some(
        (each) => stages.includes(each) && entries[each.name].computeAt !== entries[each.name].storeAt,
      )
    )
      return [];
    const columns = axisNames(copy)[along as number];
    const level = { stage: copy.name, loop: outerName(columns) };
    return [
      [copy.name, cut(entries[copy.name], columns, "serial", tileOf(copy, NARROWEST_TILE))],
      [source.name, { ...entries[source.name], computeAt: level, storeAt: level }],
    ];
  });
  return Object.fromEntries(fed);
}

/** How many of the leader's rows give each stage that slides with them a whole register tile. */
function blockHeight({ leader, members }: Group, rows: number, { regions, layouts, typical }: Surroundings): number {
  const lengthOf = (stage: Stage, axis: number): number => typical(extentOf((regions.get(stage) as Box)[axis]));
  const heights = [{ stage: leader, rows }, ...members.filter(({ byStrip }) => !byStrip)].map((each) => {
    const { height = 1 } = layouts.get(each.stage) as Layout;
    return height > 1 ? (height * lengthOf(leader, rows)) / lengthOf(each.stage, each.rows) : 1;
  });
  return Math.min(2 ** Math.round(Math.log2(Math.max(...heights))), TALLEST_BLOCK);
}

/** The bytes of a member over a typical call. */
function bytesOf({ stage }: Member, { regions, typical }: Surroundings): number {
  return bytesPerPoint(stage) * typical(volumeOf(regions.get(stage) as Box));
}

function stripSize(
  { leader, members }: Group,
  rows: number,
  surroundings: Surroundings,
): Pick<Split, "factor" | "piecesPerThread" | "least"> {
  const { regions, layouts, typical } = surroundings;
  const { along } = layouts.get(leader) as Layout;
  const whole = regions.get(leader) as Box;
  const height = typical(extentOf(whole[rows]));
  const stored = members.filter(({ byStrip }) => byStrip);
  // The stages whose vectors run across the strip's rows, each with its own rows for one of the leader's.
  const crossing = [{ stage: leader, rows, overlap: 0 }, ...stored].flatMap((each) => {
    const lanes = lanesAlong(layouts.get(each.stage) as Layout, each.rows);
    const rate = typical(extentOf((regions.get(each.stage) as Box)[each.rows])) / height;
    return lanes > 1 ? { lanes, rate: 2 ** Math.round(Math.log2(rate)), overlap: Math.round(each.overlap) } : [];
  });
  const unit = Math.max(1, ...crossing.map(({ lanes, rate }) => Math.ceil(lanes / rate)));
  const inVectors = (length: number): number => unit * Math.ceil(length / unit);

  const weightPerRow = (typical(volumeOf(whole)) * (1 + typical(costOf(leader)))) / height;
  const worthwhile = Math.max(leader.kind === "scatter" ? 1 : SHORTEST_STRIP, SMALLEST_PIECE / weightPerRow);
  // A strip of columns must be wide enough to use whole cache lines and pages well.
  const ofColumns = along === rows && whole.length > 1;
  const least = Math.max(worthwhile, ofColumns ? NARROWEST_TILE : 1, ...members.map(({ overlap }) => 2 * overlap));
  // Members that are stored for a whole strip of rows must stay in cache. A strip of columns never would.
  if (stored.length > 0 && along !== rows) {
    // With its margin, a member should just fill its vectors.
    const margin = Math.max(0, ...crossing.map(({ overlap }) => overlap));
    const factor =
      margin > 0 ? inVectors(Math.max(least, MARGINS_PER_STRIP * margin, unit + margin)) - margin : inVectors(least);
    // Two threads may write the last strip's first rows, and rows of a register tile need not round alike.
    const mayOverlap =
      leader.kind === "func" && [{ stage: leader }, ...members].every(({ stage }) => !layouts.get(stage)?.height);
    return { factor, least: mayOverlap && unit > 1 ? unit : undefined };
  }
  return { factor: inVectors(least), piecesPerThread: ofColumns ? PIECES_PER_THREAD / 2 : PIECES_PER_THREAD };
}

/** How wide a tile keeps the members' rows in cache. There is none if wide rows fit, or if a member needs whole rows. */
function tileWidth(group: Group, height: number, surroundings: Surroundings, target: Capabilities): number | undefined {
  const { leader, members } = group;
  const { regions, layouts, typical } = surroundings;
  const layout = layouts.get(leader) as Layout;
  const { along, lanes } = layout;
  if (along === undefined || members.length === 0) return undefined;
  const whole = regions.get(leader) as Box;
  const width = typical(extentOf(whole[along]));
  const ringOf = (member: Member): number =>
    (nextPowerOfTwo(Math.round(member.overlap) + height) * bytesOf(member, surroundings)) / TYPICAL_EXTENT;
  const bytesPerColumn = members.reduce((total, member) => total + ringOf(member), 0) / width;
  // Narrow tiles that slide down a strip would read memory in runs too short to stream.
  const [near, far] = [NEAR_CACHE_BYTES, target.cacheBytes].map(
    (bytes) => lanes * Math.floor(bytes / bytesPerColumn / lanes),
  );
  const isNear = !hasRings(group) && near * channelsOf(leader, layout) * bytesPerPoint(leader) >= SHORTEST_RUN_BYTES;
  const fitting = isNear ? near : Math.max(NARROWEST_TILE, far);
  if (fitting >= Math.min(lengthOf(leader.variables[along]), WIDEST_TILE)) return undefined;
  const slice = new Slice(leader, along, whole);
  let margin = 0;
  for (const { stage } of members) {
    const share = typical(volumeOf(slice.boxOf(stage))) / typical(volumeOf(regions.get(stage) as Box));
    margin = Math.max(margin, Math.round(share * width) - 1);
    if (margin >= Math.min(fitting, width) / 3) return undefined;
    slice.join(stage);
  }
  // With their margins, the members then fill whole vectors.
  return margin < lanes ? fitting - margin : fitting;
}

function tileOf({ kind }: Stage, width: number): Pick<Split, "factor" | "least"> {
  return { factor: width, least: kind === "func" ? Math.min(width, NARROWEST_TILE) : undefined };
}

function hasRings({ members }: Group): boolean {
  return members.some(({ overlap }) => overlap >= 0.5);
}
