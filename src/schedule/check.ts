import { CalotypeError } from "../base/errors.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { producersOf, stagesOf } from "../ir/stages.ts";
import {
  axisNames,
  type Fuse,
  isSameLevel,
  type Level,
  type LoopSchedule,
  levelsAround,
  loopedRank,
  type Schedule,
  type Split,
  type StageSchedule,
  stageScheduleOf,
} from "./schedule.ts";

export function refuseSchedule(stage: Stage, reason: string): never {
  throw new CalotypeError({
    code: "illegal-schedule",
    message: `The schedule of ${stage.name} is not legal: ${reason}.`,
    remedy: "Change that entry, or leave the stage to the automatic scheduler.",
    site: stage.site,
    stage: stage.name,
  });
}

/** Checks a schedule against a graph whose wrappers are in place and whose inlined stages are gone. */
export function checkSchedule(graph: Graph, schedule: Schedule): void {
  const placed = new Set<string>();
  for (const stage of stagesOf(graph).reverse()) {
    const entry =
      stageScheduleOf(schedule, stage.name) ?? refuseSchedule(stage, "an output or a wrapper cannot be inlined");
    checkLoops(stage, entry);
    checkLevels(stage, entry, schedule, placed);
    placed.add(stage.name);
  }
  for (const { stage } of graph.outputs) {
    const { computeAt } = schedule.stages[stage.name];
    if (
      computeAt !== "root" &&
      !schedule.companions?.some(({ name, host }) => name === stage.name && host === computeAt.stage)
    )
      refuseSchedule(stage, "an output is computed at the root, or in its host's loops");
  }
  for (const consumer of stagesOf(graph)) {
    const around = levelsAround(schedule, schedule.stages[consumer.name].computeAt);
    for (const producer of producersOf(consumer)) {
      const level = schedule.stages[producer.name].computeAt;
      const visible =
        level === "root" || level.stage === consumer.name || around.some((each) => isSameLevel(each, level));
      if (!visible) refuseSchedule(producer, `${consumer.name} reads it outside the loop that computes it`);
    }
  }
}

function checkLoops(stage: Stage, { steps, loops, storage, fold }: StageSchedule): void {
  const axes = axisNames(stage);
  const live = new Set(axes.slice(0, loopedRank(stage)));
  const known = new Set(axes);
  const recurrence = stage.kind === "scan" ? axes[stage.axis] : undefined;
  for (const step of steps) {
    const [taken, made] = "split" in step ? [[step.split], [step.outer, step.inner]] : [step.fuse, [step.into]];
    for (const name of taken)
      if (!live.delete(name) || name === recurrence) refuseSchedule(stage, `${name} cannot be split or fused`);
    for (const name of made) {
      if (known.has(name)) refuseSchedule(stage, `the name ${name} is taken`);
      known.add(name);
      live.add(name);
    }
    if ("split" in step && !(Number.isInteger(step.factor) && step.factor > 0))
      refuseSchedule(stage, "a factor is a whole number");
    const isEarlier = (other: Split | Fuse, at: number): boolean =>
      at < steps.indexOf(step) && "split" in other && "split" in step && other.outer === step.within;
    if ("split" in step && step.within !== undefined && !steps.some(isEarlier))
      refuseSchedule(stage, `${step.within} is no earlier split's outer loop`);
    if ("split" in step && step.least && stage.kind !== "func")
      refuseSchedule(stage, "only a func's pieces may overlap");
  }
  if (
    !isOrderOf(
      loops.map(({ name }) => name),
      [...live],
    )
  )
    refuseSchedule(stage, `its loops are ${[...live].join(", ")}`);
  if (!isOrderOf(storage, axes) || (fold !== undefined && !axes.includes(fold))) {
    refuseSchedule(stage, `its axes are ${axes.join(", ")}`);
  }
  loops.forEach((loop, index) => {
    const { name, kind } = loop;
    if (kind === "vector" && !(Number.isInteger(loop.lanes) && loop.lanes > 1))
      refuseSchedule(stage, "a vector has two lanes or more");
    if (name === recurrence && kind !== "serial") refuseSchedule(stage, "a scan runs in order along its axis");
    if (kind === "vector" && stage.kind === "scatter" && index < loops.length - 1)
      refuseSchedule(stage, "a scatter has one vector loop at most");
    if (kind !== "vector" && loops[index - 1]?.kind === "vector") refuseSchedule(stage, "vector loops come last");
  });
}

function isOrderOf(names: readonly string[], expected: readonly string[]): boolean {
  return names.length === expected.length && expected.every((name) => names.includes(name));
}

function checkLevels(
  stage: Stage,
  { computeAt, storeAt }: StageSchedule,
  schedule: Schedule,
  placed: ReadonlySet<string>,
): void {
  const loopAt = (level: Level): LoopSchedule | undefined =>
    level !== "root" && placed.has(level.stage)
      ? schedule.stages[level.stage].loops.find(({ name }) => name === level.loop)
      : undefined;
  if (computeAt !== "root" && (loopAt(computeAt)?.kind ?? "vector") === "vector") {
    refuseSchedule(stage, `${computeAt.stage} has no loop ${computeAt.loop} that could hold it`);
  }
  const around = levelsAround(schedule, computeAt);
  const depth = around.findIndex((level) => isSameLevel(level, storeAt));
  if (depth < 0) refuseSchedule(stage, "it is stored at or outside the loop that computes it");
  if (around.slice(0, depth).some((level) => loopAt(level)?.kind === "parallel")) {
    refuseSchedule(stage, "threads would share its storage");
  }
}

export function checkMerges(graph: Graph, sets: readonly (readonly string[])[]): void {
  const homeOf = ({ name }: Stage): string => sets.find((set) => set.includes(name))?.[0] ?? name;
  const stages = sets.length > 0 ? stagesOf(graph) : [];
  for (const set of sets) {
    const members = stages.filter(({ name }) => set.includes(name));
    const needed = new Set(members.flatMap(producersOf).map(homeOf));
    for (const name of needed)
      for (const each of stages.filter((stage) => homeOf(stage) === name).flatMap(producersOf))
        needed.add(homeOf(each));
    for (const member of members) {
      const isAlike = member.kind === "func" && member.variables.length === members[0].variables.length;
      const isOutput = graph.outputs.some(({ stage }) => stage === member);
      if (!isAlike || isOutput || needed.has(set[0]) || homeOf(member) !== set[0])
        refuseSchedule(member, `it cannot share the loops of ${set[0]}`);
    }
  }
}
