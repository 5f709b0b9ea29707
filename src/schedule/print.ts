import type { Stage } from "../ir/graph.ts";
import {
  isSameLevel,
  type Level,
  type LoopSchedule,
  type Schedule,
  type StageSchedule,
  stageScheduleOf,
} from "./schedule.ts";

export function printSchedule(schedule: Schedule, stages: readonly Stage[]): string {
  const wrappers = schedule.wrappers.map(({ name, of, consumers }) => {
    const entry = stageScheduleOf(schedule, name);
    return printStage(name, [
      `copy ${"stage" in of ? of.stage : of.input} for ${consumers.join(", ")}`,
      ...directivesOf(entry),
    ]);
  });
  return [
    ...wrappers,
    ...stages.map(({ name }) => {
      const host = schedule.merged?.find((set) => set.indexOf(name) > 0)?.[0];
      return printStage(name, host ? [`compute with ${host}`] : directivesOf(stageScheduleOf(schedule, name)));
    }),
  ].join("\n");
}

function printStage(name: string, directives: readonly string[]): string {
  return [`${name}: ${directives[0]}`, ...directives.slice(1)].join("\n  ");
}

function printLevel(level: Level): string {
  return level === "root" ? level : `${level.stage}.${level.loop}`;
}

function printLoop(loop: LoopSchedule): string {
  if (loop.kind !== "vector") return loop.kind === "serial" ? loop.name : `${loop.name} (${loop.kind})`;
  return `${loop.name} (${loop.lanes} ${loop.jammed ? "jammed" : "lanes"})`;
}

function directivesOf(entry: StageSchedule | undefined): string[] {
  if (!entry) return ["inline"];
  const { computeAt, storeAt, steps, loops, storage, fold, inlineInto, team } = entry;
  const lines = [
    `compute at ${printLevel(computeAt)}${isSameLevel(computeAt, storeAt) ? "" : `, store at ${printLevel(storeAt)}`}`,
    inlineInto && `inline into ${inlineInto.join(", ")}`,
    ...steps.map((step) => {
      if (!("split" in step)) return `fuse ${step.fuse.join(" and ")} into ${step.into}`;
      const growth = step.piecesPerThread ? ` or more, for ${step.piecesPerThread} pieces a thread` : "";
      return `split ${step.split} into ${step.outer} and ${step.inner} by ${step.factor}${growth}${step.pads ? ", padded" : ""}`;
    }),
    loops.length > 0 && `loop ${loops.map(printLoop).join(", ")}`,
    entry.sharesBlocksWith && `share the workgroups of ${entry.sharesBlocksWith}`,
    entry.inTexture && "store in a texture",
    team &&
      `share among ${team.invocations} invocations${team.subgroups ? ", in subgroups" : ""}${team.privateBins ? ", with private bins" : ""}`,
    storage.length > 1 && `lay out ${storage.join(", ")}${fold === undefined ? "" : `, with ${fold} folded`}`,
  ];
  return lines.filter((line) => typeof line === "string");
}
