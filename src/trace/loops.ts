import { CalotypeError, type Site } from "../base/errors.ts";
import { breakable, type Completion } from "./branches.ts";
import { truthOf } from "./coercion.ts";
import { Box, currentState } from "./places.ts";
import { type LoopSource, runTimeLoop } from "./run-time-loop.ts";
import { preferUnrolling, refuse, session, tick, using } from "./session.ts";

// A loop is unrolled for as long as its test is constant and the result is small.

const MOST_UNROLLED_VALUES = 2048;
const MOST_UNROLLED_TRIPS = 64;
const MOST_UNROLLED_EXITS = 16;

/** Past this, a loop that can only be unrolled is taken to have no end but its per-pixel jumps. */
const MOST_PENDING_EXITS = 4096;

/** Takes tracing back to an earlier moment. */
class Checkpoint {
  readonly #time = tick();
  readonly #floor = session.floor;
  readonly #changes = currentState();
  readonly #writes = session.undoLog.length;
  readonly #effects = session.effects.length;
  readonly #exits = session.exits.length;
  readonly #work = session.work;
  readonly #realWork = session.realWork;

  constructor() {
    session.checkpointAt = this.#time;
  }

  get canRestore(): boolean {
    return session.effects.slice(this.#effects).every((born) => born >= this.#time);
  }

  get recordedReals(): boolean {
    return session.realWork > this.#realWork;
  }

  isLargeAfter(trips: number): boolean {
    const work = session.work - this.#work;
    if (trips < 2) return false;
    const manyExits = session.exits.length - this.#exits > MOST_UNROLLED_EXITS;
    return manyExits || work > MOST_UNROLLED_VALUES || (trips > MOST_UNROLLED_TRIPS && work >= trips);
  }

  restore(): void {
    for (const [place, value] of session.undoLog.splice(this.#writes).reverse()) place.store(value);
    session.exits.length = this.#exits;
    session.effects.length = this.#effects;
    const counts = { work: this.#work, realWork: this.#realWork };
    Object.assign(session, counts, { floor: this.#floor, changes: new Map(this.#changes) });
  }
}

/** Each trip has variables of its own, which closures may keep. */
export function renewed(box: Box): Box {
  return new Box(box.load());
}

function runTrip(source: LoopSource, counters: Box[]): Completion {
  const completion = breakable(source.target + 1, () => source.body(...counters));
  if (completion) return completion;
  for (let index = 0; index < counters.length; index++) counters[index] = renewed(counters[index]);
  source.update(...counters);
  return undefined;
}

export function loop(site: Site, source: LoopSource, counters: Box[]): Completion {
  return breakable(source.target, () => {
    let completion = source.bodyFirst ? runTrip(source, counters) : undefined;
    if (session.active) return completion ?? unroll(site, source, counters, true);
    while (!completion && source.test(...counters)) completion = runTrip(source, counters);
    return completion;
  });
}

function unroll(site: Site, source: LoopSource, initial: readonly Box[], mayRestart: boolean): Completion {
  const start = new Checkpoint();
  const counters = [...initial];
  let restarts = mayRestart;
  for (let trips = 0; ; trips++) {
    const beforeTest = new Checkpoint();
    const test = truthOf(source.test(...counters));
    if (test === false) return undefined;
    session.site = site;
    if (restarts && trips > 0 && (test !== true || start.isLargeAfter(trips))) {
      if (start.canRestore) return restart(site, source, initial, start);
      restarts = false;
    }
    if (test !== true) {
      beforeTest.restore();
      return runTimeLoop(source, counters);
    }
    requireFewExits();
    const completion = runTrip(source, counters);
    if (completion) return completion;
  }
}

/** Tries the whole loop as a run-time one, and unrolls it after all if its body needs constants. */
function restart(site: Site, source: LoopSource, initial: readonly Box[], start: Checkpoint): Completion {
  const { refusal } = session;
  const hadReals = start.recordedReals;
  start.restore();
  try {
    return using({ speculating: true }, () => {
      const completion = runTimeLoop(source, initial);
      // With a constant counter `2 ** i` is an exact integer, and it has to stay one.
      if (start.recordedReals && !hadReals) preferUnrolling();
      return completion;
    });
  } catch (error) {
    if (!(error instanceof CalotypeError) || error.code === "endless-loop") throw error;
    session.refusal = refusal;
    start.restore();
    return unroll(site, source, initial, false);
  }
}

function requireFewExits(): void {
  if (session.exits.length <= MOST_PENDING_EXITS) return;
  refuse(
    "loop-cannot-unroll",
    "This loop is too long to unroll, and its body needs constants, so it cannot run per pixel.",
    "Write it as a `for` or `while` loop with a per-pixel test, or give it a small constant bound.",
  );
}

/** `for…of` and `for…in`, which are always unrolled. */
export function each(
  site: Site,
  target: number,
  items: Iterable<unknown>,
  body: (item: unknown) => Completion,
): Completion {
  session.site = site;
  return breakable(target, () => {
    for (const item of items) {
      const completion = breakable(target + 1, () => body(item));
      if (completion) return completion;
      session.site = site;
      requireFewExits();
    }
    return undefined;
  });
}

export function* keysIn(object: object): Iterable<string> {
  for (const key in object) yield key;
}
