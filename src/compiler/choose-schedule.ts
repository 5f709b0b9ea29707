import { type Box, regionsOf } from "../analyze/regions.ts";
import type { Variant } from "../base/call-block.ts";
import type { Capabilities } from "../base/capabilities.ts";
import { CalotypeError } from "../base/errors.ts";
import type { Graph } from "../ir/graph.ts";
import { stagesOf } from "../ir/stages.ts";
import { refuseSchedule } from "../schedule/check.ts";
import { estimator, volumeOf } from "../schedule/estimate.ts";
import { type Schedule, stageScheduleOf } from "../schedule/schedule.ts";
import { autoSchedule, type Scheduled } from "./passes.ts";
import type { SavedSchedule } from "./saved-schedule.ts";

/** A stage that only a saved schedule stores has no check when a call starts, so it must be this small for any scalars. */
const MOST_POINTS = 2 ** 28;

/** The saved schedule for the fast variant, if there is one, and otherwise the automatic one. It refuses a misfit. */
export function chooseSchedule(graph: Graph, variant: Variant, target: Capabilities, saved?: SavedSchedule): Scheduled {
  const automatic = autoSchedule(graph, variant, target);
  if (!saved || variant !== "fast") return automatic;
  const { format, version, target: tunedFor, stages, others, ...rest } = saved;
  const schedule = { ...rest, stages: Object.fromEntries(stages.map(({ name, ...entry }) => [name, entry])) };
  checkNames(graph, [...stages.map(({ name }) => name), ...others], schedule);
  checkStorage(graph, schedule, automatic.schedule);
  return { ...automatic, schedule };
}

function checkNames(graph: Graph, names: readonly string[], { wrappers }: Schedule): void {
  const left = new Set(names);
  for (const stage of stagesOf(graph)) {
    if (!left.delete(stage.name)) refuseSchedule(stage, "the stage is not listed");
  }
  for (const { name } of wrappers) if (!left.delete(name)) refuseMisfit(`The copy ${name} needs an entry of its own.`);
  for (const name of left) refuseMisfit(`The pipeline has no stage ${name}.`);
}

function refuseMisfit(message: string): never {
  throw new CalotypeError({ code: "illegal-schedule", message, remedy: "Tune the pipeline again." });
}

function checkStorage(graph: Graph, schedule: Schedule, automatic: Schedule): void {
  const regions = regionsOf(graph);
  const estimates = [estimator(graph), estimator(graph, ({ min }) => min), estimator(graph, ({ max }) => max)];
  for (const stage of stagesOf(graph)) {
    const [isStored, isStoredByDefault] = [schedule, automatic].map((each) => stores(each, stage.name));
    const isInlinedAnywhere = !isStored || stageScheduleOf(schedule, stage.name)?.inlineInto?.length;
    if (stage.kind !== "func" && isStoredByDefault && isInlinedAnywhere) {
      refuseSchedule(stage, `a ${stage.kind} is too slow to inline`);
    }
    if (!isStored || isStoredByDefault) continue;
    const volume = volumeOf(regions.get(stage) as Box);
    if (!estimates.every((estimate) => estimate(volume) <= MOST_POINTS)) {
      refuseSchedule(stage, "it could be too large to store");
    }
  }
}

function stores(schedule: Schedule, name: string): boolean {
  return stageScheduleOf(schedule, name) !== undefined || (schedule.merged ?? []).flat().includes(name);
}
