import type { Expr } from "./expr.ts";
import { applyOperator } from "./meaning.ts";
import { type Elementary, isElementary, type Operator } from "./operators.ts";
import {
  ANY_BOOLEAN,
  ANY_INTEGER,
  ANY_REAL,
  between,
  clampRange,
  contains,
  includes,
  isFiniteRange,
  magnitude,
  type Range,
  union,
} from "./range.ts";
import type { Type } from "./types.ts";

/** The range of an operator's result, of the given type, from its operands' ranges. */
export function rangeOfOperator(op: Operator, type: Type, operands: readonly Expr[]): Range {
  return roundRange(exactRange(op, type, operands), type);
}

/** The range of a sum of up to `count.max` terms, added in any order. */
export function rangeOfSum(term: Range, count: Range, type: Type): Range {
  const total = product(term, between(Math.max(count.min, 0), Math.max(count.max, 0)));
  if (type === "int") return roundRange(total, type);
  // Rounding can at most double what each term adds.
  const loose = roundRange(between(Math.min(2 * total.min, 0), Math.max(2 * total.max, 0)), type);
  return between(loose.min, loose.max, term.nan || (loose.min === -Infinity && loose.max === Infinity));
}

/** Rounding is monotonic, so a real's ends round as its values do. */
function roundRange(range: Range, type: Type): Range {
  if (type === "f32") return between(Math.fround(range.min), Math.fround(range.max), range.nan);
  if (type !== "int") return range;
  if (!range.nan && magnitude(range) <= Number.MAX_SAFE_INTEGER) return range;
  const slack = (end: number): number =>
    Number.isSafeInteger(end) || !Number.isFinite(end) ? 0 : Math.abs(end) * Number.EPSILON;
  return between(range.min - slack(range.min), range.max + slack(range.max));
}

function exactRange(op: Operator, type: Type, operands: readonly Expr[]): Range {
  const a = operands[0].range;
  const b = operands[1]?.range;
  switch (op) {
    case "add":
      return (type === "int" && blendRange(operands[0], operands[1])) || sum(a, b);
    case "sub":
      return sum(a, negated(b));
    case "mul":
      return operands[0] === operands[1] ? product(absolute(a), absolute(a)) : product(a, b);
    case "neg":
      return negated(a);
    case "abs":
      return absolute(a);
    case "min":
    case "max":
      return between(Math[op](a.min, b.min), Math[op](a.max, b.max), a.nan || b.nan);
    case "divide":
      return includes(b, 0) ? ANY_REAL : corners(a, b, (n, d) => n / d);
    case "div":
      return floorQuotient(a, b);
    case "mod":
      return between(Math.min(b.min + 1, 0), Math.min(Math.max(b.max - 1, 0), a.min >= 0 ? a.max : Infinity));
    case "rem":
      return remainder(a, Math.max(magnitude(b) - 1, 0));
    case "bitAnd":
    case "bitOr":
    case "bitXor":
      return bitwise(op, a, b);
    case "shl":
      return product(a, powersOfTwo(b));
    case "shr":
      return floorQuotient(a, powersOfTwo(b));
    case "wrap": {
      const limits = between(-(2 ** (b.min - 1)), 2 ** (b.min - 1) - 1);
      return contains(limits, a) ? a : limits;
    }
    case "clz":
      return between(0, 32);
    case "sqrt":
      return between(Math.sqrt(Math.max(a.min, 0)), Math.sqrt(Math.max(a.max, 0)), a.nan || a.min < 0);
    case "floor":
    case "ceil":
    case "trunc":
    case "round":
    case "nearest":
      return between(Number(applyOperator(op, "f64", [a.min])), Number(applyOperator(op, "f64", [a.max])), a.nan);
    case "toF32":
    case "toF64":
    case "likely":
      return a;
    case "toInt": {
      const whole = exactRange("nearest", "f64", operands);
      return clampRange(a.nan ? union(whole, between(0, 0)) : whole, between(b.min, operands[2].range.max));
    }
    case "toBits":
      return operands[0].type === "f32" ? between(-(2 ** 31), 2 ** 31 - 1) : between(-(2 ** 63), 2 ** 63);
    case "f32FromBits":
    case "f64FromBits":
      return ANY_REAL;
    case "eq":
      return truth(a.min === b.max && a.max === b.min && !a.nan && !b.nan, a.max < b.min || b.max < a.min);
    case "lt":
      return truth(a.max < b.min && !a.nan && !b.nan, a.min >= b.max);
    case "le":
      return truth(a.max <= b.min && !a.nan && !b.nan, a.min > b.max);
    case "and":
      return between(a.min & b.min, a.max & b.max);
    case "or":
      return between(a.min | b.min, a.max | b.max);
    case "not":
      return between(1 - a.max, 1 - a.min);
    case "select":
      return union(rangeAssuming(operands[1], operands[0], true), rangeAssuming(operands[2], operands[0], false));
    case "mux":
      return operands.slice(2).reduce((range, each) => union(range, each.range), b);
    default:
      return isElementary(op) ? elementaryRange(op, type, a, b) : (op satisfies never);
  }
}

/** The range of `value` where `test` is known to have come out as `outcome`. */
export function rangeAssuming(value: Expr, test: Expr, outcome: boolean, range: Range = value.range): Range {
  const [left, right] = test.args;
  if (test.op === "likely" || test.op === "not")
    return rangeAssuming(value, left, outcome !== (test.op === "not"), range);
  if (test.op === (outcome ? "and" : "or")) {
    return rangeAssuming(value, left, outcome, rangeAssuming(value, right, outcome, range));
  }
  if ((test.op !== "lt" && test.op !== "le") || (value !== left && value !== right)) return range;
  const other = (value === left ? right : left).range;
  if (!outcome && other.nan) return range;
  const gap = value.type === "int" && (test.op === "lt") === outcome && magnitude(other) < 2 ** 53 ? 1 : 0;
  const below = (value === left) === outcome;
  return clampRange(range, between(below ? -Infinity : other.min + gap, below ? other.max - gap : Infinity, !outcome));
}

function truth(always: boolean, never: boolean): Range {
  return always || never ? between(Number(always), Number(always)) : ANY_BOOLEAN;
}

function negated(a: Range): Range {
  return between(-a.max, -a.min, a.nan);
}

function absolute(a: Range): Range {
  return between(Math.max(a.min, -a.max, 0), magnitude(a), a.nan);
}

function sum(a: Range, b: Range): Range {
  const clash = (a.max === Infinity && b.min === -Infinity) || (a.min === -Infinity && b.max === Infinity);
  const [min, max] = [a.min + b.min, a.max + b.max];
  return Number.isNaN(min) || Number.isNaN(max) ? ANY_REAL : between(min, max, a.nan || b.nan || clash);
}

function product(a: Range, b: Range): Range {
  const { min, max, nan } = corners(a, b, (x, y) => (x === 0 || y === 0 ? 0 : x * y));
  const clash = (includes(a, 0) && !isFiniteRange(b)) || (includes(b, 0) && !isFiniteRange(a));
  return between(min, max, nan || clash);
}

/** Bounds a function that is monotonic in each argument. */
function corners(a: Range, b: Range, apply: (a: number, b: number) => number): Range {
  const values = [apply(a.min, b.min), apply(a.min, b.max), apply(a.max, b.min), apply(a.max, b.max)];
  const min = Math.min(...values);
  return Number.isNaN(min) ? ANY_REAL : between(min, Math.max(...values), a.nan || b.nan);
}

/** `a * t + b * (k - t)` stays between `k * a` and `k * b`, which the two products' own ranges do not show. */
function blendRange(left: Expr, right: Expr): Range | undefined {
  if (left.op !== "mul" || right.op !== "mul") return undefined;
  for (const [first, second] of [
    [left, right],
    [right, left],
  ]) {
    const rest = second.args.findIndex((each) => each.op === "sub" && first.args.includes(each.args[1]));
    if (rest < 0) continue;
    const [whole, weight] = second.args[rest].args;
    if (weight.range.min < 0 || second.args[rest].range.min < 0) continue;
    return product(union(first.args[1 - first.args.indexOf(weight)].range, second.args[1 - rest].range), whole.range);
  }
  return undefined;
}

function floorQuotient(a: Range, b: Range): Range {
  if (includes(b, 0)) return a.min >= 0 && b.min >= 0 ? between(0, a.max) : between(-magnitude(a), magnitude(a));
  const { min, max } = corners(a, b, (n, d) => (Number.isFinite(n) ? n / d : n * Math.sign(d)));
  // An endless divisor leaves a tiny quotient of either sign, and a huge dividend's quotient is rounded.
  const slack = Math.max(magnitude(a), magnitude(b)) < 2 ** 53 ? 0 : 1;
  return between(
    min >= 0 && a.min >= 0 && b.min > 0 ? Math.max(Math.floor(min) - slack, 0) : Math.floor(min) - slack,
    Math.floor(max),
  );
}

function remainder(a: Range, limit: number): Range {
  return between(Math.max(Math.min(a.min, 0), -limit), Math.min(Math.max(a.max, 0), limit));
}

function powersOfTwo(count: Range): Range {
  const { min, max } = clampRange(count, between(0, 63));
  return between(2 ** min, 2 ** max);
}

function bitwise(op: Operator, a: Range, b: Range): Range {
  if (op === "bitAnd" && (a.min >= 0 || b.min >= 0)) {
    return between(0, Math.min(a.min >= 0 ? a.max : Infinity, b.min >= 0 ? b.max : Infinity));
  }
  const reach = Math.max(a.max + 1, b.max + 1, -a.min, -b.min);
  if (reach === Infinity) return ANY_INTEGER;
  let power = 1;
  while (power < reach) power *= 2;
  return between(a.min >= 0 && b.min >= 0 ? 0 : -power, power - 1);
}

/** The functions that rise with their argument, and where they are defined. */
const RISING: Partial<Record<Elementary, Range>> = {
  ...Object.fromEntries(["exp", "expm1", "cbrt", "atan", "sinh", "tanh", "asinh"].map((name) => [name, ANY_INTEGER])),
  ...Object.fromEntries(["log", "log2", "log10"].map((name) => [name, between(0, Infinity)])),
  log1p: between(-1, Infinity),
  asin: between(-1, 1),
  atanh: between(-1, 1),
  acosh: between(1, Infinity),
};

function elementaryRange(op: Elementary, type: Type, a: Range, b: Range): Range {
  const { min, max, nan } = trueElementaryRange(op, a, b);
  if (op === "fmod") return between(min, max, nan);
  // Compiled functions are a few ulp off, though never across zero.
  const [error, tiny] = type === "f32" ? [2 ** -20, 2 ** -146] : [2 ** -49, 2 ** -1071];
  const largest = type === "f32" ? 3.4e38 : 1.79e308;
  const above = (end: number): number =>
    end > 0 ? end * (1 + error) + tiny : Math.min(Math.max(end, -largest) * (1 - error) + tiny, 0);
  return between(-above(-min), above(max), nan);
}

function trueElementaryRange(op: Elementary, a: Range, b: Range): Range {
  const at = (...operands: number[]): number => Number(applyOperator(op, "f64", operands));
  const domain = RISING[op];
  if (domain) {
    const { min, max } = clampRange(a, domain);
    return between(at(min), at(max), !contains(domain, a));
  }
  switch (op) {
    case "sin":
    case "cos":
      return between(-1, 1, !isFiniteRange(a));
    case "acos":
      return between(0, Math.PI, !contains(between(-1, 1), a));
    case "atan2":
      return between(-Math.PI, Math.PI, a.nan || b.nan);
    case "cosh":
      return between(1, at(magnitude(a)), a.nan);
    case "hypot":
      return corners(absolute(a), absolute(b), at);
    case "fmod": {
      const { min, max } = remainder(a, magnitude(b));
      return between(min, max, !isFiniteRange(a) || b.nan || includes(b, 0));
    }
    case "pow":
      // A base of −0 has negative powers of either sign.
      return isFiniteRange(b) && (a.min > 0 || (a.min === 0 && b.min > 0)) ? corners(a, b, at) : ANY_REAL;
    default:
      return ANY_REAL;
  }
}
