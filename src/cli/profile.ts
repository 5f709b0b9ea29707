import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { type Compiled, compileTraced } from "../api/compile.ts";
import { isGpuTarget } from "../api/options.ts";
import { bug } from "../base/errors.ts";
import type { Watcher } from "../compiler/directions.ts";
import type { KernelTiming } from "../runtime/engine.ts";
import { refuse } from "../runtime/refusals.ts";
import { type Instrumented, instrument } from "../tune/instrument.ts";
import { SIZES_START } from "../tune/probe.ts";
import { medianOf, timeCalls } from "../tune/timing.ts";
import { milliseconds } from "./report.ts";
import type { SamplerData, Samples } from "./sampler.ts";
import { settingsFromFlags } from "./settings.ts";
import { budgetMs, firstCall, loadWorkload, type TimingOptions } from "./workload.ts";

export async function profileCommand(file: string, operands: string[], options: TimingOptions): Promise<void> {
  const budget = budgetMs(options);
  const settings = await settingsFromFlags(options);
  if (settings.target === "interpreter") {
    refuse("bad-option", "The interpreter has no stages to profile.", "Choose another target.");
  }
  const { traced, args } = await loadWorkload(file, operands, options);
  if (isGpuTarget(settings.target)) return profileKernels(await compileTraced(traced, settings), args, budget);
  let latest: Instrumented | undefined;
  const watcher: Watcher = {
    instrument(program) {
      latest = instrument(program);
      return latest.program;
    },
    onTableCopied(table, { buffer, byteOffset }) {
      if (table === latest?.probe) latest = { ...latest, probe: new Float64Array(buffer, byteOffset, table.length) };
    },
  };
  const run = await compileTraced(traced, { ...settings, watcher });
  const { again } = await firstCall(run, args);
  // A later variant is built only if the earlier ones do not fit, so the latest program is the one that runs.
  const instrumented = latest ?? bug("no program was built");
  await timeCalls(again, budget / 5, 1);

  const { probe } = instrumented;
  const stop = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  const workerData: SamplerData = { probe, stageCount: instrumented.stages.length, stop };
  const sampler = new Worker(new URL("cli/sampler.js", import.meta.resolve("calotype")), { workerData });
  await once(sampler, "message");
  const times = await timeCalls(again, budget, 1).finally(() => {
    Atomics.store(stop, 0, 1);
    Atomics.notify(stop, 0);
  });
  const [samples] = (await once(sampler, "message")) as [Samples];
  console.log(`${milliseconds(medianOf(times))} a call on ${run.target}, from ${samples.looks} samples.\n`);
  printStages(instrumented, samples, medianOf(times));
}

/** A GPU times its own kernels. */
async function profileKernels(run: Compiled<unknown, unknown>, args: unknown, budget: number): Promise<void> {
  const into = await run(args);
  const calls: (readonly KernelTiming[])[] = [];
  const times = await timeCalls(() => run(args, { into, onTimings: (timings) => calls.push(timings) }), budget, 1);
  const callMs = medianOf(times);
  const rows = calls[0].map(({ kernel }, launch): Row => {
    const own = calls.map((timings) => timings[launch].milliseconds).sort((a, b) => a - b);
    return { name: kernel, share: medianOf(own) / callMs };
  });
  const outside = Math.max(0, 1 - rows.reduce((total, { share }) => total + share, 0));
  console.log(`${milliseconds(callMs)} a call on ${run.target}.\n`);
  printRows(["Kernel", "Time", "Share", ""], rows, { name: "(transfers and waits)", share: outside }, callMs);
}

interface Row {
  readonly name: string;
  readonly share: number;
  readonly memory?: string;
}

function printStages(
  { stages, allocations, probe }: Instrumented,
  { counts, looks, idle }: Samples,
  callMs: number,
): void {
  const idleShare = idle / Math.max(looks, 1);
  const total = counts.reduce((sum, count) => sum + count, 0);
  const rows = stages.map((name, index) => {
    const own = allocations.flatMap((each, at) =>
      each.stage === index + 1 ? { ...each, bytes: probe[SIZES_START + at] } : [],
    );
    const memory = [false, true].flatMap((perThread) => {
      const bytes = own.reduce((sum, each) => sum + (each.perThread === perThread ? each.bytes : 0), 0);
      return bytes > 0 ? `${sizeText(bytes)}${perThread ? " a thread" : ""}` : [];
    });
    return { share: ((1 - idleShare) * counts[index]) / Math.max(total, 1), name, memory: memory.join(" and ") };
  });
  printRows(["Stage", "Time", "Share", "Memory"], rows, { name: "(outside stages)", share: idleShare }, callMs);
}

function printRows(heads: readonly string[], rows: readonly Row[], rest: Row, callMs: number): void {
  const cellsOf = ({ name, share, memory = "" }: Row): string[] => [
    name,
    milliseconds(share * callMs),
    `${(100 * share).toFixed(1)}%`,
    memory,
  ];
  const table = [heads, ...[...rows.toSorted((a, b) => b.share - a.share), rest].map(cellsOf)];
  const width = Math.max(...table.map(([name]) => name.length));
  for (const [name, time, share, memory] of table) {
    console.log(`${name.padEnd(width)}${time.padStart(13)}${share.padStart(8)}  ${memory}`.trimEnd());
  }
}

function sizeText(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(bytes) / 3), 3);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB"][power]}`;
}
