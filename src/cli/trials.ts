/** Tries schedules in another process, so that one that takes far too long can be stopped. */
import { type ChildProcess, fork } from "node:child_process";
import type { RealTarget } from "../api/options.ts";
import type { SavedSchedule } from "../compiler/saved-schedule.ts";
import type { Outcome } from "../tune/duel.ts";
import type { TimingOptions } from "./workload.ts";

export interface Setup {
  readonly file: string;
  readonly operands: readonly string[];
  readonly options: TimingOptions & { readonly target: RealTarget };
}

export interface Trial {
  readonly champion: SavedSchedule;
  readonly challenger: SavedSchedule;
}

export type Verdict =
  { readonly kind: "timed"; readonly outcome: Outcome } | { readonly kind: "illegal" | "wrong" | "failed" | "stopped" };

export type Ready = { readonly compileMs: number; readonly callMs: number };

export class Trials {
  readonly #setup: Setup;
  #child: ChildProcess | undefined;
  #patienceMs = 0;

  constructor(setup: Setup) {
    this.#setup = setup;
  }

  /** `mostMs` does not count the start of a process. */
  async judge(trial: Trial, mostMs: number): Promise<Verdict> {
    if (!this.#child) {
      // Candidates would crowd out the code that is worth keeping.
      const env = { ...process.env, CALOTYPE_CACHE: "off" };
      this.#child = fork(new URL("cli/trial-process.js", import.meta.resolve("calotype")), { env, stdio: "ignore" });
      const ready = await this.#ask<Ready>(this.#setup);
      if (!ready) return { kind: "failed" };
      this.#patienceMs = 2000 + 5 * ready.compileMs + 40 * ready.callMs;
    }
    let isLate = false;
    const stop = (): void => {
      isLate = true;
      this.close();
    };
    const timer = setTimeout(stop, Math.min(mostMs, this.#patienceMs));
    const verdict = await this.#ask<Verdict>(trial);
    clearTimeout(timer);
    return verdict ?? { kind: isLate ? "stopped" : "failed" };
  }

  close(): void {
    this.#child?.kill("SIGKILL");
  }

  /** Gives nothing if the process ends first. */
  #ask<Answer>(question: Setup | Trial): Promise<Answer | undefined> {
    const child = this.#child as ChildProcess;
    return new Promise((resolve) => {
      const end = (): void => {
        this.#child = undefined;
        resolve(undefined);
      };
      child.removeAllListeners().once("message", (answer) => resolve(answer as Answer));
      child.once("exit", end).on("error", end).send(question);
    });
  }
}
