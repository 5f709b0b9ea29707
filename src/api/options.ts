import { admit, TARGET_SUPPORT } from "../base/support.ts";
import type { Directions } from "../compiler/directions.ts";
import { isObject, isWholeBetween } from "../runtime/checks.ts";
import { describe, refuse } from "../runtime/refusals.ts";

/** A target that can run a pipeline. */
export type RealTarget = "native" | "wasm" | "webgpu" | "vulkan" | "interpreter";

export const isGpuTarget = (target: Target): boolean => target === "webgpu" || target === "vulkan";

export type Target = "auto" | RealTarget;

const USABLE = Object.entries(TARGET_SUPPORT).flatMap(([name, { state }]) => (state === "unsupported" ? [] : [name]));

export interface CompileOptions {
  /** What runs the pipeline. The default, "auto", chooses the fastest CPU target that can. */
  readonly target?: Target | undefined;
  /** The most threads that work on one call. The default is one for each core. */
  readonly threads?: number | undefined;
  /** Takes no liberties with floating point, and so gives the same bits on every CPU target. */
  readonly reproducible?: boolean | undefined;
  /** The parsed JSON that `calotype tune` saved. One that no longer fits is left out, with a warning. */
  readonly schedule?: object | undefined;
}

export interface Settings extends Omit<Directions, "tolerance"> {
  readonly target: Target;
  readonly threads: number;
}

/** `scheduleName` is what errors call the schedule. */
export async function settingsFrom(options: unknown, scheduleName = "The option `schedule`"): Promise<Settings> {
  const shape = "Pass { target, threads, reproducible, schedule }.";
  if (!isObject(options)) refuse("bad-option", `The options are ${describe(options)}.`, shape);
  const { target = "auto", threads = Number.MAX_SAFE_INTEGER, reproducible = false, schedule, ...others } = options;
  for (const name in others) refuse("bad-option", `compile has no option named ${describe(name)}.`, shape);

  const choices = `Choose one of auto, ${USABLE.join(", ")}.`;
  if (target !== "auto") {
    const support = Object.entries(TARGET_SUPPORT).find(([name]) => name === target)?.[1];
    if (!support) refuse("bad-option", `There is no target named ${describe(target)}.`, choices);
    admit(`The target ${target}`, support, choices);
  }
  if (!isWholeBetween(threads, 1, Infinity)) {
    refuse("bad-option", `threads is ${describe(threads)}.`, "Pass a whole number from 1 up.");
  }
  if (typeof reproducible !== "boolean") {
    refuse("bad-option", `reproducible is ${describe(reproducible)}.`, "Pass true or false.");
  }
  const settings = { target: target as Target, threads, reproducible };
  if (schedule === undefined) return settings;
  const { readSchedule } = await import("../compiler/saved-schedule.ts");
  return { ...settings, schedule: readSchedule(schedule, scheduleName) };
}
