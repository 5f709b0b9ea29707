import type { TracedPipeline } from "../language/trace-pipeline.ts";
import { refuse } from "../runtime/refusals.ts";
import type { Runner } from "../runtime/runner.ts";
import { loadProgram } from "./load-pipeline.ts";
import { argumentsFrom } from "./operands.ts";
import { type CompileFlags, settingsFromFlags } from "./settings.ts";
import { Sources } from "./sources.ts";
import { inventorFor } from "./synthetic.ts";
import { Conversions } from "./video/conversions.ts";
import { parseFormat } from "./video/flags.ts";

/** The options of the commands that time a pipeline. */
export interface TimingOptions extends CompileFlags {
  readonly size?: string;
  readonly format?: string;
  readonly seconds: string;
}

export interface Workload {
  readonly traced: TracedPipeline;
  readonly args: unknown;
}

/** A video stands for its first frame. */
export async function loadWorkload(
  file: string,
  operands: readonly string[],
  options: TimingOptions,
): Promise<Workload> {
  const { traced, tracedFor } = await loadProgram(file);
  const invent = inventorFor(options.size, parseFormat("format", options.format));
  const conversions = new Conversions(await settingsFromFlags({ target: options.target }), "nearest");
  const sources = new Sources(traced.signature, { colorSpace: {} }, conversions);
  const args = await argumentsFrom(operands, traced.signature.inputs, sources.load, invent).finally(() =>
    sources.close(),
  );
  return { traced: tracedFor(args), args };
}

/** Makes a first call, and gives its result and a function that repeats the call into it. */
export async function firstCall<Result>(
  run: Runner<unknown, Result>,
  args: unknown,
): Promise<{ result: Result; again(): Promise<unknown> }> {
  const result = await run(args);
  return { result, again: () => run(args, { into: result }) };
}

const MOST_SECONDS = 86_400;

export function budgetMs({ seconds }: TimingOptions): number {
  const value = Number(seconds);
  if (value > 0 && value <= MOST_SECONDS) return 1000 * value;
  refuse("bad-option", `--seconds is ${JSON.stringify(seconds)}.`, `Give a number above 0, up to ${MOST_SECONDS}.`);
}
