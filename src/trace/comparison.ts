import * as ir from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { operandOf } from "./coercion.ts";
import { chooseTruth, distribute, isNumeric, isTruth, negation } from "./merge.ts";
import { isChosen, isObject } from "./objects.ts";
import { refuse } from "./session.ts";
import {
  asReal,
  Choice,
  isInteger,
  isMissing,
  promote,
  type Ratio,
  ratioOf,
  recordTruth,
  Traced,
  type Truth,
  uniformity,
} from "./values.ts";

type Comparison = "lt" | "le" | "eq";

export function compare(op: Comparison, a: Traced, b: Traced): Truth {
  return recordTruth(comparison(op, a, b), uniformity([a, b]));
}

function comparison(op: Comparison, a: Traced, b: Traced): Expr {
  if (isInteger(a) && isInteger(b)) return ir.apply(op, [a.expr, b.expr]);
  const [left, right] = [ratioOf(a), ratioOf(b)];
  if (left && right && left[1].range.min > 0 && right[1].range.min > 0) {
    if (left[1] === right[1]) return ir.apply(op, [left[0], right[0]]);
    return ir.apply(op, [scaled(left[0], right[1]), scaled(right[0], left[1])]);
  }
  const exact =
    (left && againstConstant(op, left, b.expr, false)) ?? (right && againstConstant(op, right, a.expr, true));
  if (exact) return exact;
  // Dividing in f64 is what JavaScript does, for a zero denominator too.
  return ir.apply(op, a.traits.ratio || b.traits.ratio ? [asReal("f64", a), asReal("f64", b)] : promote([a, b])[0]);
}

function scaled(value: Expr, factor: Expr): Expr {
  return factor === ir.int(1) ? value : ir.mul(value, factor);
}

/** Compares `n / d` with a real constant through the first numerators that reach it and pass it. */
function againstConstant(op: Comparison, [n, d]: Ratio, limit: Expr, swapped: boolean): Expr | undefined {
  if (limit.op !== "const" || d.op !== "const" || d.value <= 0) return undefined;
  let reaches = Math.floor(limit.value * d.value) - 1;
  if (!(Math.abs(reaches) < 2 ** 50)) return undefined;
  while (reaches / d.value < limit.value) reaches++;
  const passes = reaches / d.value > limit.value ? reaches : reaches + 1;
  if (op === "eq") return passes === reaches ? ir.bool(false) : ir.eq(n, reaches);
  return swapped ? ir.le(op === "lt" ? passes : reaches, n) : ir.lt(n, op === "lt" ? reaches : passes);
}

/** `===`, or `==` if not `strict`. */
export function equals(a: unknown, b: unknown, strict: boolean): Truth {
  if (a instanceof Choice) return distribute(a, (each) => equals(each, b, strict)) as Truth;
  if (b instanceof Choice) return equals(b, a, strict);
  if (!(a instanceof Traced) && !(b instanceof Traced)) {
    if (a !== b && isObject(a) && isObject(b) && (isChosen(a) || isChosen(b))) refuseIdentity();
    // biome-ignore lint/suspicious/noDoubleEquals: it is the user's operator
    return strict ? a === b : a == b;
  }
  if (isTruth(a) && isTruth(b)) return chooseTruth(a, b, negation(b));
  const comparable = strict ? isNumeric(a) && isNumeric(b) : !isMissing(a) && !isMissing(b);
  return comparable && compare("eq", operandOf(a), operandOf(b));
}

function refuseIdentity(): never {
  return refuse(
    "identity-of-chosen-array",
    "An array or object that a per-pixel condition chose has no identity to compare.",
    "Test the condition itself, or compare the elements.",
  );
}
