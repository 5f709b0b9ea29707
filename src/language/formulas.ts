import { between, contains } from "../ir/range.ts";
import { numberOf } from "../trace/coercion.ts";
import * as operators from "../trace/operators.ts";
import { session } from "../trace/session.ts";
import { type Numeric, Traced } from "../trace/values.ts";
import { clamp } from "./elements.ts";

// JavaScript's operators for the language's own functions, which no transform rewrites.

type Arithmetic = (a: unknown, b: unknown) => Numeric;

const here =
  (operator: operators.Binary): Arithmetic =>
  (a, b) =>
    operator(session.site, a, b) as Numeric;

export const plus = here(operators.add);
export const minus = here(operators.subtract);
export const times = here(operators.multiply);
export const over = here(operators.divide);
export const raised = here(operators.raise);

/** `weights · values + offset`, with no arithmetic spent on zeros and ones. */
export function weightedSum(weights: readonly number[], values: readonly unknown[], offset = 0): Numeric {
  const terms = weights.flatMap((weight, index) => {
    if (weight === 0 || values[index] === 0) return [];
    return [weight === 1 ? (values[index] as Numeric) : times(values[index], weight)];
  });
  if (offset !== 0 || terms.length === 0) terms.push(offset);
  return terms.reduce(plus);
}

/** `clamp`, which leaves a value as it is where its range allows. */
export function held(value: unknown, low: number, high: number): Numeric {
  const number = numberOf(value);
  if (number instanceof Traced && contains(between(low, high), number.expr.range)) return number;
  return clamp(number as number, low, high);
}
