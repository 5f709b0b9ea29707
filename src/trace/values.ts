import { bool, constant, divide, int, select, toReal } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { isReal, type RealType } from "../ir/types.ts";
import { refuse, session } from "./session.ts";

export type Ratio = readonly [numerator: Expr, denominator: Expr];

/** What the language knows of a value beyond its expression. */
export interface Traits {
  /** Computed only from constants, scalars, sizes and whole-image reductions. */
  readonly uniform: boolean;
  /** An f64 that stays one when it meets a pixel. */
  readonly wide?: boolean;
  /** A real with no fraction. */
  readonly whole?: boolean;
  /** The exact value of a real that is a quotient of integers. */
  readonly ratio?: Ratio;
}

/** A number or boolean that is known only when the pipeline runs. */
export class Traced {
  readonly expr: Expr;
  readonly traits: Traits;

  constructor(expr: Expr, traits: Traits) {
    this.expr = expr;
    this.traits = traits;
  }

  [Symbol.toPrimitive](): never {
    return refuse(
      "per-pixel-value-escapes",
      "A per-pixel value is used where JavaScript needs a plain number or a string.",
      'Use a constant here. If this code works on numbers, put "use calotype" at the top of its file.',
    );
  }
}

export interface Alternative {
  readonly guard: Truth;
  readonly value: unknown;
}

/** One of several values with no common form, such as a number or `undefined`. Exactly one guard holds. */
export class Choice {
  readonly alternatives: readonly Alternative[];

  constructor(alternatives: readonly Alternative[]) {
    this.alternatives = alternatives;
    // Spreading goes through no hook, so it is caught here.
    Object.defineProperty(this, "spread", { enumerable: true, get: refuseChoice });
  }
}

export function refuseChoice(): never {
  return refuse(
    "mismatched-branches",
    "A per-pixel condition chose between values of different shapes, and the result cannot be used this way.",
    "Give every path a value of one shape: add the missing `else`, `default` or initial value.",
  );
}

export type Numeric = Traced | number;
export type Truth = Traced | boolean;

export function isPerPixel(value: unknown): value is Traced | Choice {
  return typeof value === "object" && (value instanceof Traced || value instanceof Choice);
}

/** Integers and booleans that turn out to be constant go back to being plain JavaScript. */
export function record(expr: Expr, traits: Traits): Traced | number | boolean {
  if (expr.op === "const" && !isReal(expr.type)) return expr.type === "bool" ? expr.value === 1 : expr.value;
  session.work++;
  if (isReal(expr.type)) session.realWork++;
  return new Traced(expr, traits);
}

export const recordNumber = record as (expr: Expr, traits: Traits) => Numeric;
export const recordTruth = record as (expr: Expr, traits: Traits) => Truth;

export const UNIFORM: Traits = { uniform: true };
export const VARYING: Traits = { uniform: false };

/** True of NaN and the infinities too, which `Math.floor` leaves as they are. */
export const hasNoFraction = (value: number): boolean => Object.is(Math.floor(value), value);

export const isMissing = (value: unknown): value is undefined | null => value === undefined || value === null;

export function lift(value: Traced | number | boolean): Traced {
  if (value instanceof Traced) return value;
  if (typeof value === "boolean") return new Traced(bool(value), UNIFORM);
  if (Number.isSafeInteger(value)) return new Traced(int(value), UNIFORM);
  return new Traced(constant("f64", value), { uniform: true, whole: hasNoFraction(value) });
}

export function booleanToInt(test: Expr): Expr {
  return select(test, 1, 0);
}

export const isInteger = (value: Traced): boolean => value.expr.type === "int";
export const isWhole = (value: Traced): boolean => isInteger(value) || value.traits.whole === true;

export function uniformity(operands: readonly Traced[]): Traits {
  return operands.every(({ traits }) => traits.uniform) ? UNIFORM : VARYING;
}

/** The exact value of an integer or a quotient of integers. */
export function ratioOf(value: Traced): Ratio | undefined {
  return isInteger(value) ? [value.expr, int(1)] : value.traits.ratio;
}

export function asReal(type: RealType, { expr, traits: { ratio } }: Traced): Expr {
  const sharper = ratio && type === "f64" && expr.type === "f32";
  return sharper ? divide(toReal(type, ratio[0]), toReal(type, ratio[1])) : toReal(type, expr);
}

/** Brings operands to the real type that their result takes. */
export function promote(operands: readonly Traced[], { uniform }: Traits = uniformity(operands)): [Expr[], Traits] {
  const wide = operands.some(({ traits }) => traits.wide);
  const type = wide || (uniform && operands.every(({ expr }) => expr.type !== "f32")) ? "f64" : "f32";
  return [operands.map((operand) => asReal(type, operand)), { uniform, wide }];
}

/** The same value once it has met a pixel. */
export function varying({ expr, traits }: Traced): Traced | number | boolean {
  const narrowed = expr.type === "f64" && !traits.wide ? toReal("f32", expr) : expr;
  return record(narrowed, { ...traits, uniform: false });
}

export function describe(value: unknown): string {
  if (value instanceof Choice) return "a value that only some per-pixel paths give";
  if (value instanceof Traced) return `a per-pixel ${value.expr.type === "bool" ? "boolean" : "number"}`;
  if (Array.isArray(value)) return `an array of ${value.length}`;
  if (typeof value === "function") return "a function";
  if (typeof value === "string") return JSON.stringify(value);
  return typeof value === "object" && value !== null ? "an object" : String(value);
}

export function refuseString(): never {
  return refuse(
    "per-pixel-string",
    "A string cannot depend on a per-pixel value.",
    "Use numbers or booleans to stand for the cases.",
  );
}
