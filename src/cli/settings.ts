import { readFileSync } from "node:fs";
import { type Settings, settingsFrom } from "../api/options.ts";
import { reasonOf } from "../io/file-errors.ts";
import { refuse } from "../runtime/refusals.ts";

export interface CompileFlags {
  readonly target?: string;
  readonly threads?: string;
  readonly schedule?: string;
}

export function settingsFromFlags({ target, threads, schedule }: CompileFlags): Promise<Settings> {
  return settingsFrom(
    {
      target,
      threads: threads !== undefined && /^\d+$/.test(threads) ? Number(threads) : threads,
      schedule: schedule === undefined ? undefined : readJson(schedule),
    },
    schedule,
  );
}

function readJson(path: string): unknown {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch (error) {
    refuse("unreadable-file", `Cannot read ${path}: ${reasonOf(error)}.`, "Name a file that `calotype tune` saved.");
  }
}
