import { abs, eq, lt, not } from "../ir/build.ts";
import { distribute } from "./merge.ts";
import { refuse } from "./session.ts";
import {
  booleanToInt,
  Choice,
  describe,
  isMissing,
  lift,
  type Numeric,
  recordNumber,
  recordTruth,
  refuseString,
  Traced,
  type Truth,
  uniformity,
} from "./values.ts";

/** JavaScript's ToBoolean. */
export function truthOf(value: unknown): Truth {
  if (typeof value !== "object") return Boolean(value);
  if (value instanceof Choice) return distribute(value, truthOf) as Truth;
  if (!(value instanceof Traced)) return value !== null;
  const { type } = value.expr;
  if (type === "bool") return value;
  const exact = type === "int" ? value.expr : value.traits.ratio?.[0];
  return recordTruth(exact ? not(eq(exact, 0)) : lt(0, abs(value.expr)), uniformity([value]));
}

/** JavaScript's ToNumber, for the primitives that can meet a per-pixel value. */
export function numberOf(value: unknown): Numeric {
  if (value instanceof Traced) {
    return value.expr.type === "bool" ? recordNumber(booleanToInt(value.expr), value.traits) : value;
  }
  if (value instanceof Choice) return distribute(value, numberOf) as Numeric;
  if (typeof value === "string") return refuseString();
  if (typeof value === "number" || typeof value === "boolean" || isMissing(value)) {
    return Number(value);
  }
  return refuse(
    "not-a-number",
    `Arithmetic on per-pixel values needs numbers, but one operand is ${describe(value)}.`,
    "Work on one element at a time, for instance with `map`. A pixel's channel is `src(x, y, c)`.",
  );
}

export function operandOf(value: unknown): Traced {
  return lift(numberOf(value));
}
