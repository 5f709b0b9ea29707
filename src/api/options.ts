import { isObject, isWholeBetween } from "../runtime/checks.ts";
import { describe, refuse } from "../runtime/refusals.ts";

const TARGETS = ["auto", "wasm", "interpreter"] as const;
const PLANNED_TARGETS: readonly unknown[] = ["native", "webgpu", "vulkan", "opencl", "gles", "webgl2"];

export type Target = (typeof TARGETS)[number];

export interface CompileOptions {
  /** What runs the pipeline. The default, "auto", chooses the fastest that can. */
  readonly target?: Target | undefined;
  /** The most threads that work on one call. The default is one for each core. */
  readonly threads?: number | undefined;
  /** Takes no liberties with floating point, and so gives the same bits on every CPU target. */
  readonly reproducible?: boolean | undefined;
}

export interface Settings {
  readonly target: Exclude<Target, "auto">;
  readonly threads: number;
  readonly reproducible: boolean;
}

export function settingsFrom(options: unknown): Settings {
  const shape = "Pass { target, threads, reproducible }.";
  if (!isObject(options)) refuse("bad-option", `The options are ${describe(options)}.`, shape);
  const { target = "auto", threads = Number.MAX_SAFE_INTEGER, reproducible = false, ...others } = options;
  for (const name in others) refuse("bad-option", `compile has no option named ${describe(name)}.`, shape);

  const choices = `Choose one of ${TARGETS.join(", ")}.`;
  if (PLANNED_TARGETS.includes(target)) {
    refuse("unavailable-target", `This version of calotype cannot run the target ${target}.`, choices);
  }
  const known = TARGETS.find((name) => name === target);
  if (!known) refuse("bad-option", `There is no target named ${describe(target)}.`, choices);
  if (!isWholeBetween(threads, 1, Infinity)) {
    refuse("bad-option", `threads is ${describe(threads)}.`, "Pass a whole number from 1 up.");
  }
  if (typeof reproducible !== "boolean") {
    refuse("bad-option", `reproducible is ${describe(reproducible)}.`, "Pass true or false.");
  }
  return { target: known === "auto" ? "wasm" : known, threads, reproducible };
}
