import "../register.ts";
import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { sitesIn } from "../base/caller.ts";
import { CalotypeError } from "../base/errors.ts";
import { isPipeline, type TracedPipeline, tracePipeline } from "../language/trace-pipeline.ts";
import type { Pipeline } from "../language/types.ts";
import { answerTo, holdFor } from "../runtime/answers.ts";
import { describe, refuse } from "../runtime/refusals.ts";
import { choicesFrom } from "./operands.ts";

export interface Program {
  /** With the first of each input's formats, and its constants' defaults. */
  readonly traced: TracedPipeline;
  tracedFor(args: unknown): TracedPipeline;
}

/** The variant that `choices` name, as in `src=NV12`. */
export async function loadPipeline(file: string, choices: readonly string[] = []): Promise<TracedPipeline> {
  const { traced, tracedFor } = await loadProgram(file);
  return tracedFor(choicesFrom(choices, traced.signature.inputs));
}

/** Imports and traces a file's default export. Whatever the user's code throws becomes a refusal. */
export async function loadProgram(file: string): Promise<Program> {
  if (!/\.[cm]?[jt]s$/.test(file) || !existsSync(file)) {
    refuse("unreadable-file", `There is no module ${file}.`, "Name the pipeline's .js or .ts file first.");
  }
  try {
    const { default: pipeline } = await import(pathToFileURL(file).href);
    if (isPipeline(pipeline)) return programOf(pipeline, file);
    refuse(
      "not-a-pipeline",
      `The default export of ${file} is ${describe(pipeline)}.`,
      "Write `export default pipeline(inputs, body)`.",
    );
  } catch (error) {
    throw asRefusal(error, file);
  }
}

function programOf(pipeline: Pipeline, file: string): Program {
  const traced = tracePipeline(pipeline);
  const tracedFor = (args: unknown): TracedPipeline => {
    if (holdFor(traced.signature.assumptions ?? [], args)) return traced;
    try {
      return tracePipeline(pipeline, (question) => answerTo(question, args));
    } catch (error) {
      throw asRefusal(error, file);
    }
  };
  return { traced, tracedFor };
}

function asRefusal(error: unknown, file: string): CalotypeError {
  if (error instanceof CalotypeError) return error;
  // On Node 20 the transform runs on the loader's thread, whose errors arrive without their class.
  if (error instanceof Error && error.name === "CalotypeError") {
    return Object.setPrototypeOf(error, CalotypeError.prototype);
  }
  const reason = error instanceof Error ? `${error.name}: ${error.message.split("\n")[0]}` : describe(error);
  const site =
    error instanceof Error ? sitesIn(error.stack).find(({ file }) => !/^node:|node_modules/.test(file)) : undefined;
  return new CalotypeError(
    { code: "program-failed", message: `${file} failed with ${reason}`, remedy: "Correct the program.", site },
    { cause: error },
  );
}
