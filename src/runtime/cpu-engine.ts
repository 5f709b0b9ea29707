import type { Variants } from "../base/call-block.ts";
import type { Samples } from "../base/elements.ts";
import { type Signature, sizeCountOf } from "../base/signature.ts";
import type { Measurement } from "./call-block.ts";
import type { Call, Engine, Job } from "./engine.ts";
import { Forecast } from "./forecast.ts";
import { checkAttached, takingTurns } from "./turns.ts";

/** One program, as a CPU target has loaded it. Both ways to run give the milliseconds that `main` took. */
export interface Executable {
  measure(scalars: readonly number[], sizeCount: number): Measurement;
  runHere(call: Call, outputs: readonly Samples[], threads: number): number;
  /** Leads the call from another thread. Only one such call is under way at a time. */
  runElsewhere(call: Call, outputs: readonly Samples[], threads: number): Promise<number>;
}

/** Gives each call to the variant that fits it. */
export function createCpuEngine<Program>(
  programs: Variants<Program>,
  load: (program: Program) => Executable,
  { output }: Signature,
  threadLimit: number,
): Engine {
  const sizeCount = sizeCountOf(output);
  const fast = new Version(load(programs.fast), threadLimit);
  let wide: Version[] | undefined;
  let general: Version | undefined;

  /** Waits for a job to run, so that a call refused for its sizes builds nothing. */
  function laterJob(call: Call): Job {
    wide ??= [programs.wide?.()].flatMap((program) => (program ? new Version(load(program), threadLimit) : []));
    for (const version of wide) {
      const measurement = version.executable.measure(call.scalars, sizeCount);
      if (measurement.fits) return version.jobFor(call, measurement);
    }
    general ??= new Version(load(programs.general()), threadLimit);
    return general.jobFor(call, general.executable.measure(call.scalars, sizeCount));
  }

  return {
    prepare(call: Call): Job {
      const measurement = fast.executable.measure(call.scalars, sizeCount);
      if (measurement.fits) return fast.jobFor(call, measurement);
      return {
        sizes: measurement.sizes,
        run: (outputs) => laterJob(call).run(outputs),
        runSync: (outputs) => laterJob(call).runSync(outputs),
      };
    },
  };
}

/** Long calls take turns. Each can keep all cores busy, and those that wait take no memory. */
const inTurn = takingTurns();

/** One program of a pipeline. It decides on how many threads each call runs, and which one leads. */
class Version {
  readonly executable: Executable;
  readonly #threadLimit: number;
  readonly #forecast = new Forecast();

  constructor(executable: Executable, threadLimit: number) {
    this.executable = executable;
    this.#threadLimit = threadLimit;
  }

  jobFor(call: Call, { sizes, work: estimate }: Measurement): Job {
    // The forecast scales the estimate, so it must be finite and above 0.
    const work = estimate >= 1 ? Math.min(estimate, Number.MAX_SAFE_INTEGER) : 1;
    return {
      sizes,
      run: (outputs) => this.#run(call, outputs, work),
      runSync: (outputs) => this.#runSync(call, outputs, work),
    };
  }

  #run(call: Call, outputs: readonly Samples[], work: number): Promise<void> | undefined {
    const threads = this.#forecast.threadsFor(work, this.#threadLimit, performance.now());
    if (this.#forecast.isLong(work, threads)) {
      return inTurn(async () => {
        checkAttached([...call.inputs, ...outputs]);
        this.#forecast.record(
          work,
          threads,
          await this.executable.runElsewhere(call, outputs, threads),
          performance.now(),
        );
      });
    }
    this.#runSync(call, outputs, work);
    return undefined;
  }

  #runSync(call: Call, outputs: readonly Samples[], work: number): void {
    const threads = this.#forecast.threadsFor(work, this.#threadLimit, performance.now());
    this.#forecast.record(work, threads, this.executable.runHere(call, outputs, threads), performance.now());
  }
}
