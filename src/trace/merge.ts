import { times } from "../base/collections.ts";
import * as ir from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { magnitude } from "../ir/range.ts";
import { isTransformed } from "./functions.ts";
import { isChosen, isObject, isPlainObject, standsFor } from "./objects.ts";
import {
  type Alternative,
  Choice,
  isInteger,
  isWhole,
  lift,
  type Numeric,
  promote,
  type Ratio,
  ratioOf,
  recordNumber,
  recordTruth,
  refuseString,
  Traced,
  type Truth,
  uniformity,
} from "./values.ts";

export function negation(test: Truth): Truth {
  if (typeof test === "boolean") return !test;
  const { expr, traits } = test;
  return recordTruth(expr.op === "not" ? expr.args[0] : ir.not(expr), traits);
}

export const both = (a: Truth, b: Truth): Truth => chooseTruth(a, b, false);
export const either = (a: Truth, b: Truth): Truth => chooseTruth(a, true, b);

export function chooseTruth(test: Truth, yes: Truth, no: Truth): Truth {
  if (typeof test === "boolean") return test ? yes : no;
  if (yes === no) return yes;
  const operands = [test, lift(yes), lift(no)];
  const [condition, a, b] = operands.map(({ expr }) => expr);
  const traits = uniformity(operands);
  if (yes === true) return no === false ? test : recordTruth(ir.or(condition, b), traits);
  if (no === false) return recordTruth(ir.and(condition, a), traits);
  if (typeof yes === "boolean" || typeof no === "boolean") return chooseTruth(negation(test), no, yes);
  return recordTruth(a === b ? a : ir.select(condition, a, b), traits);
}

/** The number that `pick` takes from `cases`, given the per-pixel `selector`. */
export function pickNumber(selector: Traced, cases: readonly Numeric[], pick: (cases: Expr[]) => Expr): Numeric {
  const operands = cases.map(lift);
  const traits = uniformity([selector, ...operands]);
  const shared = (exprs: Expr[]): Expr => (exprs.every((expr) => expr === exprs[0]) ? exprs[0] : pick(exprs));
  // An index has to be checked even where all the elements are equal.
  const among = selector.expr.op === "within" ? pick : shared;
  if (operands.every(isInteger)) return recordNumber(among(operands.map(({ expr }) => expr)), traits);

  const [reals, realTraits] = promote(keepingIntegersExact(operands), traits);
  const ratios = operands.map(ratioOf);
  const parts = (index: number): Expr[] => ratios.map((ratio) => (ratio as Ratio)[index]);
  const ratio = ratios.includes(undefined) ? undefined : ([among(parts(0)), shared(parts(1))] as const);
  return recordNumber(among(reals), { ...realTraits, whole: operands.every(isWhole), ratio });
}

/** A search that starts from `Infinity` must not round the integers that it finds. */
function keepingIntegersExact(operands: Traced[]): Traced[] {
  const rounds = operands.some((each) => isInteger(each) && magnitude(each.expr.range) > 2 ** 24);
  if (!rounds || !operands.every((each) => isInteger(each) || (isWhole(each) && each.expr.op === "const"))) {
    return operands;
  }
  return operands.map(({ expr, traits }) => new Traced(expr, { ...traits, wide: true }));
}

export function isNumeric(value: unknown): value is Numeric {
  return typeof value === "number" || (value instanceof Traced && value.expr.type !== "bool");
}

export function isTruth(value: unknown): value is Truth {
  return typeof value === "boolean" || (value instanceof Traced && value.expr.type === "bool");
}

/** A longer array of constants is likely a table, and is better chosen whole than element by element. */
const LONGEST_MERGED_CONSTANTS = 16;

/** Whether `value` is nothing but its fields, so that a copy can stand for it. */
export function isStructure(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null || value instanceof Choice) return false;
  if (Array.isArray(value) && !isChosen(value)) return true;
  const copyable = Array.isArray(value) || isPlainObject(value) || isTransformed(value.constructor);
  return copyable && Object.values(Object.getOwnPropertyDescriptors(value)).every((field) => "value" in field);
}

export function haveOneForm(a: unknown, b: unknown): boolean {
  if (Object.is(a, b) || (isNumeric(a) && isNumeric(b)) || (isTruth(a) && isTruth(b))) return true;
  if (!isStructure(a) || !isStructure(b) || Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
  if (Array.isArray(a)) return a.length === b.length;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key));
}

function isLongTable(value: unknown): boolean {
  return (
    Array.isArray(value) && value.length > LONGEST_MERGED_CONSTANTS && value.every((each) => typeof each === "number")
  );
}

/** A structure like `model`, with each field from `field`. */
export function rebuild(model: Record<string, unknown>, field: (key: string) => unknown): object {
  if (Array.isArray(model)) return times(model.length, (index) => field(`${index}`));
  const copy = Object.create(Object.getPrototypeOf(model));
  const open = { writable: true, enumerable: true, configurable: true };
  for (const key of Object.keys(model)) Object.defineProperty(copy, key, { ...open, value: field(key) });
  return copy;
}

/** `test ? yes : no`, for values of any kind. */
export function choose(test: Truth, yes: unknown, no: unknown): unknown {
  if (typeof test === "boolean") return test ? yes : no;
  if (Object.is(yes, no)) return yes;
  if (!mergeable(yes, no)) return chooseAlternatives(test, alternativesOf(yes), alternativesOf(no));
  if (isTruth(yes)) return chooseTruth(test, yes, no as Truth);
  if (isNumeric(yes)) return pickNumber(test, [yes, no as Numeric], ([a, b]) => ir.select(test.expr, a, b));
  const [a, b] = [yes, no] as Record<string, unknown>[];
  return standsFor(
    rebuild(a, (key) => choose(test, a[key], b[key])),
    [a, b],
  );
}

function mergeable(a: unknown, b: unknown): boolean {
  return a === b || (!(isLongTable(a) && isLongTable(b)) && haveOneForm(a, b));
}

function alternativesOf(value: unknown): readonly Alternative[] {
  return value instanceof Choice ? value.alternatives : [{ guard: true, value }];
}

function chooseAlternatives(test: Traced, yes: readonly Alternative[], no: readonly Alternative[]): Choice {
  const unmatched = new Set(no);
  const merged = yes.map(({ guard, value }): Alternative => {
    const match = [...unmatched].find((other) => mergeable(value, other.value));
    if (!match) return { guard: both(test, guard), value };
    unmatched.delete(match);
    return { guard: chooseTruth(test, guard, match.guard), value: choose(test, value, match.value) };
  });
  for (const { guard, value } of unmatched) merged.push({ guard: chooseTruth(test, false, guard), value });
  if (merged.some(({ value }) => typeof value === "string")) refuseString();
  return new Choice(merged);
}

/** Applies a function with no side effects to whichever alternative holds. */
export function distribute({ alternatives }: Choice, apply: (value: unknown) => unknown): unknown {
  const results = alternatives.map(({ value }) => apply(value));
  return results.reduceRight((rest, result, index) => choose(alternatives[index].guard, result, rest));
}

/** Whether merging `value` reads the fields of an object. */
export function isCompound(value: unknown): boolean {
  return isObject(value) && !(value instanceof Traced);
}
