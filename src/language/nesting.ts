import { CalotypeError } from "../base/errors.ts";
import { now, perSession, refusalHere } from "../trace/session.ts";

/**
 * A stage is traced in the middle of its first reader, so a long chain of them would exhaust the stack. At some depth
 * the stages in progress are dropped instead, and traced again one by one, the innermost first. They are pure, so
 * that changes nothing.
 */

export interface Task {
  /** When the stage was defined. One that a dropped stage defined is dropped with it, for good. */
  readonly definedAt: number;
  /** Traces the stage, and returns a function that keeps the result. */
  trace(): () => void;
  /** Called once the stage is neither being traced nor waiting to be. */
  close(): void;
}

const DEEPEST_NESTING = 32;

const nesting = perSession(() => ({ depth: 0, startedAt: 0, dropped: undefined as Task[] | undefined }));

export function runTask(task: Task): void {
  const state = nesting();
  const waiting = [task];
  if (state.depth > 0) attempt(waiting.pop() as Task);
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    state.startedAt = now();
    try {
      attempt(next);
    } catch (error) {
      if (!state.dropped) {
        for (const each of waiting) each.close();
        throw error;
      }
      waiting.push(...state.dropped.reverse());
      state.dropped = undefined;
    }
  }
}

function attempt(task: Task): void {
  const state = nesting();
  const canWait = !state.dropped && task.definedAt <= state.startedAt;
  if (canWait && state.depth >= DEEPEST_NESTING) state.dropped = [];
  state.depth++;
  try {
    const keep = state.dropped ? undefined : task.trace();
    // Even a stage that caught this error has missed a value.
    if (!keep || state.dropped) throw new CalotypeError(refusalHere("too-deep", "Stages nest deeply.", "Rethrow it."));
    keep();
  } finally {
    state.depth--;
    if (canWait && state.dropped) state.dropped.push(task);
    else task.close();
  }
}
