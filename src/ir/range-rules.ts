import { applyOperator } from "../base/meaning.ts";
import type { Expr } from "./expr.ts";
import { integerRange, remainderRange } from "./integer-ranges.ts";
import { type Elementary, isElementary, type Operator } from "./operators.ts";
import {
  ANY_BOOLEAN,
  ANY_INTEGER,
  ANY_REAL,
  between,
  clampRange,
  contains,
  includes,
  intersection,
  isFiniteRange,
  magnitude,
  type Range,
  rangeOfElement,
  union,
} from "./range.ts";
import type { Type } from "./types.ts";

/** The range of an operator's result, of the given type, from its operands' ranges. */
export function rangeOfOperator(op: Operator, type: Type, operands: readonly Expr[]): Range {
  return roundRange(exactRange(op, type, operands), type);
}

/** The range of a sum of up to `count.max` terms, added in any order. */
export function rangeOfSum(term: Range, count: Range, type: Type): Range {
  const terms = clampRange(count, between(0, Infinity));
  if (type === "int") return integerRange("mul", term, terms);
  const total = product(term, terms);
  // Rounding can at most double what each term adds.
  const loose = roundRange(between(Math.min(2 * total.min, 0), Math.max(2 * total.max, 0)), type);
  return between(loose.min, loose.max, term.nan || (loose.min === -Infinity && loose.max === Infinity));
}

/** Rounding is monotonic, so a real's ends round as its values do. */
function roundRange(range: Range, type: Type): Range {
  if (type === "f32") return between(Math.fround(range.min), Math.fround(range.max), range.nan);
  const hasNegativeZero = Object.is(range.min, -0) || Object.is(range.max, -0);
  return type !== "f64" && (hasNegativeZero || range.nan) ? between(range.min + 0, range.max + 0) : range;
}

function exactRange(op: Operator, type: Type, operands: readonly Expr[]): Range {
  const a = operands[0].range;
  const b = operands[1]?.range;
  switch (op) {
    case "add":
      return type === "int" ? integerSum(operands[0], operands[1]) : sum(a, b);
    case "sub":
      if (operands[1].op === "floor" && operands[1].args[0] === operands[0]) return between(0, 1, !isFiniteRange(a));
      return type === "int" ? integerRange(op, a, b) : sum(a, negated(b));
    case "mul": {
      const squares = operands[0] === operands[1];
      const [left, right] = squares ? [absolute(a), absolute(a)] : [a, b];
      if (type === "int") return integerRange(op, left, right);
      return squares ? corners(left, right, timesOrZero) : product(a, b);
    }
    case "neg":
      return negated(a);
    case "abs":
      return absolute(a);
    case "min":
    case "max":
      return between(Math[op](a.min, b.min), Math[op](a.max, b.max), a.nan || b.nan);
    case "divide":
      if (!includes(b, 0)) return corners(a, b, (n, d) => n / d);
      return a.min > 0 && hasNoSign(operands[1])
        ? between(0, Infinity, a.nan || b.nan || a.max === Infinity)
        : ANY_REAL;
    case "div":
    case "mod":
    case "rem":
    case "bitAnd":
    case "bitOr":
    case "bitXor":
    case "shl":
    case "shr":
      return integerRange(op, a, b);
    case "wrap": {
      const limits = between(-(2 ** (b.min - 1)), 2 ** (b.min - 1) - 1);
      return contains(limits, a) ? a : limits;
    }
    case "clz": {
      const { min, max } = clampRange(a, rangeOfElement("u32"));
      return between(Math.clz32(max), Math.clz32(min));
    }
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
      return encodingRange(a, operands[0].type);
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

/** Every `select` looks into its test, which may be a huge DAG, so it looks no deeper than this. */
const ASSUMPTION_DEPTH = 6;

/** The range of `value` where `test` is known to have come out as `outcome`. */
export function rangeAssuming(value: Expr, test: Expr, outcome: boolean, known: Range = value.range): Range {
  let range = known;
  const assume = ({ op, args: [left, right] }: Expr, holds: boolean, depth: number): void => {
    if (depth > ASSUMPTION_DEPTH) return;
    if (op === "likely" || op === "not") assume(left, holds !== (op === "not"), depth + 1);
    else if (op === (holds ? "and" : "or")) for (const part of [left, right]) assume(part, holds, depth + 1);
    else if (op === "eq" && holds && (value === left || value === right)) {
      range = intersection(range, { ...(value === left ? right : left).range, nan: false });
    } else if ((op === "lt" || op === "le") && (value === left || value === right)) {
      const other = (value === left ? right : left).range;
      if (!holds && other.nan) return;
      const strict = value.type === "int" && (op === "lt") === holds;
      const gap = (end: number): number => (strict && Number.isSafeInteger(end) ? 1 : 0);
      const limits =
        (value === left) === holds
          ? between(-Infinity, other.max - gap(other.max), !holds)
          : between(other.min + gap(other.min), Infinity, !holds);
      range = intersection(range, limits);
    }
  };
  assume(test, outcome, 0);
  return range;
}

/** Only a NaN's encoding lies above infinity's, and only a positive number's is surely not negative. */
function encodingRange(a: Range, type: Type): Range {
  const all = rangeOfElement(type === "f32" ? "i32" : "i64");
  return a.nan ? all : between(a.min > 0 ? 0 : all.min, Number(applyOperator("toBits", type, [Infinity])));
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

function timesOrZero(a: number, b: number): number {
  return a === 0 || b === 0 ? 0 : a * b;
}

/** Whether a real is never negative, nor −0, which a range does not tell from 0. */
function hasNoSign({ op, type, args, range }: Expr): boolean {
  if (range.min !== 0) return range.min > 0;
  if (type === "int" || op === "abs" || (op === "mul" && args[0] === args[1])) return true;
  if (op === "mul") return args.some((arg) => arg.range.min > 0) && args.every(hasNoSign);
  return (op === "toF32" || op === "toF64") && hasNoSign(args[0]);
}

function product(a: Range, b: Range): Range {
  const { min, max, nan } = corners(a, b, timesOrZero);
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
function integerSum(left: Expr, right: Expr): Range {
  let range = integerRange("add", left.range, right.range);
  if (left.op !== "mul" || right.op !== "mul") return range;
  for (const [first, second] of [
    [left, right],
    [right, left],
  ]) {
    for (const [place, rest] of second.args.entries()) {
      const [whole, weight] = rest.args;
      if (rest.op !== "sub" || !first.args.includes(weight) || weight.range.min < 0 || rest.range.min < 0) continue;
      const ends = union(first.args[1 - first.args.indexOf(weight)].range, second.args[1 - place].range);
      range = intersection(range, integerRange("mul", ends, whole.range));
    }
  }
  return range;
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
      const { min, max } = remainderRange(a, magnitude(b));
      return between(min, max, !isFiniteRange(a) || b.nan || includes(b, 0));
    }
    case "pow":
      // A base of −0 has negative powers of either sign.
      return isFiniteRange(b) && (a.min > 0 || (a.min === 0 && b.min >= 0)) ? corners(a, b, at) : ANY_REAL;
    default:
      return ANY_REAL;
  }
}
