/** A call that takes longer than this leaves the event loop free. */
const INLINE_NANOSECONDS = 2e6;

/** Waking a thread pays only if it gets this much to do. */
const NANOSECONDS_PER_THREAD = 25e3;

/** Shorter calls are mostly fixed costs, and say nothing about longer ones. */
const TELLING_NANOSECONDS = 10e3;

/** A call that takes this long was not merely cold or interrupted. */
const CONVINCING_NANOSECONDS = 10e6;

/** Predicts how long a pipeline's calls take: by the compiler's estimate, scaled by how earlier calls went. */
export class Forecast {
  #scale = 1;
  #latestScale = 1;

  /** `work` is the estimate for one thread, in nanoseconds. */
  threadsFor(work: number, limit: number): number {
    return Math.max(1, Math.min(limit, Math.floor((work * this.#scale) / NANOSECONDS_PER_THREAD)));
  }

  isLong(work: number, threads: number): boolean {
    return (work * this.#scale) / threads >= INLINE_NANOSECONDS;
  }

  record(work: number, threads: number, milliseconds: number): void {
    const elapsed = milliseconds * 1e6;
    const observed = (elapsed * threads) / work;
    if (elapsed < TELLING_NANOSECONDS) {
      if (work * this.#scale >= TELLING_NANOSECONDS) this.#scale = Math.min(Math.max(elapsed, 1) / work, 1);
      this.#latestScale = this.#scale;
      return;
    }
    // Noise only adds time, so it takes two slow calls in a row to raise the forecast.
    this.#scale = elapsed >= CONVINCING_NANOSECONDS ? observed : Math.min(observed, this.#latestScale);
    this.#latestScale = observed;
  }
}
