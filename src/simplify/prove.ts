import type { Expr } from "../ir/expr.ts";
import { integerRange } from "../ir/integer-ranges.ts";
import { addScaled, isExact, type Linear, linearOf, type Term, ZERO } from "./linear.ts";

/** How many minima, maxima and quotients one question may open. */
const BUDGET = 24;

/** A constant that the integer `a - b` never exceeds. Unlike ranges, it sees what the two have in common. */
export function largestDifference(a: Expr, b: Expr): number {
  const byRanges = integerRange("sub", a.range, b.range).max;
  return Math.min(upperBound(addScaled(linearOf(a), linearOf(b), -1), { left: BUDGET }), byRanges);
}

export function isAtMost(a: Expr, b: Expr): boolean {
  return a.range.max <= b.range.min || (a.range.min <= b.range.max && largestDifference(a, b) <= 0);
}

function upperBound(linear: Linear, budget: { left: number }): number {
  const plain = boundByRanges(linear);
  const term = linear.terms.length > 1 && budget.left-- > 0 ? termToOpen(linear) : undefined;
  if (!term) return plain;
  const [node, coefficient] = term;
  const rest = addScaled(linear, linearOf(node), -coefficient);
  const [first, second] = node.args.map((arg) => linearOf(arg));
  if (node.op === "div") {
    // a - (d - 1) ≤ d × (a div d) ≤ a
    const divisor = second.constant;
    const dividend = coefficient > 0 ? first : { ...first, constant: first.constant - (divisor - 1) };
    const scaled = addScaled(addScaled(ZERO, rest, divisor), dividend, coefficient);
    return Math.min(plain, Math.floor(upperBound(scaled, budget) / divisor));
  }
  const cases = [first, second].map((operand) => upperBound(addScaled(rest, operand, coefficient), budget));
  return Math.min(plain, needsBothCases(term) ? Math.max(...cases) : Math.min(...cases));
}

function needsBothCases([node, coefficient]: Term): boolean {
  return node.op === (coefficient > 0 ? "max" : "min");
}

/** Splitting into cases loses nothing, so it goes first. Otherwise the newest atom may hold the older ones. */
function termToOpen({ terms }: Linear): Term | undefined {
  const opens = ([{ op, args }]: Term): boolean =>
    op === "min" ||
    op === "max" ||
    (op === "div" && args[1].op === "const" && args[1].value > 0 && args[1].value < 2 ** 31);
  return terms.findLast(needsBothCases) ?? terms.findLast(opens);
}

function boundByRanges(linear: Linear): number {
  if (!isExact(linear)) return Infinity;
  let total = linear.constant;
  for (const [{ range }, coefficient] of linear.terms) {
    const term = coefficient * (coefficient > 0 ? range.max : range.min);
    total += term;
    if (!Number.isSafeInteger(term) || !Number.isSafeInteger(total)) return Infinity;
  }
  return total;
}
