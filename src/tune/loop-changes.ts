/** Changes within one stage's entry. */
import type { LoopSchedule, Split, StageSchedule } from "../schedule/schedule.ts";

const MOST_LANES = 256;
const LONGEST_SPLIT = 2 ** 16;
const MOST_PIECES = 64;
const TILE_SIDES = [32, 256];

function scaled(value: number, scales: readonly number[], least: number, most: number): number[] {
  return scales.map((scale) => value * scale).filter((each) => Number.isInteger(each) && each >= least && each <= most);
}

/** Twice and half the lanes, the widest vector loop first, or a few rows at a time. */
export function withLanes(entry: StageSchedule): StageSchedule[] {
  const vectors = entry.loops.filter((loop) => loop.kind === "vector").sort((a, b) => b.lanes - a.lanes);
  const total = vectors.reduce((product, { lanes }) => product * lanes, 1);
  const changed = (loop: LoopSchedule, lanes: number, jammed?: boolean): StageSchedule => ({
    ...entry,
    loops: entry.loops.with(entry.loops.indexOf(loop), { ...loop, kind: "vector", lanes, jammed }),
  });
  const resized = vectors.flatMap((loop) =>
    scaled(loop.lanes, [2, 1 / 2], 2, (MOST_LANES * loop.lanes) / total).map((lanes) =>
      changed(loop, lanes, loop.jammed),
    ),
  );
  const next = entry.loops.at(-1 - vectors.length);
  return next?.kind === "serial" && 2 * total <= MOST_LANES
    ? [...resized, changed(next, 2), changed(next, 4, true)]
    : resized;
}

function withSplits(entry: StageSchedule, change: (split: Split) => Split[]): StageSchedule[] {
  return entry.steps.flatMap((step, index) =>
    "split" in step ? change(step).map((split) => ({ ...entry, steps: entry.steps.with(index, split) })) : [],
  );
}

export function withSplitFactors(entry: StageSchedule): StageSchedule[] {
  return withSplits(entry, (split) =>
    scaled(split.factor, [2, 1 / 2, 4, 1 / 4], 1, LONGEST_SPLIT).map((factor) => ({ ...split, factor })),
  );
}

export function withPieces(entry: StageSchedule): StageSchedule[] {
  return withSplits(entry, (split) =>
    scaled(split.piecesPerThread ?? 0, [2, 1 / 2, 1 / 4], 1, MOST_PIECES).map((piecesPerThread) => ({
      ...split,
      piecesPerThread,
    })),
  );
}

/** Splits an inner loop over a whole axis, and takes the outer part out to just inside any parallel loop. */
export function withTiles(entry: StageSchedule): StageSchedule[] {
  const depth = entry.loops.findIndex(({ kind }) => kind === "parallel") + 1;
  return entry.loops.flatMap((loop, index) => {
    const isShort = loop.kind === "unrolled" || (loop.kind === "vector" && loop.lanes % 2 === 1);
    if (index <= depth || isShort || entry.computeAt !== "root" || !entry.storage.includes(loop.name)) return [];
    const [outer, inner] = [`${loop.name}.tile`, `${loop.name}.within`];
    const loops = entry.loops
      .with(index, { ...loop, name: inner })
      .toSpliced(depth, 0, { name: outer, kind: "serial" });
    return TILE_SIDES.map((factor) => ({
      ...entry,
      steps: [...entry.steps, { split: loop.name, outer, inner, factor }],
      loops,
    }));
  });
}

export function withSwappedLoops(entry: StageSchedule): StageSchedule[] {
  return entry.loops.flatMap((loop, index, loops) =>
    loop.kind === "serial" && loops[index + 1]?.kind === "serial"
      ? [{ ...entry, loops: loops.toSpliced(index, 2, loops[index + 1], loop) }]
      : [],
  );
}

export function withFolds(entry: StageSchedule): StageSchedule[] {
  if (entry.computeAt === "root") return [];
  return [{ ...entry, fold: entry.fold === undefined ? entry.storage.at(-1) : undefined }];
}
