import "../register.ts";
import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { sitesIn } from "../base/caller.ts";
import { CalotypeError } from "../base/errors.ts";
import { isPipeline, type TracedPipeline, tracePipeline } from "../language/trace-pipeline.ts";
import { describe, refuse } from "../runtime/refusals.ts";

/** Imports and traces a file's default export. Whatever the user's code throws becomes a refusal. */
export async function loadPipeline(file: string): Promise<TracedPipeline> {
  if (!/\.[cm]?[jt]s$/.test(file) || !existsSync(file)) {
    refuse("unreadable-file", `There is no module ${file}.`, "Name the pipeline's .js or .ts file first.");
  }
  try {
    const { default: pipeline } = await import(pathToFileURL(file).href);
    if (isPipeline(pipeline)) return tracePipeline(pipeline);
    refuse(
      "not-a-pipeline",
      `The default export of ${file} is ${describe(pipeline)}.`,
      "Write `export default pipeline(inputs, body)`.",
    );
  } catch (error) {
    throw asRefusal(error, file);
  }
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
