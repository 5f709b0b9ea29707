import { accessSync, constants } from "node:fs";
import { dirname } from "node:path";
import progress from "cli-progress";
import writeFileAtomic from "write-file-atomic";
import { compileTraced } from "../api/compile.ts";
import { isGpuTarget } from "../api/options.ts";
import { autoSchedule, optimize } from "../compiler/passes.ts";
import { type SavedSchedule, saveSchedule } from "../compiler/saved-schedule.ts";
import { reasonOf } from "../io/file-errors.ts";
import { refuse } from "../runtime/refusals.ts";
import type { Schedule } from "../schedule/schedule.ts";
import type { Outcome } from "../tune/duel.ts";
import { searchSchedules } from "../tune/search.ts";
import { capabilitiesOf } from "./capabilities.ts";
import { milliseconds, warn } from "./report.ts";
import { settingsFromFlags } from "./settings.ts";
import { Trials, type Verdict } from "./trials.ts";
import { budgetMs, loadWorkload, type TimingOptions } from "./workload.ts";

export interface TuneOptions extends TimingOptions {
  readonly output?: string;
}

export async function tuneCommand(file: string, operands: string[], options: TuneOptions): Promise<void> {
  const budget = budgetMs(options);
  const settings = await settingsFromFlags(options);
  if (settings.target === "interpreter" || isGpuTarget(settings.target))
    refuse("bad-option", `The target ${settings.target} takes no schedule.`, "Choose native or wasm.");
  const path = options.output ?? file.replace(/\.\w+$/, ".schedule.json");
  const { traced, args } = await loadWorkload(file, operands, options);
  if (!path.endsWith(".json")) refuse("bad-option", `The schedule would be saved as ${path}.`, "Name a .json file.");
  writing(path, () => accessSync(dirname(path), constants.W_OK));
  // A bad argument is refused here, where its message can be shown.
  const run = await compileTraced(traced, settings);
  await run(args);

  const { graph } = optimize(traced.graph, "fast", { reproducible: false, tolerance: traced.tolerance });

  const automatic = autoSchedule(graph, "fast", capabilitiesOf(run.target)).schedule;
  const saved = (schedule: Schedule): SavedSchedule => saveSchedule(schedule, graph, run.target);
  const trials = new Trials({ file, operands, options: { ...options, target: run.target } });
  const judge = (challenger: Schedule, champion: Schedule, mostMs: number): Promise<Verdict> =>
    trials.judge({ challenger: saved(challenger), champion: saved(champion) }, mostMs);

  const counts = { timed: 0, illegal: 0, wrong: 0, failed: 0, stopped: 0 };
  const start = performance.now();
  const leftMs = (): number => start + budget - performance.now();
  const bar = new progress.SingleBar({
    format: "{bar} {percentage}%  {tried} timed, {gains} better",
    clearOnComplete: true,
    linewrap: true,
  });
  let gains = 0;
  bar.start(budget, 0, { tried: 0, gains });
  const ticker = setInterval(() => bar.update(budget - Math.max(leftMs(), 0), { tried: counts.timed, gains }), 250);
  async function beats(candidate: Schedule, champion: Schedule): Promise<boolean> {
    const verdict = await judge(candidate, champion, leftMs());
    counts[verdict.kind]++;
    const wins = verdict.kind === "timed" && verdict.outcome.challengerWins;
    gains += Number(wins);
    return wins;
  }

  try {
    const best = await searchSchedules(graph, automatic, beats, () => leftMs() > 0);
    // Among many candidates one wins by luck, so the winner must do it again.
    const final = best === automatic ? undefined : await judge(best, automatic, Infinity);
    const gain = final?.kind === "timed" && final.outcome.challengerWins ? final.outcome : undefined;
    bar.stop();
    writing(path, () => writeFileAtomic.sync(path, `${JSON.stringify(saved(gain ? best : automatic), null, 2)}\n`));
    report(counts, gain);
    console.log(`Saved ${path} for the target ${run.target}.`);
  } finally {
    clearInterval(ticker);
    bar.stop();
    trials.close();
  }
}

function writing(path: string, action: () => void): void {
  try {
    action();
  } catch (error) {
    refuse("unwritable-file", `Cannot write ${path}: ${reasonOf(error)}.`, "Choose another place with -o.");
  }
}

function report({ timed, illegal, wrong, failed, stopped }: Record<Verdict["kind"], number>, gain?: Outcome): void {
  console.log(`Timed ${timed} schedules. Dropped ${illegal} as illegal, and ${stopped} for want of time.`);
  if (wrong > 0) warn(`Dropped ${wrong} schedules whose results differ from the automatic one's.`);
  if (failed > 0) warn(`Dropped ${failed} schedules that failed to compile or run.`);
  if (gain) {
    const { championMs, challengerMs } = gain;
    const ratio = (championMs / challengerMs).toFixed(2);
    console.log(`From ${milliseconds(championMs)} to ${milliseconds(challengerMs)}: ${ratio} times as fast.`);
  } else console.log("None was reliably faster than the automatic schedule, which is kept.");
}
