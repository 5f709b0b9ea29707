import type { Site } from "../base/errors.ts";
import { holdsPerPixelValue, made } from "./objects.ts";
import { refuse, session } from "./session.ts";

export type Callable = (...args: never[]) => unknown;

/** The functions that may be given per-pixel values, with how many arguments each can see. */
const arities = new WeakMap<object, number>();

export function markTransformed<Marked extends object>(callee: Marked, arity = Infinity): Marked {
  arities.set(callee, arity);
  return callee;
}

export function isTransformed(callee: unknown): boolean {
  return arities.has(callee as object);
}

export function arityOf(callee: unknown): number {
  return arities.get(callee as object) ?? Infinity;
}

/** Checks a function's result on its way out. */
export function give<Value>(site: Site | undefined, value: Value): Value {
  if (!session.foreignCaller || !holdsPerPixelValue(value)) return value;
  session.site = site ?? session.site;
  return refuse(
    "per-pixel-value-returned",
    "A per-pixel value is returned to untransformed code, which would treat it as an object.",
    'Put "use calotype" at the top of the caller\'s file. In place of `filter`, `find` or `sort`, use a loop or `reduce`.',
  );
}

/** Marks a function of the language, which takes per-pixel values and gives them only to transformed code. */
export function intrinsic<Signature extends Callable>(implementation: Signature, arity?: number): Signature {
  return markTransformed(
    made((...args: never[]) => give(undefined, implementation(...args))),
    arity,
  ) as Signature;
}

/** Marks the methods and accessors of `holder` that the transform rewrote: those listed, or else all. */
export function markMethods<Holder extends object>(holder: Holder, keys?: readonly PropertyKey[]): Holder {
  for (const key of keys ?? Reflect.ownKeys(holder)) {
    const { value, get, set } = Object.getOwnPropertyDescriptor(holder, key) ?? {};
    for (const method of [value, get, set]) {
      if (typeof method === "function" && key !== "constructor") markTransformed(method);
    }
  }
  return holder;
}

/** A constructor passes its arguments on to its parent's, so it counts only if that one does. */
export function markClass(declared: { readonly prototype: object }): void {
  const parent = Object.getPrototypeOf(declared);
  if (parent === Function.prototype || isTransformed(parent)) markTransformed(declared);
  markMethods(declared);
  markMethods(declared.prototype);
}
