import type { Capabilities } from "../base/capabilities.ts";
import type { Signature } from "../base/signature.ts";
import { rangeOfComponent } from "../ir/build.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { printRange } from "../ir/print.ts";
import { printStatement } from "../ir/print-statement.ts";
import { narrowestElement } from "../ir/range.ts";
import { stagesOf } from "../ir/stages.ts";
import { isReal } from "../ir/types.ts";
import { buildLoops, threadCount } from "../lower/lower.ts";
import { printSchedule } from "../schedule/print.ts";
import type { Schedule } from "../schedule/schedule.ts";
import { chooseSchedule } from "./choose-schedule.ts";
import type { Directions } from "./directions.ts";
import { optimize } from "./passes.ts";

/** The schedule that a pipeline gets, each stage's lanes, and the loops, as text for people. */
export function explain(
  traced: Graph,
  { scalarCount }: Signature,
  directions: Directions,
  target: Capabilities,
): string {
  const { graph } = optimize(traced, "fast", directions);
  const { schedule } = chooseSchedule(graph, "fast", target, directions.schedule);
  const loops = printStatement(buildLoops(graph, schedule, threadCount(scalarCount)).body);
  return printSections({ ...stageSections(graph, schedule), Loops: loops });
}

export function stageSections(graph: Graph, schedule: Schedule): Record<string, string> {
  const stages = stagesOf(graph);
  const width = Math.max(...stages.map(({ name }) => name.length));
  return {
    Schedule: printSchedule(schedule, stages),
    Lanes: stages.map((stage) => `${stage.name.padEnd(width)}  ${describeLanes(stage)}`).join("\n"),
  };
}

export function printSections(sections: Readonly<Record<string, string>>): string {
  return Object.entries(sections)
    .map(([title, text]) => `${title}\n${text.replace(/^(?=.)/gm, "  ")}\n`)
    .join("\n");
}

function describeLanes(stage: Stage): string {
  const describe = ({ type }: Stage["values"][number], component: number): string => {
    const range = rangeOfComponent(stage, component);
    return isReal(type) ? type : `${narrowestElement(range)} ${printRange(range)}`;
  };
  return stage.values.map(describe).join(", ");
}
