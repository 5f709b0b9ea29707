import { unique } from "../base/collections.ts";
import { add, apply, bool, div, mod } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { addScaled, canonicalSum, divideLinear, isLinearOperation, type Linear, linearOf } from "./linear.ts";
import { isAtMost, largestDifference } from "./prove.ts";

/**
 * Puts index arithmetic into a canonical form, so that equal indices are one node: `(2 * x + 3) div 2 - x` is 1.
 * Pixel arithmetic is left as it was written, since that order is often the cheapest.
 */
export function canonicalIndex(node: Expr): Expr {
  if (isLinearOperation(node)) return canonicalSum(linearOf(node));
  const [a, b] = node.args;
  if (a?.type !== "int") return node;
  switch (node.op) {
    case "div":
    case "mod":
      return b.op === "const" && b.value > 0 ? divideExactPart(node.op, a, b.value) : node;
    case "min":
    case "max":
      return withoutLosers(node, node.op);
    case "le":
    case "lt": {
      const margin = node.op === "lt" ? 1 : 0;
      if (largestDifference(a, b) <= -margin) return bool(true);
      return largestDifference(b, a) < margin ? bool(false) : node;
    }
    default:
      return node;
  }
}

function divideExactPart(op: "div" | "mod", dividend: Expr, divisor: number): Expr {
  const { quotient, remainder } = divideLinear(linearOf(dividend), divisor);
  if (op === "mod") return mod(canonicalSum(remainder), divisor);
  return canonicalSum(addScaled(quotient, linearOf(quotientOf(remainder, divisor)), 1));
}

/** `(a div 2 + 1) div 2` is `(a + 2) div 4`, so that the bounds of a pyramid's levels do not nest. */
function quotientOf(dividend: Linear, divisor: number): Expr {
  const [[atom, factor] = []] = dividend.terms;
  const inner = dividend.terms.length === 1 && factor === 1 && atom?.op === "div" ? atom.args[1] : undefined;
  if (!atom || inner?.op !== "const" || inner.value <= 0 || inner.value * divisor > 2 ** 30)
    return div(canonicalSum(dividend), divisor);
  return div(add(atom.args[0], dividend.constant * inner.value), inner.value * divisor);
}

/** Past this many operands, comparing each with each costs more than it saves. */
const MOST_CONTESTANTS = 8;

/** `min(x + 1, min(y, x))` becomes `min(y, x)`. */
function withoutLosers(node: Expr, op: "min" | "max"): Expr {
  const contestants = [node];
  for (let index = 0; index < contestants.length && contestants.length <= MOST_CONTESTANTS; ) {
    if (contestants[index].op === op) contestants.splice(index, 1, ...contestants[index].args);
    else index++;
  }
  const beats = (a: Expr, b: Expr): boolean => (op === "min" ? isAtMost(a, b) : isAtMost(b, a));
  let winners: Expr[] = [];
  for (const each of unique(contestants)) {
    if (!winners.some((winner) => beats(winner, each))) winners = [...winners.filter((old) => !beats(each, old)), each];
  }
  return winners.length === contestants.length ? node : winners.reduce((a, b) => apply(op, [a, b]));
}
