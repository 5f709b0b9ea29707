import { getOrInsert } from "../base/collections.ts";
import { now, refuse, session } from "./session.ts";
import { isPerPixel } from "./values.ts";

// What the tracer knows about the user's objects: who made them, when, and who else can see them.

const births = new WeakMap<object, number>();
const shared = new WeakSet<object>();
const chosen = new WeakSet<object>();
const copies = new WeakMap<object, object[]>();
const sources = new WeakMap<object, unknown>();

export function isObject(value: unknown): value is object {
  return (typeof value === "object" && value !== null) || typeof value === "function";
}

/** Notes that transformed code has just made `value`. */
export function made<Value>(value: Value): Value {
  if (session.active && isObject(value) && !births.has(value)) births.set(value, now());
  return value;
}

export function birthOf(object: object): number {
  return births.get(object) ?? 0;
}

/** Notes that untransformed code has received `object`. */
export function share(object: object): void {
  shared.add(object);
}

export function mayHoldPerPixelValues(object: object): boolean {
  return birthOf(object) >= session.startedAt && !shared.has(object) && !ArrayBuffer.isView(object);
}

/** Notes that `view`, such as an iterator, gives access to what `source` holds. */
export function viewing<View extends object>(view: View, source: unknown): View {
  sources.set(view, source);
  return view;
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

/** An object's own values, found without running its getters. */
export function contentsOf(object: object): unknown[] {
  return Object.values(Object.getOwnPropertyDescriptors(object)).map(({ value }) => value);
}

/** The objects under `roots` that transformed code could have filled, and the per-pixel values in them. */
export function reachableFrom(roots: readonly unknown[]): Set<object> {
  const found = new Set<object>();
  const visit = (value: unknown): void => {
    if (!isObject(value)) return;
    if (sources.has(value)) visit(sources.get(value));
    else if (isPerPixel(value) || Array.isArray(value) || isPlainObject(value) || births.has(value)) found.add(value);
  };
  roots.forEach(visit);
  for (const object of found) {
    if (Array.isArray(object) && !chosen.has(object)) object.forEach(visit);
    else if (!isPerPixel(object) && !ArrayBuffer.isView(object)) contentsOf(object).forEach(visit);
  }
  return found;
}

export function holdsPerPixelValue(value: unknown): boolean {
  return isObject(value) && [...reachableFrom([value])].some(isPerPixel);
}

/** Notes that `copy` stands for whichever of `originals` a per-pixel condition picks. */
export function standsFor<Copy extends object>(copy: Copy, originals: readonly object[]): Copy {
  chosen.add(made(copy));
  for (const original of originals) getOrInsert(copies, original, () => []).push(copy);
  return copy;
}

export function isChosen(object: object): boolean {
  return chosen.has(object);
}

export function refuseChosenWrite(): never {
  return refuse(
    "write-to-chosen-array",
    "An array or object that a per-pixel condition chose is written to.",
    "Copy it first, as in `[...chosen]`, and write to the copy.",
  );
}

/** Called before `object` changes. The copies that stand for it would go stale, so they refuse to be read. */
export function aboutToChange(object: object): void {
  if (chosen.has(object)) refuseChosenWrite();
  const stale = new Set([object]);
  for (const each of stale) {
    for (const copy of copies.get(each) ?? []) stale.add(copy);
    copies.delete(each);
    if (each === object || Object.isFrozen(each)) continue;
    for (const key of Object.keys(each)) Object.defineProperty(each, key, { get: refuseChosenWrite });
  }
}

/** Refuses a write to something that exists outside the stage or reduction being traced. */
export function requireLocal(born: number): void {
  if (born >= session.enteredAt) return;
  refuse(
    "outer-assignment",
    "A stage or reduction changes a variable or object that was made outside it.",
    "A stage runs once for each pixel, in no fixed order. Return the value, or use `sum`, `scan` or `scatter`.",
  );
}

export function refuseForeignStore(): never {
  return refuse(
    "per-pixel-value-stored",
    "A per-pixel value is stored where untransformed code, or code outside this pipeline, could read it.",
    "Keep it in a local variable, or in a plain array or object that the pipeline's own code made.",
  );
}

export function refuseReassignment(): never {
  return refuse(
    "reassigned-after-read",
    "A variable or field that a stage reads is assigned again after the stage was defined.",
    "Copy the value into a `const` before defining the stage, and read that.",
  );
}
