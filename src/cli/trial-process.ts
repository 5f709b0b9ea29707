/** The far side of `Trials`. */
import { once } from "node:events";
import { compileExactly } from "../api/compile.ts";
import { CalotypeError } from "../base/errors.ts";
import type { SavedSchedule } from "../compiler/saved-schedule.ts";
import { agree, usesReals } from "../tune/agreement.ts";
import { duel } from "../tune/duel.ts";
import { medianOf, timeCalls } from "../tune/timing.ts";
import { leavesOf } from "./results.ts";
import { settingsFromFlags } from "./settings.ts";
import type { Ready, Setup, Trial, Verdict } from "./trials.ts";
import { firstCall, loadWorkload } from "./workload.ts";

process.once("disconnect", () => process.exit());
const [{ file, operands, options }] = (await once(process, "message")) as [Setup];
const settings = await settingsFromFlags(options);
const { traced, args } = await loadWorkload(file, operands, options);
const fromReals = usesReals(traced.graph);

async function prepare(schedule?: SavedSchedule): Promise<{ result: object; again(): Promise<unknown> }> {
  return firstCall(await compileExactly<unknown, object>(traced, options.target, { ...settings, schedule }), args);
}

const start = performance.now();
const automatic = await prepare();
const compileMs = performance.now() - start;
const expected = leavesOf(automatic.result);
let holder = { key: "", again: automatic.again };

async function judge({ champion, challenger }: Trial): Promise<Verdict> {
  const { result, again } = await prepare(challenger);
  if (!leavesOf(result).every(({ data }, index) => agree(expected[index].data, data, fromReals)))
    return { kind: "wrong" };
  const key = JSON.stringify(champion);
  if (holder.key !== key) holder = { key, again: (await prepare(champion)).again };
  const outcome = await duel(holder.again, again);
  if (outcome.challengerWins) holder = { key: JSON.stringify(challenger), again };
  return { kind: "timed", outcome };
}

function verdictOf(error: unknown): Verdict {
  return { kind: error instanceof CalotypeError && error.code === "illegal-schedule" ? "illegal" : "failed" };
}

process.on("message", async (trial: Trial) => process.send?.(await judge(trial).catch(verdictOf)));
process.send?.({ compileMs, callMs: medianOf(await timeCalls(automatic.again, 100, 2)) } satisfies Ready);
