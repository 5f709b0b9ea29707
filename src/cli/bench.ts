import { compileTraced } from "../api/compile.ts";
import { medianOf, timeCalls } from "../tune/timing.ts";
import { milliseconds } from "./report.ts";
import { leavesOf } from "./results.ts";
import { settingsFromFlags } from "./settings.ts";
import { budgetMs, firstCall, loadWorkload, type TimingOptions } from "./workload.ts";

export async function benchCommand(file: string, operands: string[], options: TimingOptions): Promise<void> {
  const budget = budgetMs(options);
  const settings = await settingsFromFlags(options);
  const { traced, args } = await loadWorkload(file, operands, options);
  const start = performance.now();
  const run = await compileTraced<unknown, object>(traced, settings);
  const compiled = performance.now();
  const { result, again } = await firstCall(run, args);
  const firstMs = performance.now() - compiled;
  await timeCalls(again, budget / 5, 1);
  const times = await timeCalls(again, budget, 3);

  const sizes = leavesOf(result).map((leaf) => ("shape" in leaf ? leaf.shape : [leaf.width, leaf.height]).join("×"));
  const rows = {
    Target: `${run.target}, ${run.tuned ? "saved" : "automatic"} schedule`,
    Result: sizes.join(", "),
    Compile: milliseconds(compiled - start),
    "First call": milliseconds(firstMs),
    Median: `${milliseconds(medianOf(times))} of ${times.length} calls`,
    Fastest: milliseconds(times[0]),
    "95th percentile": milliseconds(times[Math.floor(0.95 * times.length)]),
  };
  for (const [name, value] of Object.entries(rows)) console.log(`${name.padEnd(17)}${value}`);
}
