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
  const stages = stagesOf(graph);
  const width = Math.max(...stages.map(({ name }) => name.length));
  const sections = {
    Schedule: printSchedule(schedule, stages),
    Lanes: stages.map((stage) => `${stage.name.padEnd(width)}  ${describeLanes(stage)}`).join("\n"),
    Loops: printStatement(buildLoops(graph, schedule, threadCount(scalarCount)).body),
  };
  return Object.entries(sections)
    .map(([title, text]) => `${title}\n${text.replace(/^/gm, "  ")}\n`)
    .join("\n");
}

function describeLanes(stage: Stage): string {
  const describe = ({ type }: Stage["values"][number], component: number): string => {
    const range = rangeOfComponent(stage, component);
    return isReal(type) ? type : `${narrowestElement(range)} ${printRange(range)}`;
  };
  return stage.values.map(describe).join(", ");
}
