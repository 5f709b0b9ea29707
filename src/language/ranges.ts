import { rangeOfSpan, variable } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Span } from "../ir/graph.ts";
import { coordinateOf } from "../trace/coordinates.ts";
import { intrinsic } from "../trace/functions.ts";
import { made } from "../trace/objects.ts";
import { badArgument } from "./checks.ts";

/** The whole numbers with `from <= i < to`. */
export interface Range {
  readonly from: number;
  readonly to: number;
}

export type Ranges = Range | readonly Range[];

/** `range(n)` runs from 0 up to but not including `n`, and `range(from, to)` likewise. */
export const range = intrinsic((first: number, second?: number): Range => {
  const given = made(second === undefined ? { from: 0, to: first } : { from: first, to: second });
  endsOf(given);
  return Object.freeze(given);
}, 2);

export function endsOf(given: unknown): [from: Expr, to: Expr] {
  if (typeof given !== "object" || given === null || !("from" in given && "to" in given)) {
    return badArgument("A range", given, "made by `range(n)` or `range(from, to)`");
  }
  return [coordinateOf(given.from, "A range's start"), coordinateOf(given.to, "A range's end")];
}

export function listOf(ranges: Ranges): readonly Range[] {
  return Array.isArray(ranges) ? ranges : [ranges as Range];
}

export function spansOf(ranges: Ranges): Span[] {
  return listOf(ranges).map((each, index) => {
    const [from, to] = endsOf(each);
    return { variable: variable("ijk"[index] ?? `r${index}`, "int", rangeOfSpan(from, to)), from, to };
  });
}
