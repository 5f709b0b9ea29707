import type { Samples } from "../../base/elements.ts";
import { type Signature, sizeCountOf } from "../../base/signature.ts";
import type { WasmProgram } from "../../base/wasm-abi.ts";
import type { Call, Engine, Job } from "../engine.ts";
import { MAX_THREADS } from "./board.ts";
import { Forecast } from "./forecast.ts";
import { LoadedProgram, type Measurement } from "./loaded-program.ts";
import { compileOptimized } from "./node.ts";
import { currentPool } from "./pool.ts";

export interface WasmPrograms {
  /** Measures every call, and serves those that it fits. */
  readonly fast: WasmProgram;
  /** Serves the others. It is built only once there is one. */
  general(): WasmProgram;
}

export function createWasmEngine(programs: WasmPrograms, { output }: Signature, threads: number): Engine {
  const sizeCount = sizeCountOf(output);
  const threadLimit = Math.min(threads, MAX_THREADS);
  const fast = new Version(programs.fast, threadLimit);
  let general: Version | undefined;

  /** Waits for a job to run, so that a call refused for its sizes builds nothing. */
  function generalJob(call: Call): Job {
    general ??= new Version(programs.general(), threadLimit);
    return general.jobFor(call, general.loaded().measure(call.scalars, sizeCount));
  }

  return {
    prepare(call: Call): Job {
      const measurement = fast.loaded().measure(call.scalars, sizeCount);
      if (measurement.fits) return fast.jobFor(call, measurement);
      return {
        sizes: measurement.sizes,
        run: (outputs) => generalJob(call).run(outputs),
        runSync: (outputs) => generalJob(call).runSync(outputs),
      };
    },
  };
}

/** Long calls take turns. Each can keep all cores busy, and those that wait take no memory. */
let latestTurn: Promise<unknown> = Promise.resolve();

function inTurn(action: () => Promise<void>): Promise<void> {
  const turn = latestTurn.then(action);
  latestTurn = turn.catch(() => undefined);
  return turn;
}

/** One program of a pipeline. It decides on how many threads each call runs, and which one leads. */
class Version {
  readonly #program: WasmProgram;
  readonly #module: WebAssembly.Module;
  readonly #threadLimit: number;
  readonly #forecast = new Forecast();
  #loaded: LoadedProgram;

  constructor(program: WasmProgram, threadLimit: number) {
    this.#program = program;
    this.#module = compileOptimized(program.bytes);
    this.#threadLimit = threadLimit;
    this.#loaded = new LoadedProgram(currentPool(), program, this.#module);
  }

  loaded(): LoadedProgram {
    if (this.#loaded.pool.isBroken) this.#loaded = new LoadedProgram(currentPool(), this.#program, this.#module);
    return this.#loaded;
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
    const threads = this.#forecast.threadsFor(work, this.#threadLimit);
    if (this.#forecast.isLong(work, threads)) {
      return inTurn(async () => {
        this.#forecast.record(work, threads, await this.loaded().runElsewhere(call, outputs, threads));
      });
    }
    this.#runSync(call, outputs, work);
    return undefined;
  }

  #runSync(call: Call, outputs: readonly Samples[], work: number): void {
    const threads = this.#forecast.threadsFor(work, this.#threadLimit);
    this.#forecast.record(work, threads, this.loaded().runHere(call, outputs, threads));
  }
}
