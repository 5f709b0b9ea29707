import { eq, select, within } from "../ir/build.ts";
import { equals } from "./comparison.ts";
import { choose, isNumeric, isStructure, isTruth, rebuild } from "./merge.ts";
import { refusalHere } from "./session.ts";
import { Choice, isMissing, lift, record, refuseChoice, type Truth, UNIFORM } from "./values.ts";

// Values that are `undefined` or `null` on some per-pixel paths.

/** The value where it is known to be neither. */
export function present(value: unknown): unknown {
  if (!(value instanceof Choice)) return value;
  const kept = value.alternatives.filter((each) => !isMissing(each.value));
  return kept.reduceRight((rest, each) => choose(each.guard, each.value, rest), kept.at(-1)?.value);
}

/** The value whose property is about to be read. Where JavaScript would throw, its numbers reject the call. */
export function required(choice: Choice): unknown {
  const missing = equals(choice, null, false) as Truth;
  if (missing === false) return choice;
  const fault = refusalHere(
    "missing-value",
    "A property of `undefined` or `null` is read.",
    "Give every path a value: add the missing `else`, `default` or initial value.",
  );
  // Both cases lie outside the limits, and neither is a constant that could be folded away.
  const failure = within(select(lift(missing).expr, 2, -1), 0, 1, fault);
  const failing = (part: unknown): unknown => {
    if (isNumeric(part) || isTruth(part)) return record(isTruth(part) ? eq(failure, 1) : failure, UNIFORM);
    return isStructure(part) ? rebuild(part, (key) => failing(part[key])) : part;
  };
  const value = present(choice);
  return isStructure(value) ? choose(missing, failing(value), value) : refuseChoice();
}

/** Destructuring goes through no hook, so a choice's prototype has to serve it. */
const DESTRUCTURING: ProxyHandler<object> = {
  get(_target, key, choice: Choice): unknown {
    const value = required(choice);
    if (!isStructure(value)) return refuseChoice();
    if (key === Symbol.iterator && Array.isArray(value)) return () => value.values();
    return typeof key === "symbol" || (key in value && !Object.hasOwn(value, key)) ? refuseChoice() : value[key];
  },
};
Object.setPrototypeOf(Choice.prototype, new Proxy({}, DESTRUCTURING));
