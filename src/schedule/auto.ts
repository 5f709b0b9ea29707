import { hasBinder } from "../analyze/inner-variables.ts";
import { regionsOf } from "../analyze/regions.ts";
import type { Capabilities } from "../base/capabilities.ts";
import type { Stage } from "../ir/graph.ts";
import { stageNamer } from "../ir/stages.ts";
import { mergeStages } from "../rewrite/merge.ts";
import { contractionOf, scheduleContraction } from "./contraction.ts";
import { estimator } from "./estimate.ts";
import { chooseGroups } from "./groups.ts";
import type { Inlining } from "./inlining.ts";
import { chooseLayouts } from "./layout.ts";
import type { Schedule } from "./schedule.ts";
import { findSiblings } from "./siblings.ts";

import { scheduleGroup } from "./strips.ts";

/** Schedules the stages that inlining has left. */
export function scheduleStages({ graph: inlined, inlineInto }: Inlining, target: Capabilities): Schedule {
  const partlyInlined = new Map([...inlineInto].filter(([, consumers]) => consumers.length > 0));
  const merged = findSiblings(inlined, ({ name, values }) => partlyInlined.has(name) || values.some(hasBinder));
  const graph = mergeStages(inlined, merged);
  const layouts = chooseLayouts(graph, target);
  const contractions = new Map([...layouts].map(([stage, layout]) => [stage, contractionOf(stage, layout)]));
  const standsAlone = (stage: Stage): boolean => contractions.get(stage) !== undefined;
  const surroundings = { regions: regionsOf(graph), layouts, typical: estimator(graph), standsAlone };
  const nameFor = stageNamer(graph);
  const parts = chooseGroups(graph, surroundings)
    .reverse()
    .map((group) => {
      const contraction = contractions.get(group.leader);
      return contraction
        ? scheduleContraction(contraction, target, nameFor)
        : scheduleGroup(group, surroundings, target);
    });
  const stages = parts
    .flatMap((part) => Object.entries(part.stages))
    .map(([name, entry]) => [
      name,
      partlyInlined.has(name) ? { ...entry, inlineInto: partlyInlined.get(name) } : entry,
    ]);
  return { wrappers: parts.flatMap((part) => part.wrappers), merged, stages: Object.fromEntries(stages) };
}
