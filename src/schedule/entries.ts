import type { Stage } from "../ir/graph.ts";
import { type Layout, lengthOf, rowsOf } from "./axes.ts";
import { axisNames, type Level, type LoopSchedule, loopedRank, type Split, type StageSchedule } from "./schedule.ts";

// The pieces that the automatic scheduler builds its entries from.

/** Threads claim pieces as they go, so a few for each even out the load. */
export const PIECES_PER_THREAD = 4;

/** A stage's own loops, in the order of its memory, with the vector loops last. */
export function plainSchedule(stage: Stage, layout: Layout, level: Level): StageSchedule {
  const { order, along, across, turned, lanes, height = 1 } = layout;
  const names = axisNames(stage);
  const jammed = height > 1 ? rowsOf(stage, layout) : undefined;
  const serial = order
    .filter((axis) => ![along, across, turned?.axis, jammed].includes(axis) && axis < loopedRank(stage))
    .reverse();
  const loops: LoopSchedule[] = serial.map((axis) => ({ name: names[axis], kind: "serial" }));
  if (jammed !== undefined) loops.push({ name: names[jammed], kind: "vector", lanes: height, jammed: true });
  if (turned) loops.push({ name: names[turned.axis], kind: "vector", lanes: turned.lanes });
  if (along !== undefined) loops.push({ name: names[along], kind: "vector", lanes });
  if (across !== undefined)
    loops.push({ name: names[across], kind: "vector", lanes: lengthOf(stage.variables[across]) });
  return { computeAt: level, storeAt: level, steps: [], loops, storage: order.map((axis) => names[axis]) };
}

/** Splits a loop, and puts the outer part outside all others. */
export function cut(
  entry: StageSchedule,
  name: string,
  kind: "serial" | "parallel",
  size: Pick<Split, "factor" | "piecesPerThread" | "least" | "within">,
): StageSchedule {
  const [outer, inner] = [outerName(name), innerName(name)];
  const loops = entry.loops.map((loop) => (loop.name === name ? { ...loop, name: inner } : loop));
  return {
    ...entry,
    steps: [...entry.steps, { split: name, outer, inner, ...size }],
    loops: [{ name: outer, kind }, ...loops],
  };
}

export const outerName = (name: string): string => `${name}.outer`;
export const innerName = (name: string): string => `${name}.inner`;
