import { hasBinder } from "../analyze/inner-variables.ts";
import { type Box, extentOf, regionsOf } from "../analyze/regions.ts";
import { nextPowerOfTwo } from "../base/arithmetic.ts";
import type { Capabilities } from "../base/capabilities.ts";
import { unique } from "../base/collections.ts";
import type { Read } from "../ir/expr.ts";
import type { Stage } from "../ir/graph.ts";
import { stageNamer } from "../ir/stages.ts";
import { uses } from "../ir/traverse.ts";
import { mergeStages } from "../rewrite/merge.ts";
import { type Contraction, contractionOf } from "./contraction.ts";
import { costOf, estimator, TYPICAL_EXTENT, volumeOf } from "./estimate.ts";
import { chooseGroups, type Group, Slice, type Surroundings } from "./groups.ts";
import type { Inlining } from "./inlining.ts";
import { bytesPerPoint, chooseLayouts, type Layout, lengthOf } from "./layout.ts";
import {
  axisNames,
  inputAxisName,
  type Level,
  type LoopSchedule,
  loopedRank,
  type Schedule,
  type Split,
  type StageSchedule,
  type Wrapper,
} from "./schedule.ts";
import { findSiblings } from "./siblings.ts";

/** Threads claim pieces as they go, so a few for each even out the load. */
const PIECES_PER_THREAD = 4;
const SHORTEST_STRIP = 8;
/** A piece with less weight than this is not worth handing to another thread. */
const SMALLEST_PIECE = 2 ** 15;
const TILE_ROWS = 4;
const PANEL_VECTORS = 4;

/**
 * Schedules the stages that inlining has left. Each group's leader is cut into strips for threads, and into tiles
 * where its members' rows would not fit the cache. Members slide down each strip in rings of a few rows.
 */
export function scheduleStages({ graph: inlined, inlineInto }: Inlining, target: Capabilities): Schedule {
  const named = new Set([...inlineInto].flatMap(([name, consumers]) => (consumers.length > 0 ? [name] : [])));
  const merged = findSiblings(inlined, ({ name, values }) => named.has(name) || values.some(hasBinder));
  const graph = mergeStages(inlined, merged);
  const layouts = chooseLayouts(graph, target);
  const contractions = new Map([...layouts].map(([stage, layout]) => [stage, contractionOf(stage, layout)]));
  const standsAlone = (stage: Stage): boolean => contractions.get(stage) !== undefined;
  const surroundings = { regions: regionsOf(graph), layouts, typical: estimator(graph), standsAlone };
  const nameFor = stageNamer(graph);
  const entries = new Map<string, StageSchedule>();
  const wrappers: Wrapper[] = [];
  for (const group of chooseGroups(graph, surroundings)) {
    const { leader } = group;
    const contraction = contractions.get(leader);
    const chosen = contraction
      ? scheduleContraction(leader, layouts.get(leader) as Layout, contraction, nameFor, wrappers)
      : scheduleGroup(group, surroundings, target);
    for (const [name, entry] of chosen)
      entries.set(name, inlineInto.get(name)?.length ? { ...entry, inlineInto: inlineInto.get(name) } : entry);
  }
  return { wrappers, merged, stages: Object.fromEntries([...entries].reverse()) };
}

/** A stage's own loops, in the order of its memory, with the vector loops last. */
function plainSchedule(stage: Stage, { order, along, across, turned, lanes }: Layout, level: Level): StageSchedule {
  const names = axisNames(stage);
  const serial = order
    .filter((axis) => axis !== along && axis !== across && axis !== turned && axis < loopedRank(stage))
    .reverse();
  const loops: LoopSchedule[] = serial.map((axis) => ({ name: names[axis], kind: "serial" }));
  if (turned !== undefined) loops.push({ name: names[turned], kind: "vector", lanes });
  if (along !== undefined) loops.push({ name: names[along], kind: "vector", lanes });
  if (across !== undefined)
    loops.push({ name: names[across], kind: "vector", lanes: lengthOf(stage.variables[across]) });
  return { computeAt: level, storeAt: level, steps: [], loops, storage: order.map((axis) => names[axis]) };
}

/** Splits a loop, and puts the outer part outside all others. */
function cut(
  entry: StageSchedule,
  name: string,
  kind: "serial" | "parallel",
  size: Pick<Split, "factor" | "piecesPerThread">,
): StageSchedule {
  const [outer, inner] = [outerName(name), innerName(name)];
  const loops = entry.loops.map((loop) => (loop.name === name ? { ...loop, name: inner } : loop));
  return {
    ...entry,
    steps: [...entry.steps, { split: name, outer, inner, ...size }],
    loops: [{ name: outer, kind }, ...loops],
  };
}

const outerName = (name: string): string => `${name}.outer`;
const innerName = (name: string): string => `${name}.inner`;

function scheduleGroup(group: Group, surroundings: Surroundings, target: Capabilities): [string, StageSchedule][] {
  const { leader, rows, members } = group;
  const { regions, layouts, typical } = surroundings;
  const layout = layouts.get(leader) as Layout;
  const names = axisNames(leader);
  let entry = plainSchedule(leader, layout, "root");
  if (rows === undefined) return [[leader.name, entry]];

  const stripMembers = members.filter(({ byStrip }) => byStrip);
  const tile = stripMembers.length === 0 ? tileWidth(group, surroundings, target) : undefined;
  if (tile) entry = cut(entry, names[layout.along as number], "serial", { factor: tile });
  const whole = regions.get(leader) as Box;
  const height = typical(extentOf(whole[rows]));
  const overlap = Math.max(0, ...members.map((member) => member.overlap));
  const lanes = Math.max(
    layout.along === rows || layout.turned === rows ? layout.lanes : 1,
    ...stripMembers.map(({ stage }) => layouts.get(stage)?.lanes ?? 1),
  );
  const enough =
    leader.kind === "scatter"
      ? 1
      : Math.max(
          SHORTEST_STRIP,
          (SMALLEST_PIECE * height) / (typical(volumeOf(whole)) * (1 + typical(costOf(leader)))),
        );
  const least = Math.max(enough, 2 * overlap, layout.along === rows && whole.length > 1 ? NARROWEST_TILE : 1);
  if (stripMembers.length > 0) {
    const bytesPerRow =
      stripMembers.reduce(
        (total, { stage }) => total + bytesPerPoint(stage) * typical(volumeOf(regions.get(stage) as Box)),
        0,
      ) / height;
    // A strip of columns must be wide enough to use whole cache lines and pages well.
    const fitting =
      layout.along === rows
        ? Math.min(Math.max(target.cacheBytes / bytesPerRow, NARROWEST_TILE), 4 * NARROWEST_TILE)
        : least;
    entry = cut(entry, names[rows], "parallel", { factor: lanes * Math.ceil(fitting / lanes) });
  } else {
    entry = cut(entry, names[rows], "parallel", {
      factor: lanes * Math.ceil(least / lanes),
      piecesPerThread: PIECES_PER_THREAD,
    });
  }

  const at = (loop: string): Level => ({ stage: leader.name, loop });
  const strip = at(tile ? outerName(names[layout.along as number]) : outerName(names[rows]));
  const placed = members.map(({ stage, rows: own, byStrip }): [string, StageSchedule] => {
    const plain = plainSchedule(stage, layouts.get(stage) as Layout, strip);
    return [
      stage.name,
      byStrip ? plain : { ...plain, computeAt: at(innerName(names[rows])), fold: axisNames(stage)[own] },
    ];
  });
  return [[leader.name, entry], ...placed];
}

const [NARROWEST_TILE, WIDEST_TILE] = [128, 4096];

/** How wide a tile keeps the members' rings in cache. There is none if typical rows fit, or if a member needs whole rows. */
function tileWidth(
  { leader, members }: Group,
  { regions, layouts, typical }: Surroundings,
  target: Capabilities,
): number | undefined {
  const { along } = layouts.get(leader) as Layout;
  if (along === undefined || members.length === 0) return undefined;
  const whole = regions.get(leader) as Box;
  const width = typical(extentOf(whole[along]));
  const rowsOf = (overlap: number): number => nextPowerOfTwo(Math.round(overlap) + 1);
  const bytesPerColumn = members.reduce(
    (total, { stage, overlap }) =>
      total +
      (rowsOf(overlap) * bytesPerPoint(stage) * typical(volumeOf(regions.get(stage) as Box))) /
        (width * TYPICAL_EXTENT),
    0,
  );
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

/**
 * Computes a tile of rows by vectors in registers. An input that the rows share, and whose own rows lie far apart,
 * is copied a panel at a time, since walking down it would miss the cache at every step.
 */
function scheduleContraction(
  stage: Stage,
  layout: Layout,
  { rows, shared }: Contraction,
  nameFor: (wanted: string) => string,
  wrappers: Wrapper[],
): [string, StageSchedule][] {
  const names = axisNames(stage);
  const along = layout.along as number;
  const plain = plainSchedule(stage, layout, "root");
  const others = plain.loops.filter(({ name, kind }) => kind !== "vector" && name !== names[rows]);
  const tiled = {
    ...plain,
    loops: [...others, { name: names[rows], kind: "vector", lanes: TILE_ROWS } as const, ...plain.loops.slice(-1)],
  };
  const sparse = shared.filter(
    (load): load is Read => load.op === "read" && load.buffer.strides.some((stride) => stride.op !== "const"),
  );
  if (sparse.length === 0) {
    const outermost = tiled.loops[0];
    return [
      [
        stage.name,
        cut(tiled, outermost.name, "parallel", {
          factor: outermost.kind === "vector" ? 4 * TILE_ROWS : 1,
          piecesPerThread: PIECES_PER_THREAD,
        }),
      ],
    ];
  }
  const panel: Level = { stage: stage.name, loop: outerName(names[along]) };
  const copies = unique(sparse.map(({ buffer }) => buffer)).map((buffer): [string, StageSchedule] => {
    const name = nameFor(`${buffer.name}.panel`);
    wrappers.push({ name, of: { input: buffer.name }, consumers: [stage.name] });
    const { args } = sparse.find((load) => load.buffer === buffer) as Read;
    const isAlong = (axis: number): boolean => uses(args[axis], stage.variables[along]);
    const storage = [...args.keys()]
      .reverse()
      .sort((a, b) => Number(isAlong(b)) - Number(isAlong(a)))
      .map(inputAxisName);
    const loops = storage.map(
      (axis, index): LoopSchedule =>
        index === 0 ? { name: axis, kind: "vector", lanes: layout.lanes } : { name: axis, kind: "serial" },
    );
    return [name, { computeAt: panel, storeAt: panel, steps: [], loops: loops.reverse(), storage }];
  });
  return [[stage.name, cut(tiled, names[along], "parallel", { factor: PANEL_VECTORS * layout.lanes })], ...copies];
}
