import { convertPicture } from "../io/picture.ts";
import { readPicture } from "../io/read-picture.ts";
import type { TracedPipeline } from "../language/trace-pipeline.ts";
import { refuse } from "../runtime/refusals.ts";
import type { Runner } from "../runtime/runner.ts";
import { loadPipeline } from "./load-pipeline.ts";
import { argumentsFrom } from "./operands.ts";
import { pictureTypeOf } from "./picture-type.ts";
import { warn } from "./report.ts";
import type { CompileFlags } from "./settings.ts";
import { inventorFor } from "./synthetic.ts";

/** The options of the commands that time a pipeline. */
export interface TimingOptions extends CompileFlags {
  readonly size?: string;
  readonly seconds: string;
}

export interface Workload {
  readonly traced: TracedPipeline;
  readonly args: unknown;
}

export async function loadWorkload(file: string, operands: readonly string[], size?: string): Promise<Workload> {
  const invent = inventorFor(size);
  const traced = await loadPipeline(file);
  const args = await argumentsFrom(
    operands,
    traced.signature.inputs,
    async (path, input, name) => {
      const { element, channels } = pictureTypeOf(input, name);
      return convertPicture(await readPicture(path, warn), element, channels);
    },
    invent,
  );
  return { traced, args };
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
