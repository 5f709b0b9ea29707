import { MAX_EXTENT } from "../base/limits.ts";
import { FRAME_FORMATS, type FrameFormatName, isFrameFormatName } from "../formats/frames.ts";
import { isTransformed } from "../trace/functions.ts";
import { refuse } from "../trace/session.ts";
import { Choice, describe } from "../trace/values.ts";

// Checks on what the user passes to the language's functions.

export function badArgument(subject: string, value: unknown, expected: string): never {
  return refuse("bad-definition", `${subject} is ${describe(value)}.`, `It must be ${expected}.`);
}

export function requireCallback(callback: unknown, subject: string): void {
  const candidates = callback instanceof Choice ? callback.alternatives.map(({ value }) => value) : [callback];
  if (candidates.some((each) => typeof each !== "function")) badArgument(subject, callback, "a function");
  if (candidates.every(isTransformed)) return;
  refuse(
    "untransformed-callback",
    `${subject} was not transformed.`,
    'Put "use calotype" at the top of its file or body, and load it with the calotype command or `node --import calotype/register`.',
  );
}

export function requireExtent(value: unknown, subject: string): number {
  if (Number.isInteger(value) && (value as number) >= 1 && (value as number) <= MAX_EXTENT) return value as number;
  return badArgument(subject, value, `a constant whole number from 1 to ${MAX_EXTENT}`);
}

export function requireFormat(format: unknown): FrameFormatName {
  if (isFrameFormatName(format)) return format;
  return badArgument("The frame format", format, `one of ${Object.keys(FRAME_FORMATS).join(", ")}`);
}

export function requireCoordinateCount(subject: string, given: number, expected: number): void {
  if (given === expected) return;
  refuse(
    "wrong-coordinate-count",
    `${subject} takes ${expected} coordinate${expected === 1 ? "" : "s"}, but is read with ${given}.`,
    "Pass one whole number for each of its axes.",
  );
}
