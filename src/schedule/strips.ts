import { type Box, extentOf } from "../analyze/regions.ts";
import { nextPowerOfTwo } from "../base/arithmetic.ts";
import type { Capabilities } from "../base/capabilities.ts";
import type { Stage } from "../ir/graph.ts";
import { bytesPerPoint, type Layout, lanesAlong, lengthOf } from "./axes.ts";
import { cut, innerName, outerName, PIECES_PER_THREAD, plainSchedule } from "./entries.ts";
import { costOf, TYPICAL_EXTENT, volumeOf } from "./estimate.ts";
import { type Group, type Member, Slice, type Surroundings } from "./groups.ts";
import { axisNames, type Level, type Schedule, type Split } from "./schedule.ts";

const SHORTEST_STRIP = 8;
const [NARROWEST_TILE, WIDEST_TILE] = [128, 4096];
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
  const tile = members.some(({ byStrip }) => byStrip) ? undefined : tileWidth(group, surroundings, target);
  const tiled = tile ? cut(plain, columns, "serial", { factor: tile }) : plain;
  const entry = cut(tiled, names[rows], "parallel", stripSize(group, rows, surroundings));

  const at = (loop: string): Level => ({ stage: leader.name, loop });
  const placed = members.toReversed().map(({ stage, rows: own, byStrip }) => {
    const whole = plainSchedule(stage, layoutOf(stage), at(outerName(tile ? columns : names[rows])));
    return [
      stage.name,
      byStrip ? whole : { ...whole, computeAt: at(innerName(names[rows])), fold: axisNames(stage)[own] },
    ];
  });
  return { wrappers: [], stages: Object.fromEntries([...placed, [leader.name, entry]]) };
}

/** The bytes of a member over a typical call. */
function bytesOf({ stage }: Member, { regions, typical }: Surroundings): number {
  return bytesPerPoint(stage) * typical(volumeOf(regions.get(stage) as Box));
}

function stripSize(
  { leader, members }: Group,
  rows: number,
  surroundings: Surroundings,
): Pick<Split, "factor" | "piecesPerThread"> {
  const { regions, layouts, typical } = surroundings;
  const { along } = layouts.get(leader) as Layout;
  const whole = regions.get(leader) as Box;
  const height = typical(extentOf(whole[rows]));
  const stored = members.filter(({ byStrip }) => byStrip);
  const lanes = Math.max(
    ...[{ stage: leader, rows }, ...stored].map((each) => lanesAlong(layouts.get(each.stage) as Layout, each.rows)),
  );
  const inVectors = (length: number): number => lanes * Math.ceil(length / lanes);

  const weightPerRow = (typical(volumeOf(whole)) * (1 + typical(costOf(leader)))) / height;
  const worthwhile = Math.max(leader.kind === "scatter" ? 1 : SHORTEST_STRIP, SMALLEST_PIECE / weightPerRow);
  // A strip of columns must be wide enough to use whole cache lines and pages well.
  const ofColumns = along === rows && whole.length > 1;
  const least = Math.max(worthwhile, ofColumns ? NARROWEST_TILE : 1, ...members.map(({ overlap }) => 2 * overlap));
  // Members that are stored for a whole strip of rows must stay in cache. A strip of columns never would.
  if (stored.length > 0 && along !== rows) return { factor: inVectors(least) };
  return { factor: inVectors(least), piecesPerThread: ofColumns ? PIECES_PER_THREAD / 2 : PIECES_PER_THREAD };
}

/** How wide a tile keeps the members' rings in cache. There is none if wide rows fit, or if a member needs whole rows. */
function tileWidth({ leader, members }: Group, surroundings: Surroundings, target: Capabilities): number | undefined {
  const { regions, layouts, typical } = surroundings;
  const { along } = layouts.get(leader) as Layout;
  if (along === undefined || members.length === 0) return undefined;
  const whole = regions.get(leader) as Box;
  const width = typical(extentOf(whole[along]));
  const ringOf = (member: Member): number =>
    (nextPowerOfTwo(Math.round(member.overlap) + 1) * bytesOf(member, surroundings)) / TYPICAL_EXTENT;
  const bytesPerColumn = members.reduce((total, member) => total + ringOf(member), 0) / width;
  const fitting = Math.max(NARROWEST_TILE, nextPowerOfTwo(target.cacheBytes / bytesPerColumn) / 2);
  if (fitting >= Math.min(lengthOf(leader.variables[along]), WIDEST_TILE)) return undefined;
  const slice = new Slice(leader, along, whole);
  for (const { stage } of members) {
    const share = typical(volumeOf(slice.boxOf(stage))) / typical(volumeOf(regions.get(stage) as Box));
    if (share * width > fitting / 3) return undefined;
    slice.join(stage);
  }
  return fitting;
}
