import { parameter } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Graph } from "../ir/graph.ts";
import { between } from "../ir/range.ts";
import { mapChildren, type Program, rewriteStatement, type Statement } from "../ir/statement.ts";
import { inlineStages } from "../rewrite/inline.ts";
import { mergeStages } from "../rewrite/merge.ts";
import { checkMerges, checkSchedule } from "../schedule/check.ts";
import { addCompanion } from "../schedule/companions.ts";
import { type Schedule, stageScheduleOf } from "../schedule/schedule.ts";
import { addWrapper } from "../schedule/wrappers.ts";
import { realize } from "./realize.ts";
import { reductionsToLoops } from "./reductions.ts";
import { vectorize } from "./vectorize.ts";

/** The number of threads that will serve a call, as the scalar in `slot`. */
export function threadCount(slot: number): Expr {
  return parameter("threads", slot, "scalar", "int", between(1, 1024));
}

/** The loops that a schedule asks for, still one point at a time. */
export function buildLoops(graph: Graph, schedule: Schedule, threads: Expr): Program {
  const { merged = [], companions = [] } = schedule;
  const inlined = inlineStages(graph, (producer, consumer) => {
    const entry = stageScheduleOf(schedule, producer.name);
    return entry ? entry.inlineInto?.includes(consumer.name) === true : !merged.flat().includes(producer.name);
  });
  checkMerges(inlined, merged);
  const stored = companions.reduce(addCompanion, schedule.wrappers.reduce(addWrapper, mergeStages(inlined, merged)));
  checkSchedule(stored, schedule);
  return realize(stored, schedule, threads);
}

/** Leaves serial loops, one level of parallel loops, and vectors of any width. */
export function lowerLoops(program: Program): Program {
  return { ...program, body: rewriteStatement(vectorize(outerParallelism(program.body)), reductionsToLoops()) };
}

function outerParallelism(statement: Statement, inTask = false): Statement {
  const isParallel = statement.kind === "for" && statement.mode === "parallel";
  const own: Statement = isParallel && inTask ? { ...statement, mode: "serial" } : statement;
  return mapChildren(own, (child) => outerParallelism(child, inTask || isParallel));
}
