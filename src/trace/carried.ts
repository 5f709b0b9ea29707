import { constant, variable } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import { substituter } from "../ir/traverse.ts";
import { choose, isStructure } from "./merge.ts";
import { mapParts, partsOf } from "./parts.ts";
import { ABSENT } from "./places.ts";
import { refuse } from "./session.ts";
import { Choice, Traced, UNIFORM } from "./values.ts";

/** Each pass widens a type or a shape, so state that still changes after this many never settles. */
const MOST_PASSES = 64;

/** Repeats `pass` until it reports that nothing widened. */
export function untilStable(pass: () => boolean): void {
  for (let count = 0; count < MOST_PASSES; count++) if (pass()) return;
  refuse(
    "unstable-loop-state",
    "A value carried from one step of a loop or scan to the next keeps changing its shape.",
    "Carry only numbers, booleans, and arrays or objects of a fixed shape.",
  );
}

/**
 * A value that passes from one step to the next. Its form must suit the first value and every later one, so it is
 * found by tracing the step again whenever the form widens, as from an integer to a real.
 */
export class Carried {
  /** The value at the start of any step, in terms of `variables`. */
  current: unknown;
  variables: Variable[] = [];
  readonly #initial: unknown;
  readonly #invariants: ReadonlySet<Expr>;
  /** Merging under this condition brings two values to one form, and fixing it takes them apart again. */
  readonly #either = variable("either", "bool");
  #next: unknown;

  /** Parts among `invariants` need no variable for as long as no step changes them. */
  constructor(initial: unknown, invariants: readonly Expr[] = partsOf(initial)) {
    this.#initial = initial;
    this.#invariants = new Set(invariants);
    this.current = initial === ABSENT ? initial : this.#generalize(initial);
  }

  /** Takes the value that a step leaves. Returns whether `current` already had the form for it. */
  accept(next: unknown): boolean {
    this.#next = this.#join(next);
    if (this.#formOf(this.#next) === this.#formOf(this.current)) return true;
    this.current = this.#generalize(this.#next);
    return false;
  }

  /** What each variable starts as. Those of an alternative that the first value lacks start as 0. */
  initialParts(): Expr[] {
    const zeros = new Map(this.variables.map((each) => [each, constant(each.type, 0)]));
    return this.#variableParts(this.#join(this.#initial)).map(substituter(zeros));
  }

  nextParts(): Expr[] {
    return this.#variableParts(this.#next);
  }

  /** The value when each variable is given by `valueFor`. */
  resolve(valueFor: (state: Variable) => Expr): unknown {
    const parts = partsOf(this.current);
    let index = 0;
    return mapParts(this.#join(this.#initial), () => {
      const part = parts[index++];
      return this.#isCarried(part) ? valueFor(part as Variable) : part;
    });
  }

  #join(other: unknown): unknown {
    if (this.current === ABSENT || other === ABSENT) return other === ABSENT ? this.current : other;
    return choose(new Traced(this.#either, UNIFORM), this.current, other);
  }

  #variableParts(joined: unknown): Expr[] {
    const parts = partsOf(this.current);
    const fix = substituter(new Map([[this.#either, constant("bool", 0)]]));
    return partsOf(joined).flatMap((part, index) => (this.#isCarried(parts[index]) ? [fix(part)] : []));
  }

  #isCarried(part: Expr): boolean {
    return part.op !== "const" && !this.#invariants.has(part);
  }

  #generalize(value: unknown): unknown {
    this.variables = [];
    return mapParts(value, (part) => {
      if (!this.#isCarried(part)) return part;
      const state = variable("state", part.type);
      this.variables.push(state);
      return state;
    });
  }

  #formOf(value: unknown): string {
    if (value instanceof Traced) {
      const { uniform, wide, whole } = value.traits;
      const parts = partsOf(value).map((part) => `${part.type}${this.#isCarried(part) ? "*" : ""}`);
      return [...parts, uniform, !wide, !whole].join();
    }
    if (value instanceof Choice) {
      return `(${value.alternatives.map((each) => `${this.#formOf(each.guard)}?${this.#formOf(each.value)}`)})`;
    }
    return isStructure(value) ? `[${Object.values(value).map((each) => this.#formOf(each))}]` : typeof value;
  }
}
