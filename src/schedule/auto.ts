import { hasBinder } from "../analyze/inner-variables.ts";
import { regionsOf } from "../analyze/regions.ts";
import type { Capabilities } from "../base/capabilities.ts";
import type { Stage } from "../ir/graph.ts";
import { stageNamer } from "../ir/stages.ts";
import { inlineStages } from "../rewrite/inline.ts";
import { mergeStages } from "../rewrite/merge.ts";
import { addCompanion, findCompanions } from "./companions.ts";
import { contractionOf, scheduleContraction } from "./contraction.ts";
import { economyOf, thriftyLayout } from "./economy.ts";
import { estimator } from "./estimate.ts";
import { chooseGroups } from "./groups.ts";
import type { Inlining } from "./inlining.ts";
import { chooseLayouts } from "./layout.ts";
import { withHeight } from "./register-tiles.ts";
import type { Schedule } from "./schedule.ts";
import { findSiblings } from "./siblings.ts";
import { tileStencils } from "./stencils.ts";
import { scheduleGroup } from "./strips.ts";
import { turnedCopies } from "./turns.ts";
import { addWrapper } from "./wrappers.ts";

/** Schedules the stages that inlining has left. */
export function scheduleStages({ graph: inlined, inlineInto }: Inlining, target: Capabilities): Schedule {
  const partlyInlined = new Map([...inlineInto].filter(([, consumers]) => consumers.length > 0));
  const siblings = findSiblings(inlined, ({ name, values }) => partlyInlined.has(name) || values.some(hasBinder));
  const nameFor = stageNamer(inlined);
  const untiled = mergeStages(inlined, siblings);
  const first = chooseLayouts(untiled, target);
  const { minor } = economyOf(untiled, target);
  const stencils = tileStencils(untiled, first, target, (stage) => minor.has(stage) || partlyInlined.has(stage.name));
  const merged = siblings.filter(([host]) => !stencils.inlined.has(host));
  const uncopied =
    stencils.inlined.size > 0 ? inlineStages(untiled, ({ name }) => stencils.inlined.has(name)) : untiled;
  const plain = uncopied === untiled ? first : chooseLayouts(uncopied, target);
  const copies = turnedCopies(plain, target, nameFor);
  const companions = findCompanions(uncopied);
  const graph = companions.reduce(addCompanion, copies.reduce(addWrapper, uncopied));
  const regions = regionsOf(graph);
  const economy = economyOf(graph, target);
  const full = graph !== uncopied ? chooseLayouts(graph, target) : plain;
  const layouts = new Map(
    [...full].map(([stage, layout]) => [
      stage,
      thriftyLayout(stage, withHeight(stage, layout, stencils.heights.get(stage.name), target), economy, target),
    ]),
  );
  const contractions = new Map([...layouts].map(([stage, layout]) => [stage, contractionOf(stage, layout)]));
  const standsAlone = (stage: Stage): boolean => contractions.get(stage) !== undefined || economy.trivial.has(stage);
  const surroundings = { regions, layouts, typical: estimator(graph), standsAlone };

  const parts = chooseGroups(graph, surroundings)
    .reverse()
    .map((group) => {
      const contraction = contractions.get(group.leader);
      if (contraction) return scheduleContraction(contraction, target, nameFor);
      return scheduleGroup(
        economy.trivial.has(group.leader) ? { ...group, rows: undefined } : group,
        surroundings,
        target,
      );
    });
  const stages = parts
    .flatMap((part) => Object.entries(part.stages))
    .map(([name, entry]) => [
      name,
      partlyInlined.has(name) ? { ...entry, inlineInto: partlyInlined.get(name) } : entry,
    ]);
  return {
    wrappers: [...copies, ...parts.flatMap((part) => part.wrappers)],
    merged,
    companions,
    stages: Object.fromEntries(stages),
  };
}
