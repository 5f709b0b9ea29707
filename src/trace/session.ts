import { callerSite } from "../base/caller.ts";
import { CalotypeError, type Refusal, type Site } from "../base/errors.ts";
import type { Exit } from "./branches.ts";
import type { Place } from "./places.ts";

/**
 * The state of the tracer. Time is a counter that advances whenever execution forks or a stage begins, so comparing
 * an object's birth with such a moment tells whether the object can be seen from outside it.
 */
export interface Session extends Scope {
  /** Outside a session no per-pixel value exists, and transformed code runs as plain JavaScript. */
  active: boolean;
  startedAt: number;
  site: Site | undefined;
  /** Whether the running function was called by untransformed code. */
  foreignCaller: boolean;
  /** The user's code may catch a refusal, so the first one is kept until the session ends. */
  refusal: CalotypeError | undefined;
  /** How many per-pixel values have been recorded, and how many of them are reals. */
  work: number;
  realWork: number;
  tracedAnyStage: boolean;
}

/** What each stage and reduction has for itself. */
export interface Scope {
  /** Things born earlier belong to other code, and may not be written. */
  enteredAt: number;
  /** The stage being traced. A reduction keeps that of the code around it. */
  stage: { readonly name: string; readonly definedAt: number; readonly enteredAt: number } | undefined;
  /** The names that the calls in progress will be bound to. */
  path: string[];
  /** When the innermost per-pixel branch or loop began. */
  forkedAt: number;
  /** The later of `forkedAt` and the pending exits' forks. Writes to anything older are conditional. */
  floor: number;
  /** The places whose writes are conditional, and what they hold on the path being traced. */
  changes: Map<Place, unknown>;
  /** The jumps that some pixels have taken and that have not yet landed, in order of priority. */
  exits: Exit[];
  /** Every write with the value that it replaced, so that an unrolled loop can be taken back. */
  undoLog: [Place, unknown][];
  /** The latest moment that tracing may go back to. Writes to anything younger need no entry in the log. */
  checkpointAt: number;
  /** The births of the objects changed in ways that cannot be taken back. */
  effects: number[];
  /** Whether a loop that could be unrolled is being tried as a run-time loop. */
  speculating: boolean;
}

let clock = 0;

export const now = (): number => clock;
export const tick = (): number => ++clock;

function freshScope(stage: Scope["stage"], enteredAt: number): Scope {
  const logs = { changes: new Map(), exits: [], undoLog: [], effects: [], path: [] };
  return { ...logs, stage, enteredAt, forkedAt: enteredAt, floor: enteredAt, checkpointAt: 0, speculating: false };
}

function freshSession(active: boolean): Session {
  const startedAt = tick();
  const counts = { work: 0, realWork: 0, tracedAnyStage: false };
  const unset = { site: undefined, refusal: undefined, foreignCaller: false };
  return { ...freshScope(undefined, 0), ...counts, ...unset, active, startedAt };
}

export const session: Session = freshSession(false);

/** Runs `trace` with some fields of the session replaced. */
export function using<Result>(fields: Partial<Session>, trace: () => Result): Result {
  const saved = Object.keys(fields).map((key) => [key, session[key as keyof Session]]);
  Object.assign(session, fields);
  try {
    return trace();
  } finally {
    Object.assign(session, Object.fromEntries(saved));
  }
}

export function inSession<Result>(trace: () => Result): Result {
  return using(freshSession(true), () => {
    try {
      const result = trace();
      if (session.refusal) throw session.refusal;
      return result;
    } catch (error) {
      if (error instanceof RangeError && /call stack/.test(error.message)) {
        const remedy = "Make sure that each recursion ends, and write a very deep one as a loop.";
        session.refusal ??= new CalotypeError(refusalHere("too-deep", "Tracing ran out of stack.", remedy));
      }
      throw session.refusal ?? error;
    }
  });
}

/** Makes a function that gives the same value throughout a session, and a new one in the next. */
export function perSession<Value>(create: () => Value): () => Value {
  let known: { startedAt: number; value: Value } | undefined;
  return () => {
    if (known?.startedAt !== session.startedAt) known = { startedAt: session.startedAt, value: create() };
    return known.value;
  };
}

/** Traces a stage's definition, which nothing about the code that reads it may affect. */
export function inStage<Result>(name: string, definedAt: number, trace: () => Result): Result {
  const enteredAt = tick();
  session.tracedAnyStage = true;
  return using({ ...freshScope({ name, definedAt, enteredAt }, enteredAt), site: session.site }, trace);
}

export function inReduction<Result>(trace: () => Result): Result {
  const { stage, speculating, site } = session;
  return using({ ...freshScope(stage, tick()), speculating, site }, trace);
}

/** Whether only some pixels reach the code being traced. */
export function isConditional(): boolean {
  return session.floor > session.enteredAt;
}

export function refusalHere(code: string, message: string, remedy: string): Refusal {
  return { code, message, remedy, site: session.active ? session.site : callerSite(), stage: session.stage?.name };
}

export function refuse(code: string, message: string, remedy: string, cause?: unknown): never {
  const error = new CalotypeError(refusalHere(code, message, remedy), cause === undefined ? undefined : { cause });
  if (session.active) session.refusal ??= error;
  throw error;
}

/** Gives up on a speculative run-time loop, where unrolling gives better code. */
export function preferUnrolling(): void {
  if (session.speculating) refuse("loop-must-unroll", "This loop has to be unrolled.", "Give it a constant test.");
}
