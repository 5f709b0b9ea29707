import type { Site } from "../base/errors.ts";
import { branch, branchValue, breakable, type Completion, Jump, land, RETURN, refuseThrow, split } from "./branches.ts";
import { construct, invoke } from "./calls.ts";
import { truthOf } from "./coercion.ts";
import { equals } from "./comparison.ts";
import { type Callable, give, markTransformed } from "./functions.ts";
import { Member, Method, Private } from "./members.ts";
import { isTruth } from "./merge.ts";
import { holdsPerPixelValue, made, refuseForeignStore, refuseReassignment, requireLocal } from "./objects.ts";
import { add, type Binary, plus } from "./operators.ts";
import { Box, type PrivateKey } from "./places.ts";
import { present } from "./presence.ts";
import { isConditional, refuse, session } from "./session.ts";
import { Choice, isMissing, isPerPixel, refuseChoice, refuseString, Traced } from "./values.ts";

// `calotype/hooks`: everything that transformed code calls, and nothing for people to call.

export { breakable } from "./branches.ts";
export { give, markClass, markMethods } from "./functions.ts";
export { each, keysIn, loop, renewed } from "./loops.ts";
export { get, method, remove } from "./members.ts";
export { made } from "./objects.ts";
export * from "./operators.ts";

type Thunk = () => unknown;
type Target = { value: unknown };

/** A site with the name that the value made there is bound to. */
export interface NamedSite extends Site {
  readonly name?: string;
}

export function sites(file: string, places: readonly [line: number, column: number, name?: string][]): NamedSite[] {
  return places.map(([line, column, name]) => ({ file, line, column, ...(name && { name }) }));
}

// Functions

/** `name` is the one that the function would have taken from its variable, had it not been wrapped. */
export function transformed(callee: Callable, arity?: number, name?: string): Callable {
  if (name !== undefined) Object.defineProperty(callee, "name", { value: name });
  return markTransformed(made(callee), arity);
}

export function call(site: NamedSite, target: unknown, args: readonly unknown[]): unknown {
  const { path } = session;
  session.site = site;
  if (site.name) path.push(site.name);
  try {
    return target instanceof Method ? invoke(target.callee, target.receiver, args) : invoke(target, undefined, args);
  } finally {
    if (site.name) path.pop();
  }
}

export function create(site: Site, callee: new () => unknown, args: readonly unknown[]): unknown {
  session.site = site;
  const created = construct(callee, args);
  // The stack should start at the user's `new`.
  if (created instanceof Error) Error.captureStackTrace?.(created, create);
  return created;
}

export const bound = (receiver: unknown, callee: unknown): Method => new Method(receiver, callee);

export function tag(site: Site, target: unknown): Callable {
  return (...args: unknown[]) => call(site, target, args);
}

/** Runs a function's body whose `return` statements give jumps. */
export function body(site: Site, run: () => Completion): unknown {
  return give(site, land(RETURN, run)?.value);
}

// Expressions

export function conditional(site: Site, test: unknown, yes: Thunk, no: Thunk): unknown {
  session.site = site;
  return branchValue(truthOf(test), yes, no);
}

export function and(site: Site, left: unknown, right: Thunk): unknown {
  return conditional(site, left, right, () => (isTruth(left) ? false : left));
}

export function or(site: Site, left: unknown, right: Thunk): unknown {
  return conditional(site, left, () => (isTruth(left) ? true : present(left)), right);
}

export function coalesce(site: Site, left: unknown, right: Thunk): unknown {
  return conditional(site, equals(left, null, false), right, () => present(left));
}

/** One `?.` and the rest of its chain. */
export function optional(value: unknown, rest: (value: unknown) => unknown): unknown {
  if (value instanceof Choice) return split(value, (each) => optional(each, rest));
  const tested = value instanceof Method ? value.callee : value;
  return isMissing(tested) ? undefined : rest(value);
}

/** The operand of `&&`, `||` or `?:` in a test, where only its truth matters. */
export const truth = truthOf;

/** A value that is about to become a string. */
export function text(site: Site, value: unknown): unknown {
  session.site = site;
  return isPerPixel(value) ? refuseString() : value;
}

/** A value that JavaScript itself is about to branch on. */
export function decided(site: Site, value: unknown): unknown {
  if (!isPerPixel(value)) return value;
  session.site = site;
  return refuse(
    "per-pixel-suspension",
    "A per-pixel value decides whether an async function or a generator waits, yields or returns.",
    "Move the per-pixel branch into an ordinary function.",
  );
}

export function decidedTarget(site: Site, target: Target): Target {
  if (session.active) decided(site, target.value);
  return target;
}

/** A variable with a default, which JavaScript applies only to a plain `undefined`. */
export function defaulted(site: Site, value: unknown): void {
  if (!(value instanceof Choice) || value.alternatives.every((each) => each.value !== undefined)) return;
  session.site = site;
  refuseChoice();
}

// Assignments

export const box = (value: unknown): Box => new Box(value);
export const member = (site: Site, object: unknown, key: unknown): Target => new Member(site, object, key);
export const hidden = (name: string, get: PrivateKey["get"], set: PrivateKey["set"]): Private =>
  new Private(name, get, set);

/** A variable that has no box, because it is exported or was declared by untransformed code. */
export function outer(site: Site, read: Thunk, write: (value: unknown) => void): Target {
  return {
    get value(): unknown {
      return read();
    },
    set value(value: unknown) {
      if (session.active) {
        session.site = site;
        requireLocal(0);
        if (isConditional() || holdsPerPixelValue(value)) refuseForeignStore();
        if (session.tracedAnyStage) refuseReassignment();
        session.effects.push(0);
      }
      write(value);
    },
  };
}

/** Reads a compound assignment's target, which JavaScript does before it evaluates the right side. */
export const opened = (target: Target): [Target, unknown] => [target, target.value];

export function compound(site: Site, operator: Binary, [target, old]: [Target, unknown], right: unknown): unknown {
  const value = operator(site, old, right);
  session.site = site;
  target.value = value;
  return value;
}

export function logical(site: Site, operator: typeof and, target: Target, right: Thunk): unknown {
  return operator(site, target.value, () =>
    compound(site, (_site, _old, value) => value, [target, undefined], right()),
  );
}

export function step(site: Site, target: Target, by: 1 | -1, prefix: boolean): unknown {
  const read = target.value;
  const old = typeof read === "bigint" ? read : plus(site, read);
  const value = compound(site, add, [target, old], typeof old === "bigint" ? BigInt(by) : by);
  return prefix ? value : old;
}

// Statements

export function jump(site: Site, target: number, value?: unknown): Jump {
  session.site = site;
  return new Jump(target, value);
}

export function when(site: Site, test: unknown, yes: () => Completion, no: () => Completion): Completion {
  session.site = site;
  return branch(truthOf(test), yes, no);
}

/** `tests` has a hole for `default`, and `runFrom` runs the statements from one case on. */
export function cases(
  site: Site,
  target: number,
  value: unknown,
  tests: readonly (Thunk | undefined)[],
  runFrom: (index: number) => Completion,
): Completion {
  const from = (start: number): Completion => {
    for (let index = start; index < tests.length; index++) {
      const test = tests[index];
      const matches = test !== undefined && equals(value, test(), true);
      if (matches instanceof Traced)
        return when(
          site,
          matches,
          () => runFrom(index),
          () => from(index + 1),
        );
      if (matches) return runFrom(index);
    }
    return runFrom(tests.indexOf(undefined));
  };
  return breakable(target, () => from(0));
}

export function thrown(site: Site, value: unknown): unknown {
  session.site = site;
  if (isConditional()) refuseThrow(value);
  return holdsPerPixelValue(value) ? refuseForeignStore() : value;
}

export const pendingExits = (): number => session.exits.length;

/** Called as a `finally` block starts, which the pixels that have already jumped would miss. */
export function requireNoExitsSince(site: Site, mark: number): void {
  if (session.exits.length <= mark) return;
  session.site = site;
  refuse(
    "jump-through-try",
    "A per-pixel `return`, `break` or `continue` leaves a `try` block that has a `finally`.",
    "Assign the result to a variable, and jump after the `try` statement.",
  );
}
