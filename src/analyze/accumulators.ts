import { anyValueOf } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { between, clampRange, contains, magnitude, type Range, union } from "../ir/range.ts";
import { rangeAssuming } from "../ir/range-rules.ts";
import { nodesOf, type Rewrite } from "../ir/traverse.ts";
import { type Recurrence, rangesByGrowth } from "./growth.ts";
import { isTooWide } from "./overflow.ts";

/** Rebuilds the test and the step on the supposition that the state lies in `ranges`. */
export type Trial = (ranges: readonly Range[]) => Rewrite;

/** Widening moves an end out to the next of these. They are where lanes get wider. */
const THRESHOLDS = [0, ...[7, 8, 15, 16, 31, 32, 47].map((bits) => 2 ** bits - 1), Infinity];

/** Limits for a checked accumulator, widest first. None refuses a number that JavaScript holds exactly. */
const LIMITS = [62, 61, 60, 58, 56, 53].map((bits) => between(-(2 ** bits), 2 ** bits));

const NARROWING_ROUNDS = 4;

/** Finds ranges that hold a recurrence's initial state, and its state after every step that it takes. */
export function boundState(recurrence: Recurrence, trial: Trial): readonly Range[] {
  const { state } = recurrence;
  const anything = state.map(({ type }) => anyValueOf(type));
  const { ranges, isSettled } = narrow(recurrence, trial, anything);
  if (isSettled && !state.some((each, index) => exceeds(each, ranges[index], 2 ** 30))) return ranges;
  return narrow(recurrence, trial, widen(recurrence, trial, ranges)).ranges;
}

/** The limits that a check must hold each state variable to, where its range is too wide. */
export function limitsOfState(recurrence: Recurrence, trial: Trial, ranges: readonly Range[]): (Range | undefined)[] {
  const unbounded = recurrence.state.map((each, index) => exceeds(each, ranges[index], LIMITS[0].max));
  const heldTo = (limit: Range): (Range | undefined)[] =>
    ranges.map((range, index) => (unbounded[index] ? clampRange(range, limit) : undefined));
  const stepFits = (limit: Range): boolean => {
    const view = trial(heldTo(limit).map((held, index) => held ?? ranges[index]));
    return !nodesOf([recurrence.test, ...recurrence.next].map(view), ({ free }) => free.length > 0).some(isTooWide);
  };
  // Where no limit makes the step fit, its operations get checks of their own.
  return unbounded.includes(true) ? heldTo(LIMITS.find(stepFits) ?? LIMITS[0]) : [];
}

function exceeds({ type }: Expr, range: Range, limit: number): boolean {
  return type === "int" && magnitude(range) > limit;
}

/** Where the state lies after one more step, if it has stayed in `ranges` so far. */
function advance(recurrence: Recurrence, trial: Trial, ranges: readonly Range[]): Range[] {
  const { state, initial, test, next } = recurrence;
  const before = trial(ranges);
  const view = trial(state.map((each) => rangeAssuming(before(each), before(test), true)));
  const grown = rangesByGrowth(recurrence, view);
  return next.map((value, index) => clampRange(union(initial[index].range, view(value).range), grown[index]));
}

/** Tightens ranges that are known to hold. */
function narrow(
  recurrence: Recurrence,
  trial: Trial,
  known: readonly Range[],
): { ranges: readonly Range[]; isSettled: boolean } {
  let ranges = known;
  for (let round = 0; round < NARROWING_ROUNDS; round++) {
    const reached = advance(recurrence, trial, ranges);
    if (containsAll(reached, ranges)) return { ranges, isSettled: true };
    ranges = ranges.map((range, index) => clampRange(reached[index], range));
  }
  return { ranges, isSettled: false };
}

/** Grows the integers' ranges from their initial values until no step leaves them, or they reach the `known` ones. */
function widen(recurrence: Recurrence, trial: Trial, known: readonly Range[]): readonly Range[] {
  let ranges = recurrence.initial.map((each, index) =>
    exceeds(each, known[index], 2 ** 16) ? each.range : known[index],
  );
  for (let round = 0; ; round++) {
    const reached = advance(recurrence, trial, ranges).map((range, index) => clampRange(range, known[index]));
    if (containsAll(ranges, reached)) return ranges;
    // An end that keeps moving skips more and more thresholds.
    const above = (end: number): number =>
      THRESHOLDS.find((each, index) => each >= end && index >= 2 * (round - 1)) ?? Infinity;
    ranges = ranges.map((range, index) => {
      const { min, max } = reached[index];
      const wider = between(
        min < range.min ? (min >= 0 ? 0 : -1 - above(-1 - min)) : min,
        max > range.max ? above(max) : max,
      );
      return contains(range, reached[index]) ? range : clampRange(union(range, wider), known[index]);
    });
  }
}

function containsAll(outer: readonly Range[], inner: readonly Range[]): boolean {
  return outer.every((range, index) => contains(range, inner[index]));
}
