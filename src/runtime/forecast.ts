/** A call that takes longer than this leaves the event loop free. */
const INLINE_NANOSECONDS = 2e6;

/** A thread pays only if it gets this much to do: when it must be woken, and when it is still spinning. */
const [NANOSECONDS_PER_SLEEPER, NANOSECONDS_PER_SPINNER] = [25e3, 4e3];

/** Threads spin for a little longer than this after a call. */
const BURST_MILLISECONDS = 0.1;
const MOST_SPINNERS = 4;

/** Shorter calls are mostly fixed costs, and say nothing about longer ones. */
const TELLING_NANOSECONDS = 2 * NANOSECONDS_PER_SPINNER;

/** A call that takes this long was not merely cold or interrupted. */
const CONVINCING_NANOSECONDS = 10e6;

/** Predicts how long a pipeline's calls take: by the compiler's estimate, scaled by how earlier calls went. */
export class Forecast {
  #scale = 1;
  #latestScale = 1;
  #latestEnd = -Infinity;

  /** `work` is the estimate for one thread, in nanoseconds, and `now` is in milliseconds. */
  threadsFor(work: number, limit: number, now: number): number {
    const nanoseconds = work * this.#scale;
    const awake =
      now - this.#latestEnd < BURST_MILLISECONDS ? Math.min(nanoseconds / NANOSECONDS_PER_SPINNER, MOST_SPINNERS) : 1;
    return Math.max(1, Math.min(limit, Math.floor(Math.max(nanoseconds / NANOSECONDS_PER_SLEEPER, awake))));
  }

  isLong(work: number, threads: number): boolean {
    return (work * this.#scale) / threads >= INLINE_NANOSECONDS;
  }

  record(work: number, threads: number, milliseconds: number, end: number): void {
    this.#latestEnd = end;
    const elapsed = milliseconds * 1e6;
    const observed = (elapsed * threads) / work;
    if (elapsed * threads < TELLING_NANOSECONDS) {
      if (work * this.#scale >= TELLING_NANOSECONDS) this.#scale = Math.min(Math.max(elapsed, 1) / work, 1);
      this.#latestScale = this.#scale;
      return;
    }
    // Noise only adds time, so it takes two slow calls in a row to raise the forecast.
    this.#scale = elapsed >= CONVINCING_NANOSECONDS ? observed : Math.min(observed, this.#latestScale);
    this.#latestScale = observed;
  }
}
