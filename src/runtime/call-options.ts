import { isObject, refuseKind } from "./checks.ts";
import type { KernelTiming } from "./engine.ts";
import { describe, refuse } from "./refusals.ts";

export interface CallOptions<Result> {
  /** An earlier result of the same size, to write into and return. It saves allocating a new one. */
  readonly into?: Result | undefined;
  /** On a GPU target, is given the device's own time for each kernel that the call launched. */
  readonly onTimings?: ((timings: readonly KernelTiming[]) => void) | undefined;
}

export interface ReadOptions extends CallOptions<unknown> {
  readonly resident?: boolean | undefined;
}

const NONE: ReadOptions = {};
const SHAPE = "{ into, resident, onTimings }";

export function readOptions(options: unknown): ReadOptions {
  if (options === undefined) return NONE;
  if (!isObject(options)) refuseKind(options, "The second argument", SHAPE);
  for (const key in options) {
    if (key !== "into" && key !== "resident" && key !== "onTimings")
      refuse("bad-option", `A call has no option named ${describe(key)}.`, `Pass ${SHAPE}.`);
  }
  const { resident, onTimings } = options;
  if (resident !== undefined && typeof resident !== "boolean")
    refuse("bad-option", `resident is ${describe(resident)}.`, "Pass true or false.");
  if (onTimings !== undefined && typeof onTimings !== "function")
    refuse("bad-option", `onTimings is ${describe(onTimings)}.`, "Pass a function.");
  return options;
}

export function refuseSync(): never {
  refuse("bad-option", "A GPU cannot run a call at once.", "Use `await run(args)`.");
}
