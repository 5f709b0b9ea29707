/** The schedules that lie one change away from a given one. Some are illegal: compiling them finds out. */
import { unique } from "../base/collections.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { producersOf, stagesOf } from "../ir/stages.ts";
import {
  axisNames,
  isSameLevel,
  type Level,
  type LoopSchedule,
  levelsAround,
  type Schedule,
  type StageSchedule,
  stageScheduleOf,
} from "../schedule/schedule.ts";
import { withFolds, withLanes, withPieces, withSplitFactors, withSwappedLoops, withTiles } from "./loop-changes.ts";

/** One list for each kind of change. */
export function neighboursOf(graph: Graph, schedule: Schedule): Schedule[][] {
  const entries = Object.entries(schedule.stages);
  const inEachStage = (change: (entry: StageSchedule) => StageSchedule[]): Schedule[] =>
    entries.flatMap(([name, entry]) => change(entry).map((changed) => withEntries(schedule, [[name, changed]])));
  const lanesEverywhere = [0, 1].map((choice) =>
    withEntries(
      schedule,
      entries.map(([name, entry]) => [name, withLanes(entry)[choice] ?? entry]),
    ),
  );
  return [
    lanesEverywhere,
    ...[withLanes, withSplitFactors, withPieces, withTiles, withSwappedLoops, withFolds].map(inEachStage),
    moved(schedule),
    inlined(graph, schedule),
    stored(graph, schedule),
  ];
}

function withEntries(schedule: Schedule, entries: readonly (readonly [string, StageSchedule])[]): Schedule {
  return { ...schedule, stages: { ...schedule.stages, ...Object.fromEntries(entries) } };
}

/** The innermost place in a stage's own loops that can hold another stage. */
function innermostLevel(schedule: Schedule, stage: string): Level {
  const { loops, computeAt } = schedule.stages[stage];
  const loop = loops.findLast(({ kind }) => kind !== "vector");
  return loop ? { stage, loop: loop.name } : computeAt;
}

/** At the root nothing else shares the work out, so the stage's outermost loop does. */
function placed(entry: StageSchedule, computeAt: Level, storeAt: Level): StageSchedule {
  const share = (loop: LoopSchedule, depth: number): LoopSchedule =>
    depth === 0 && loop.kind === "serial" ? { name: loop.name, kind: "parallel" } : loop;
  const loops = computeAt === "root" && entry.computeAt !== "root" ? entry.loops.map(share) : entry.loops;
  return { ...entry, computeAt, storeAt, loops };
}

/** Each stage by itself, and all that share a level together, one loop further in or out. */
function moved(schedule: Schedule): Schedule[] {
  const entries = Object.entries(schedule.stages);
  const nests = entries.map(([name]) => levelsAround(schedule, innermostLevel(schedule, name)));
  const beside = (level: Level): Level[] => {
    const found = nests.flatMap((nest) => {
      const depth = nest.findIndex((each) => isSameLevel(each, level));
      return depth < 0 ? [] : [nest[depth - 1], nest[depth + 1]].filter(Boolean);
    });
    return found.filter((each, index) => found.findIndex((other) => isSameLevel(each, other)) === index);
  };
  return entries.flatMap(([name, entry]) => {
    const { computeAt, storeAt } = entry;
    const fellows = entries.filter(([, other]) => computeAt !== "root" && isSameLevel(other.computeAt, computeAt));
    const groups = [[[name, entry] as const], ...(fellows.length > 1 && fellows[0][0] === name ? [fellows] : [])];
    const places = [
      ...beside(computeAt).flatMap((level) => [
        [level, level],
        [level, storeAt],
      ]),
      ...beside(storeAt).map((level) => [computeAt, level]),
    ].filter(([level]) => level === "root" || level.stage !== name);
    return groups.flatMap((group) =>
      places.map(([compute, store]) =>
        withEntries(
          schedule,
          group.map(([member, own]) => [member, placed(own, compute, store)]),
        ),
      ),
    );
  });
}

function inlined(graph: Graph, schedule: Schedule): Schedule[] {
  const kept = [...graph.outputs.map(({ stage }) => stage.name), ...(schedule.merged ?? []).flat()];
  return Object.entries(schedule.stages)
    .filter(([name]) => !kept.includes(name))
    .map(([name, gone]) => {
      const outside = (level: Level): Level => (level !== "root" && level.stage === name ? gone.computeAt : level);
      const others = Object.entries(schedule.stages)
        .filter(([other]) => other !== name)
        .map(([other, entry]) => [other, placed(entry, outside(entry.computeAt), outside(entry.storeAt))]);
      return { ...schedule, stages: Object.fromEntries(others) };
    });
}

/** Each inlined stage, stored around a stage that reads it, and sliding there if it can. */
function stored(graph: Graph, schedule: Schedule): Schedule[] {
  const stages = stagesOf(graph);
  const readers = new Map<Stage, Stage[]>();
  for (const consumer of stages.toReversed()) {
    const own = stageScheduleOf(schedule, consumer.name) ? [consumer] : (readers.get(consumer) ?? []);
    for (const producer of producersOf(consumer)) {
      readers.set(producer, unique([...(readers.get(producer) ?? []), ...own]));
    }
  }
  const merged = (schedule.merged ?? []).flat();
  return stages.flatMap((stage) => {
    const reader = readers.get(stage)?.[0];
    if (!reader || stageScheduleOf(schedule, stage.name) || merged.includes(stage.name)) return [];
    const entry = entryLike(stage, reader, schedule.stages[reader.name]);
    const around = levelsAround(schedule, innermostLevel(schedule, reader.name));
    const [here, outside = here] = around;
    const choices = [placed(entry, here, here), { ...placed(entry, here, outside), fold: entry.storage.at(-1) }];
    return [...choices, placed(entry, outside, outside)].map((each) => withEntries(schedule, [[stage.name, each]]));
  });
}

/** Unsplit loops with the reader's layout and lanes, axis for axis. */
function entryLike(stage: Stage, reader: Stage, model: StageSchedule): StageSchedule {
  const [axes, modelAxes] = [axisNames(stage), axisNames(reader)];
  const axisOf = (loop: string): string => {
    const step = model.steps.find((each) => "split" in each && each.inner === loop);
    return step && "split" in step ? axisOf(step.split) : axes[modelAxes.indexOf(loop)];
  };
  const vectors = model.loops.flatMap((loop) =>
    loop.kind === "vector" && axisOf(loop.name) ? [{ ...loop, name: axisOf(loop.name) }] : [],
  );
  const storage = unique([...model.storage.flatMap((axis) => axisOf(axis) ?? []), ...axes]);
  const serial = storage.toReversed().filter((axis) => !vectors.some(({ name }) => name === axis));
  const loops = [...serial.map((name): LoopSchedule => ({ name, kind: "serial" })), ...vectors];
  return { computeAt: "root", storeAt: "root", steps: [], loops, storage };
}
