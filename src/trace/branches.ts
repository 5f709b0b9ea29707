import { unique } from "../base/collections.ts";
import { CalotypeError } from "../base/errors.ts";
import { both, choose, either, isCompound, negation } from "./merge.ts";
import { ABSENT, currentState, type Place, restoreState, type State, settle, valueIn } from "./places.ts";
import { refuse, session, tick } from "./session.ts";
import type { Choice, Truth } from "./values.ts";

/**
 * A per-pixel branch runs both arms from one state and merges what they wrote. An arm that jumps leaves an `Exit`,
 * and tracing goes on with the other arm. The exit is merged in where its jump lands.
 */

/** A `break`, `continue` or `return`. The transform numbers the targets within each function. */
export class Jump {
  readonly target: number;
  readonly value: unknown;

  constructor(target: number, value?: unknown) {
    this.target = target;
    this.value = value;
  }
}

export const RETURN = 0;

/** How a statement ends. */
export type Completion = Jump | undefined;

export interface Exit {
  /** Which pixels jump, of those that no earlier exit took. */
  readonly test: Truth;
  readonly jump: Jump;
  readonly state: State;
  readonly forkedAt: number;
}

export function refuseThrow(cause: unknown): never {
  if (cause instanceof CalotypeError) throw cause;
  return refuse(
    "throw-under-condition",
    `Code that only some pixels reach throws${cause instanceof Error ? ` ${cause.name}: ${cause.message}` : ""}.`,
    "Every per-pixel path is traced, so none may throw. Give those pixels a value instead.",
    cause,
  );
}

interface Arm<Result> {
  readonly result: Result;
  readonly state: State;
  readonly exits: readonly Exit[];
}

/** Runs code that only some pixels reach, then puts everything back as it was. */
export function runArm<Result>(forkedAt: number, run: () => Result): Arm<Result> {
  const outer = { forkedAt: session.forkedAt, floor: session.floor, exits: session.exits };
  const entry = currentState();
  Object.assign(session, { forkedAt, floor: forkedAt, exits: [] });
  try {
    return { result: run(), state: session.changes, exits: session.exits };
  } catch (error) {
    return refuseThrow(error);
  } finally {
    restoreState(entry);
    Object.assign(session, outer);
  }
}

/** The value of the first case whose test holds, or else `otherwise`. */
export function firstOf<Case extends { readonly test: Truth }>(
  cases: readonly Case[],
  valueFor: (each: Case) => unknown,
  otherwise: unknown,
): unknown {
  return cases.reduceRight((rest, each) => choose(each.test, valueFor(each), rest), otherwise);
}

/** Continues in the state of the first case whose test holds, or else in `otherwise`. */
export function joinStates(cases: readonly Pick<Exit, "test" | "state">[], otherwise: State): void {
  const states = [...cases.map(({ state }) => state), otherwise];
  const valuesOf = (place: Place): unknown[] => states.map((state) => valueIn(state, place));
  const differs = (place: Place): boolean => valuesOf(place).some((value, _, [first]) => !Object.is(value, first));
  const places = unique(states.flatMap((state) => [...state.keys()])).filter(differs);
  if (places.some((place) => valuesOf(place).includes(ABSENT))) refuseGrowth();
  const join = (place: Place): void => {
    place.put(firstOf(cases, ({ state }) => valueIn(state, place), valueIn(otherwise, place)));
  };
  restoreState(otherwise);
  // Every write below counts as conditional, until `settle` finds out which still are.
  session.floor = tick();
  // Merging objects reads their fields, so those come first.
  const compound = new Set(places.filter((place) => valuesOf(place).some(isCompound)));
  for (const place of places) if (!compound.has(place)) join(place);
  for (const place of compound) join(place);
  settle();
}

export function refuseGrowth(): never {
  return refuse(
    "mutation-under-condition",
    "An array or object is resized or rearranged in code that only some pixels reach.",
    "Create every element and field beforehand, and assign to them under the condition.",
  );
}

/** `test ? yes() : no()` */
export function branchValue(test: Truth, yes: () => unknown, no: () => unknown): unknown {
  if (typeof test === "boolean") return test ? yes() : no();
  const [first, second] = runArms(yes, no);
  joinStates([{ test, state: first.state }], second.state);
  return choose(test, first.result, second.result);
}

function runArms<Result>(yes: () => Result, no: () => Result): [Arm<Result>, Arm<Result>, number] {
  const { site } = session;
  const forkedAt = tick();
  const arms = [runArm(forkedAt, yes), runArm(forkedAt, no)] as const;
  session.site = site;
  return [...arms, forkedAt];
}

/** `if (test) yes(); else no();` */
export function branch(test: Truth, yes: () => Completion, no: () => Completion): Completion {
  if (typeof test === "boolean") return test ? yes() : no();
  const [first, second, forkedAt] = runArms(yes, no);
  const addExits = (guard: Truth, exits: readonly Exit[]): void => {
    for (const exit of exits) session.exits.push({ ...exit, test: both(guard, exit.test) });
  };
  if (!first.result && !second.result) {
    addExits(test, first.exits);
    addExits(negation(test), second.exits);
    joinStates([{ test, state: first.state }], second.state);
    return undefined;
  }
  const [leaving, staying] = first.result ? [first, second] : [second, first];
  const last = { test: true, jump: leaving.result as Jump, state: leaving.state, forkedAt };
  addExits(first.result ? test : negation(test), [...leaving.exits, last]);
  addExits(true, staying.exits);
  restoreState(staying.state);
  settle();
  return staying.result;
}

/** Runs a statement that jumps to `target` leave. Such a jump is the result if every pixel that gets here took one. */
export function land(target: number, run: () => Completion): Completion {
  const mark = session.exits.length;
  let completion: Completion;
  try {
    completion = run();
  } catch (error) {
    if (session.exits.length > mark) refuseThrow(error);
    throw error;
  }
  if (session.exits.length === mark) return completion;

  const landing: Exit[] = [];
  let landed: Truth = false;
  for (const exit of session.exits.splice(mark)) {
    if (exit.jump.target === target) {
      landing.push(exit);
      landed = either(landed, exit.test);
    } else session.exits.push({ ...exit, test: both(negation(landed), exit.test) });
  }
  if (landing.length === 0) return completion;

  let last = { jump: completion ?? new Jump(target), state: currentState() };
  if (last.jump.target !== target) {
    const forkedAt = Math.max(...landing.map((exit) => exit.forkedAt));
    session.exits.push({ ...last, test: negation(landed), forkedAt });
    last = landing.pop() as Exit;
  }
  joinStates(landing, last.state);
  return new Jump(
    target,
    firstOf(landing, ({ jump }) => jump.value, last.jump.value),
  );
}

/** Runs a loop, `switch` or labelled statement, and gives any jump that goes further out. */
export function breakable(target: number, run: () => Completion): Completion {
  const completion = land(target, run);
  return completion?.target === target ? undefined : completion;
}

/** Runs `apply` for whichever alternative holds. */
export function split({ alternatives }: Choice, apply: (value: unknown) => unknown): unknown {
  const from = (index: number): unknown => {
    const { guard, value } = alternatives[index];
    if (index === alternatives.length - 1) return apply(value);
    return branchValue(
      guard,
      () => apply(value),
      () => from(index + 1),
    );
  };
  return from(0);
}
