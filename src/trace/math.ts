import { ELEMENTARY } from "../ir/operators.ts";
import { closedOperation, extreme, hypot, power, realOperation, sign } from "./arithmetic.ts";
import { clz32, imul } from "./bits.ts";
import { operandOf, truthOf } from "./coercion.ts";
import { compare } from "./comparison.ts";
import { both, distribute, isNumeric, negation } from "./merge.ts";
import { converted, rounded } from "./rounding.ts";
import { Choice, isPerPixel, isWhole, lift, type Traced, type Truth } from "./values.ts";

// The built-in functions on numbers, for arguments of which at least one is per-pixel.

type Implementation = (args: readonly unknown[]) => unknown;

/** Extra arguments, such as those that `map` passes, are ignored. */
function taking(count: number, apply: (...operands: Traced[]) => unknown): Implementation {
  return (args) => apply(...Array.from({ length: count }, (_, index) => operandOf(args[index])));
}

/** A test that does not coerce, and so is false of all but numbers. */
function ofNumbersOnly(test: (value: Traced) => Truth): Implementation {
  const apply = (value: unknown): unknown =>
    value instanceof Choice ? distribute(value, apply) : isNumeric(value) && test(lift(value));
  return ([value]) => apply(value);
}

const isNotANumber = (value: Traced): Truth => value.expr.range.nan && negation(compare("eq", value, value));
const isBelow = (limit: number, value: Traced): Truth =>
  compare("lt", lift(closedOperation("abs", [value])), lift(limit));
const hasNoFraction = (value: Traced): Truth => isWhole(value) || compare("eq", lift(rounded("floor", value)), value);

function extremeOf(op: "min" | "max"): Implementation {
  return (args) => args.map(operandOf).reduce((best, each) => lift(extreme(op, best, each)));
}

const IMPLEMENTATIONS = new Map<unknown, Implementation>([
  ...([...ELEMENTARY, "sqrt"] as const)
    .filter((op) => op !== "fmod")
    .map((op) => [Math[op], taking(Math[op].length, (...operands) => realOperation(op, operands))] as const),
  ...(["floor", "ceil", "trunc", "round"] as const).map(
    (mode) => [Math[mode], taking(1, (value) => rounded(mode, value))] as const,
  ),
  [Math.pow, taking(2, power)],
  [Math.hypot, (args) => hypot(args.map(operandOf))],
  [Math.min, extremeOf("min")],
  [Math.max, extremeOf("max")],
  [Math.abs, taking(1, (value) => closedOperation("abs", [value]))],
  [Math.sign, taking(1, sign)],
  [Math.fround, taking(1, (value) => converted("f32", value))],
  [Math.imul, taking(2, imul)],
  [Math.clz32, taking(1, clz32)],
  [Number, taking(1, (value) => value)],
  [Boolean, ([value]) => truthOf(value)],
  // biome-ignore lint/suspicious/noGlobalIsNan: it is the user who calls it
  [isNaN, taking(1, isNotANumber)],
  // biome-ignore lint/suspicious/noGlobalIsFinite: it is the user who calls it
  [isFinite, taking(1, (value) => isBelow(Infinity, value))],
  [Number.isNaN, ofNumbersOnly(isNotANumber)],
  [Number.isFinite, ofNumbersOnly((value) => isBelow(Infinity, value))],
  [Number.isInteger, ofNumbersOnly((value) => both(isBelow(Infinity, value), hasNoFraction(value)))],
  [Number.isSafeInteger, ofNumbersOnly((value) => both(isBelow(2 ** 53, value), hasNoFraction(value)))],
]);

export function isNumericBuiltIn(callee: unknown): boolean {
  return IMPLEMENTATIONS.has(callee);
}

export function applyNumericBuiltIn(callee: unknown, args: readonly unknown[]): unknown {
  const { length } = callee as () => unknown;
  const seen = length === 1 ? args.slice(0, 1) : args;
  if (!seen.some(isPerPixel)) return Reflect.apply(callee as () => unknown, undefined, args);
  return (IMPLEMENTATIONS.get(callee) as Implementation)(seen);
}
