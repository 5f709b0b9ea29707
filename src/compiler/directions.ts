import type { Samples } from "../base/elements.ts";
import type { Program } from "../ir/statement.ts";
import type { Liberties } from "./reference.ts";
import type { SavedSchedule } from "./saved-schedule.ts";

/** All that a caller tells the compiler, besides the pipeline and the target. */
export interface Directions extends Liberties {
  readonly schedule?: SavedSchedule | undefined;
  readonly watcher?: Watcher | undefined;
}

/** Makes a program report on itself, in a table that it writes to. */
export interface Watcher {
  instrument(lowered: Program): Program;
  /** Called if the program will use a copy of a table, in the target's own memory. */
  onTableCopied(table: Samples, copy: Uint8Array): void;
}
