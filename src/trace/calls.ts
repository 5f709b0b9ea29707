import { refuseGrowth, split } from "./branches.ts";
import { builtInFor, TypedArray } from "./built-ins.ts";
import { type Callable, isTransformed } from "./functions.ts";
import { applyNumericBuiltIn, isNumericBuiltIn } from "./math.ts";
import { aboutToChange, birthOf, contentsOf, made, reachableFrom, requireLocal, share } from "./objects.ts";
import { refuse, session, using } from "./session.ts";
import { Choice, describe, isPerPixel, refuseChoice } from "./values.ts";

/** Calls any function on behalf of transformed code. */
export function invoke(callee: unknown, receiver: unknown, args: readonly unknown[]): unknown {
  if (typeof callee !== "function") {
    if (!(callee instanceof Choice)) throw new TypeError(`${describe(callee)} is not a function`);
    if (callee.alternatives.some(({ value }) => typeof value !== "function")) refuseChoice();
    return split(callee, (each) => invoke(each, receiver, args));
  }
  if (!session.active) return Reflect.apply(callee, receiver, args);
  if (isNumericBuiltIn(callee)) return applyNumericBuiltIn(callee, args);

  const { foreignCaller, site } = session;
  const outerCall = running.get(callee);
  session.foreignCaller = false;
  try {
    if (isTransformed(callee)) {
      enter(callee, outerCall);
      return Reflect.apply(callee, receiver, args);
    }
    const builtIn = builtInFor(callee);
    if (builtIn) return builtIn(callee as Callable, receiver, args);
    return callForeign(callee, [receiver, ...args], () => Reflect.apply(callee, receiver, args));
  } finally {
    if (outerCall) running.set(callee, outerCall);
    else running.delete(callee);
    session.foreignCaller = foreignCaller;
    session.site = site;
  }
}

interface RunningCall {
  readonly floor: number;
  /** How many per-pixel conditions lie between the running calls of this function. */
  readonly depth: number;
}

const running = new Map<unknown, RunningCall>();

/** A helper may meet itself through its own callback, so some depth is no sign of recursion. */
const DEEPEST_CONDITIONAL_REENTRY = 16;

function enter(callee: unknown, outer: RunningCall | undefined): void {
  const conditional = outer && outer.floor >= session.enteredAt && outer.floor < session.floor;
  const depth = conditional ? outer.depth + 1 : outer?.floor === session.floor ? outer.depth : 0;
  if (depth > DEEPEST_CONDITIONAL_REENTRY) {
    refuse(
      "recursion-under-condition",
      "A function calls itself under a per-pixel condition, so tracing it would not end.",
      "Write it as a `while` loop, or let a constant decide when the recursion stops.",
    );
  }
  running.set(callee, { floor: session.floor, depth });
}

export function requirePlain(callee: { readonly name: string }, given: readonly unknown[]): Set<object> {
  const objects = reachableFrom(given);
  if (![...objects].some(isPerPixel)) return objects;
  return refuse(
    "untransformed-function",
    `A per-pixel value is passed to ${callee.name ? `\`${callee.name}\`` : "a function"}, which is not transformed.`,
    'Put "use calotype" at the top of its file or body. In place of a built-in, use a loop, `map` or `reduce`.',
  );
}

/** Runs code that the tracer cannot see into. It may keep what it is given, and may not change it conditionally. */
function callForeign(callee: { readonly name: string }, given: readonly unknown[], run: () => unknown): unknown {
  const objects = [...requirePlain(callee, given)];
  const watched = objects.filter((object) => birthOf(object) < session.floor && !ArrayBuffer.isView(object));
  const before = watched.map(contentsOf);
  objects.forEach(share);
  session.effects.push(0);
  const result = using({ foreignCaller: true }, run);
  watched.forEach((object, index) => {
    const after = contentsOf(object);
    const same = after.length === before[index].length && after.every((each, at) => Object.is(each, before[index][at]));
    if (!same) noteMutation(object);
  });
  return result;
}

/** Allows a change that cannot be undone only where every pixel makes it. */
export function noteMutation(object: object): void {
  const born = birthOf(object);
  requireLocal(born);
  if (born < session.floor) refuseGrowth();
  aboutToChange(object);
  session.effects.push(born);
}

/** These make an object that nothing else refers to. */
const FRESH_CONSTRUCTORS: ReadonlySet<unknown> = new Set([Array, Object, Map, Set, WeakMap, WeakSet]);

export function construct(callee: new (...args: unknown[]) => unknown, args: readonly unknown[]): unknown {
  const run = (): unknown => new callee(...args);
  if (!session.active || isTransformed(callee) || typeof callee !== "function") return run();
  if (FRESH_CONSTRUCTORS.has(callee) || Object.getPrototypeOf(callee) === TypedArray) {
    requirePlain(callee, args);
    return made(run());
  }
  return callForeign(callee, args, run);
}
