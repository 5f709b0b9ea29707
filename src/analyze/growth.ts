import { getOrInsert } from "../base/collections.ts";
import { eq, partsOfLoop, variable } from "../ir/build.ts";
import type { Expr, Loop, Variable } from "../ir/expr.ts";
import { between, contains, type Range, union } from "../ir/range.ts";
import { rangeAssuming, rangeOfOperator, rangeOfSum } from "../ir/range-rules.ts";
import { folder, type Rewrite, uses } from "../ir/traverse.ts";
import { factsOf } from "./laziness.ts";

/** What loops and scans share: `state = initial`, and then `state = next` at most `steps` times, while `test` holds. */
export interface Recurrence {
  readonly state: readonly Variable[];
  readonly initial: readonly Expr[];
  readonly next: readonly Expr[];
  readonly test: Expr;
  readonly steps: number;
}

/** A value is either an earlier one plus something in `change`, or a fresh one in `reset`. */
interface Growth {
  readonly change?: Range;
  readonly reset?: Range;
}

/** Years of running at one step a nanosecond. A plain counter therefore never outgrows 64 bits. */
const ENDLESS = 2 ** 56;

export function recurrenceOf(loop: Loop): Recurrence {
  return { state: loop.state, ...partsOfLoop(loop), steps: ENDLESS };
}

// Below, `view` gives each expression of the step as it stands under what is known of the state.

/** For each state variable, the range that the number of steps and the change in each confine it to. */
export function rangesByGrowth(recurrence: Recurrence, view: Rewrite): Range[] {
  return totalGrowth(recurrence, view).map(
    (growth, index) => after({ reset: recurrence.initial[index].range }, growth).reset as Range,
  );
}

/** The most steps that a loop can take. */
export function stepsOf(loop: Loop): number {
  return countSteps(recurrenceOf(loop), (node) => node);
}

function totalGrowth(recurrence: Recurrence, view: Rewrite): Growth[] {
  const count = between(0, countSteps(recurrence, view));
  return recurrence.state.map((each, index) => {
    const { change = between(0, 0), reset } = growthOf(each, view, new Map())(recurrence.next[index]);
    const total = rangeOfSum(change, count, "int");
    return { change: total, reset: reset && shifted(reset, total) };
  });
}

/** A variable that moves one way on every step, or halves, crosses only once the range in which the test holds. */
function countSteps(recurrence: Recurrence, view: Rewrite): number {
  const { state, initial, next, test } = recurrence;
  const goingOn = factsWhenGoingOn(recurrence);
  let steps = recurrence.steps;
  for (const [index, each] of state.entries()) {
    if (each.type !== "int") continue;
    const [start, during] = [initial[index].range, rangeAssuming(view(each), view(test), true)];
    const isPositive = during.min > 0 || (during.min === 0 && goingOn.get(eq(each, 0)) === false);
    if (isPositive && isHalving(view(next[index]), view(each))) {
      steps = Math.min(steps, Math.floor(Math.log2(Math.max(start.max, 1))) + 1);
    }
    const { change, reset } = growthOf(each, view, goingOn)(next[index]);
    if (!change || reset) continue;
    if (change.min > 0) steps = Math.min(steps, Math.floor((during.max - start.min) / change.min) + 1);
    if (change.max < 0) steps = Math.min(steps, Math.floor((during.min - start.max) / change.max) + 1);
  }
  return Number.isNaN(steps) ? recurrence.steps : Math.max(steps, 0);
}

function isHalving({ op, args: [dividend, divisor] }: Expr, earlier: Expr): boolean {
  if (!(op === "div" && divisor.range.min >= 2) && !(op === "shr" && divisor.range.min >= 1)) return false;
  // JavaScript's shifts wrap their operand first, which leaves a small one alone.
  const isIdleWrap = dividend.op === "wrap" && contains(dividend.range, earlier.range);
  return (isIdleWrap ? dividend.args[0] : dividend) === earlier;
}

/** What holds in every step but the last: a `break` sets a flag that the test reads, and skips the increment. */
function factsWhenGoingOn({ state, next, test }: Recurrence): Map<Expr, boolean> {
  const facts = factsOf(test);
  const flags = facts.filter(([flag]) => flag.op === "var" && state.includes(flag));
  return new Map([
    ...facts,
    ...flags.flatMap(([flag, outcome]) => factsOf(next[state.indexOf(flag as Variable)], outcome)),
  ]);
}

function outcomeOf(test: Expr, facts: ReadonlyMap<Expr, boolean>): boolean | undefined {
  return [true, false].find((outcome) => factsOf(test, outcome).every(([part, value]) => facts.get(part) === value));
}

const GROWING: ReadonlySet<string> = new Set(["add", "sub", "min", "max", "select", "pick"]);

/** Makes a function that relates a value to the state variable `earlier`. */
function growthOf(earlier: Variable, view: Rewrite, facts: ReadonlyMap<Expr, boolean>): (node: Expr) => Growth {
  const fresh = (node: Expr): Growth => ({ reset: view(node).range });
  const growth: (node: Expr) => Growth = folder<Growth>(
    (node, [a, b, c]) => {
      if (node.op === "select") {
        const outcome = outcomeOf(node.args[0], facts);
        return outcome === undefined ? either(b, c) : outcome ? b : c;
      }
      if (node.op === "min" || node.op === "max") return either(a, b);
      if (node.type !== "int") return fresh(node);
      const [left, right] = node.args.map((arg) => view(arg).range);
      if (a.change) return after(a, { change: node.op === "add" ? right : between(-right.max, -right.min) });
      return b.change && node.op === "add" ? after(b, { change: left }) : fresh(node);
    },
    (node) => {
      if (node === earlier) return { change: between(0, 0) };
      if (!uses(node, earlier) || !GROWING.has(node.op)) return fresh(node);
      if (node.op !== "pick") return undefined;
      const [inner] = node.args;
      if (inner.op !== "loop") return fresh(node);
      return after(
        growth(partsOfLoop(inner).initial[node.component]),
        growthOfLoop(view(inner) as Loop)[node.component],
      );
    },
  );
  return growth;
}

const loopGrowths = new WeakMap<Loop, Growth[]>();

function growthOfLoop(loop: Loop): Growth[] {
  return getOrInsert(loopGrowths, loop, () => totalGrowth(recurrenceOf(loop), (node) => node));
}

function after(first: Growth, { change, reset }: Growth): Growth {
  const moved = (range?: Range): Range | undefined => range && change && shifted(range, change);
  return either({ change: moved(first.change), reset: moved(first.reset) }, { reset });
}

function either(a: Growth, b: Growth): Growth {
  const join = (p?: Range, q?: Range): Range | undefined => (p && q ? union(p, q) : (p ?? q));
  return { change: join(a.change, b.change), reset: join(a.reset, b.reset) };
}

/** Only integers ever change by more than zero. */
function shifted(range: Range, change: Range): Range {
  if (change.min === 0 && change.max === 0) return range;
  return rangeOfOperator("add", "int", [variable("value", "int", range), variable("change", "int", change)]);
}
