import type { Stage } from "../ir/graph.ts";

/** How a graph is computed, as JSON. It names stages and axes, and never changes a result. */
export interface Schedule {
  readonly wrappers: readonly Wrapper[];
  /** Sets of funcs of one rank that are computed in one loop nest, under the first one's entry. None may need another. */
  readonly merged?: readonly (readonly string[])[];
  /** A stage that has no entry is inlined. */
  readonly stages: Readonly<Record<string, StageSchedule>>;
}

/** A new stored stage that copies a stage or an input for some of its consumers, as they stand after inlining. */
export interface Wrapper {
  readonly name: string;
  readonly of: { readonly stage: string } | { readonly input: string };
  readonly consumers: readonly string[];
}

/** Outside all loops, or at the top of the body of another stage's loop. */
export type Level = "root" | { readonly stage: string; readonly loop: string };

export interface StageSchedule {
  readonly computeAt: Level;
  /** At or outside `computeAt`. Outside it, values that earlier iterations computed are reused: the window slides. */
  readonly storeAt: Level;
  /** Applied in order to the stage's axes. A scatter's bins have no loops, and a scan's own axis stays as it is. */
  readonly steps: readonly (Split | Fuse)[];
  /** What the steps leave, outermost first. Vector loops come last. */
  readonly loops: readonly LoopSchedule[];
  /** The axes in memory, innermost first. An output's buffer has its own order. */
  readonly storage: readonly string[];
  /** An axis to keep in a ring, where its live extent is known when the call starts. */
  readonly fold?: string;
  /** Consumers that compute the stage for themselves, rather than read it. */
  readonly inlineInto?: readonly string[];
}

export interface Split {
  readonly split: string;
  readonly outer: string;
  readonly inner: string;
  /** The inner extent. */
  readonly factor: number;
  /** Raises the factor at run time, so that each thread gets at most this many pieces. */
  readonly piecesPerThread?: number;
}

export interface Fuse {
  readonly fuse: readonly [outer: string, inner: string];
  readonly into: string;
}

/** A vector loop takes `lanes` iterations at a time, whatever its extent. Several multiply their lanes. */
export type LoopSchedule =
  | { readonly name: string; readonly kind: "serial" | "parallel" | "unrolled" }
  | { readonly name: string; readonly kind: "vector"; readonly lanes: number };

/** The user's names for a stage's coordinates, made distinct. */
export function axisNames({ variables }: Stage): string[] {
  const names = variables.map(({ name }) => name);
  return names.map((name, axis) => (names.indexOf(name) === names.lastIndexOf(name) ? name : `${name}#${axis}`));
}

/** How many of a stage's axes have loops. */
export function loopedRank(stage: Stage): number {
  return stage.variables.length - (stage.kind === "scatter" ? stage.at.length : 0);
}

export function isSameLevel(a: Level, b: Level): boolean {
  return a === "root" || b === "root" ? a === b : a.stage === b.stage && a.loop === b.loop;
}

export function stageScheduleOf(schedule: Schedule, name: string): StageSchedule | undefined {
  return Object.hasOwn(schedule.stages, name) ? schedule.stages[name] : undefined;
}

/** The levels around `level`, from itself out to the root. */
export function levelsAround(schedule: Schedule, level: Level): Level[] {
  if (level === "root") return [level];
  const { loops, computeAt } = schedule.stages[level.stage];
  const own = loops.slice(0, loops.findIndex(({ name }) => name === level.loop) + 1).reverse();
  return [...own.map(({ name }) => ({ stage: level.stage, loop: name })), ...levelsAround(schedule, computeAt)];
}

/** The name of an axis of a wrapper around an input. */
export function inputAxisName(axis: number): string {
  return `i${axis}`;
}
