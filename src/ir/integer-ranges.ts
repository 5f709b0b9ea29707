import { applyOperator, type Scalar } from "../base/meaning.ts";
import { ANY_INTEGER, between, clampRange, includes, magnitude, type Range, union } from "./range.ts";

type Monotonic = "add" | "sub" | "mul" | "div";

type Bitwise = "bitAnd" | "bitOr" | "bitXor";

/** The range of a binary operator on integers. An end that a double cannot hold is rounded outwards, and no further. */
export function integerRange(op: Monotonic | Bitwise | "mod" | "rem" | "shl" | "shr", a: Range, b: Range): Range {
  switch (op) {
    case "add":
      return between(below(exactly(op, a.min, b.min)), above(exactly(op, a.max, b.max)));
    case "sub":
      return between(below(exactly(op, a.min, b.max)), above(exactly(op, a.max, b.min)));
    case "mul":
      return corners(op, a, b);
    case "div":
      return quotient(a, b);
    case "mod":
      return between(
        Math.max(b.min < 0 ? -lessOne(-b.min) : 0, a.max <= 0 ? a.min : -Infinity) + 0,
        Math.min(b.max > 0 ? lessOne(b.max) : 0, a.min >= 0 ? a.max : Infinity),
      );
    case "rem":
      return remainderRange(a, Math.max(lessOne(magnitude(b)), 0));
    case "shl":
      return corners("mul", a, powersOfTwo(b));
    case "shr":
      return corners("div", a, powersOfTwo(b));
    default:
      return bitwise(op, a, b);
  }
}

/** A remainder has the sign of its dividend `a`, and is no larger than it or than `limit`. */
export function remainderRange(a: Range, limit: number): Range {
  return between(Math.max(Math.min(a.min, 0), -limit), Math.min(Math.max(a.max, 0), limit));
}

/** The operator on two ends. An infinite end stands for a finite integer as large as you like. */
function exactly(op: Monotonic, a: number, b: number): Scalar {
  const quick = op === "add" ? a + b : op === "sub" ? a - b : op === "mul" ? a * b : Number.NaN;
  if (Number.isSafeInteger(quick)) return quick + 0;
  if (Number.isFinite(a) && Number.isFinite(b)) return applyOperator(op, "int", [a, b]);
  if (op !== "div") return op === "mul" ? quick || 0 : quick;
  return Number.isFinite(a) ? Math.min(Math.sign(a) * Math.sign(b), 0) : a * b;
}

/** The greatest double that does not exceed `value`. */
function below(value: Scalar): number {
  if (typeof value === "number") return value;
  const nearest = Math.min(Number(value), Number.MAX_VALUE);
  if (nearest <= value) return nearest;
  // Just over half a unit in the last place, so the difference rounds to the next double down.
  return nearest - Math.abs(nearest) * (2 ** -53 + 2 ** -105);
}

function above(value: Scalar): number {
  return 0 - below(-value);
}

function lessOne(end: number): number {
  return above(exactly("sub", end, 1));
}

function corners(op: Monotonic, a: Range, b: Range): Range {
  const first = exactly(op, a.min, b.min);
  const last = exactly(op, a.max, b.max);
  const second = b.min === b.max ? first : exactly(op, a.min, b.max);
  const third = b.min === b.max ? last : exactly(op, a.max, b.min);
  return between(
    Math.min(below(first), below(second), below(third), below(last)),
    Math.max(above(first), above(second), above(third), above(last)),
  );
}

function quotient(a: Range, b: Range): Range {
  if (!includes(b, 0)) return corners("div", a, b);
  let range = between(0, 0);
  if (b.max > 0) range = union(range, corners("div", a, between(1, b.max)));
  if (b.min < 0) range = union(range, corners("div", a, between(b.min, -1)));
  return range;
}

function powersOfTwo(count: Range): Range {
  const { min, max } = clampRange(count, between(0, 63));
  return between(2 ** min, 2 ** max);
}

function bitwise(op: Bitwise, a: Range, b: Range): Range {
  if (op === "bitAnd" && (a.min >= 0 || b.min >= 0)) {
    return between(0, Math.min(a.min >= 0 ? a.max : Infinity, b.min >= 0 ? b.max : Infinity));
  }
  const { min, max } = union(a, b);
  if (min === -Infinity || max === Infinity) return min >= 0 ? between(0, Infinity) : ANY_INTEGER;
  let power = 1;
  while (power <= max || -power > min) power *= 2;
  return between(min >= 0 ? 0 : -power, op === "bitAnd" ? max : lessOne(power));
}
