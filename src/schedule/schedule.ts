import type { Stage } from "../ir/graph.ts";

/** How a graph is computed, as JSON. It names stages and axes, and never changes a result. */
export interface Schedule {
  readonly wrappers: readonly Wrapper[];
  /** Sets of funcs of one rank that are computed in one loop nest, under the first one's entry. None may need another. */
  readonly merged?: readonly (readonly string[])[];
  readonly companions?: readonly Companion[];
  /** A stage that has no entry is inlined. */
  readonly stages: Readonly<Record<string, StageSchedule>>;
}

/** A new stored stage that copies a stage or an input for some of its consumers, as they stand after inlining. */
export interface Wrapper {
  readonly name: string;
  readonly of: { readonly stage: string } | { readonly input: string };
  readonly consumers: readonly string[];
}

/** An output that may be computed inside another's loops: `rows` of its rows go with each row of the host. */
export interface Companion {
  readonly name: string;
  readonly host: string;
  readonly rows: number;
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
  /** On a GPU, for a stage with only block loops: whole workgroups share each point's reductions, or a scatter's walk. */
  readonly team?: Team;
  /** On a GPU, an output that is computed in the workgroups of another, tile beside tile. Both have as many block loops. */
  readonly sharesBlocksWith?: string;
  /** On a GPU, it lies in a texture. Its axes in memory are then the channel, if it has one, across, and down. */
  readonly inTexture?: boolean;
}

export interface Team {
  readonly invocations: number;
  /** Whether subgroups combine what they can before workgroup memory does. */
  readonly subgroups?: boolean;
  /** Whether each workgroup fills bins of its own, and adds them to the scatter's at the end. */
  readonly privateBins?: boolean;
}

export interface Split {
  readonly split: string;
  readonly outer: string;
  readonly inner: string;
  /** The inner extent. */
  readonly factor: number;
  /** Raises the factor at run time, so that each thread gets at most this many pieces. */
  readonly piecesPerThread?: number;
  /** Another split's outer loop, each step of which is cut up by this one. Its steps count among those pieces. */
  readonly within?: string;
  /** A func's last piece starts earlier if it would be shorter than this, so that it still holds a vector. */
  readonly least?: number;
  /**
   * The last piece is stored whole, with its last point repeated, so that it can fill words. Scratch gets room for
   * that, and an output's buffer must have it. The inner loop is unrolled.
   */
  readonly pads?: boolean;
}

export interface Fuse {
  readonly fuse: readonly [outer: string, inner: string];
  readonly into: string;
}

/**
 * A vector loop takes `lanes` iterations at a time, whatever its extent. Several multiply their lanes. One that is
 * `jammed` gets a copy of the other vector loops' body for each lane, so that rows share their common taps in registers.
 * On a GPU a stage at the root has block loops and then thread loops, and one at a block loop is in workgroup memory.
 */
export type LoopSchedule =
  | { readonly name: string; readonly kind: "serial" | "parallel" | "unrolled" | "block" | "thread" }
  | { readonly name: string; readonly kind: "vector"; readonly lanes: number; readonly jammed?: boolean };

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

/** The axis that a loop comes from, through splits. */
function axisOfLoop(steps: StageSchedule["steps"], name: string): string {
  const step = steps.find((each): each is Split => "split" in each && (each.outer === name || each.inner === name));
  return step ? axisOfLoop(steps, step.split) : name;
}

/** The last split of an axis or of a part of it. */
export function splitAlong({ steps }: StageSchedule, axis: string): Split | undefined {
  return steps.findLast((step): step is Split => "split" in step && axisOfLoop(steps, step.split) === axis);
}

export function isForGpu({ loops, team }: StageSchedule): boolean {
  return team !== undefined || loops.some(({ kind }) => kind === "block" || kind === "thread");
}

/** The name of an axis of a wrapper around an input. */
export function inputAxisName(axis: number): string {
  return `i${axis}`;
}
