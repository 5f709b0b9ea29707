import type { Site } from "../base/errors.ts";
import { split } from "./branches.ts";
import { invoke, noteMutation } from "./calls.ts";
import { markTransformed } from "./functions.ts";
import { readAt, writeAt } from "./indexing.ts";
import { birthOf, isObject, refuseChosenWrite } from "./objects.ts";
import { specimenOf } from "./operators.ts";
import { ABSENT, type PrivateKey, propertyOf } from "./places.ts";
import { required } from "./presence.ts";
import { session, using } from "./session.ts";
import { Choice, isPerPixel } from "./values.ts";

// Reading and writing properties.

type Fields = Record<PropertyKey, unknown>;

/** Marks a key as private, since any other object serves as a key by its string. */
export class Private {
  readonly access: PrivateKey;

  constructor(name: string, get: PrivateKey["get"], set: PrivateKey["set"]) {
    this.access = { name, get, set };
  }
}

function keyOf(key: unknown): PropertyKey | PrivateKey {
  if (key instanceof Private) return key.access;
  return typeof key === "symbol" || typeof key === "number" ? key : String(key);
}

export function get(site: Site, object: unknown, key: unknown): unknown {
  // A getter's caller is this code, whoever called the function around it.
  if (session.foreignCaller) return using({ foreignCaller: false }, () => get(site, object, key));
  if (session.active) {
    session.site = site;
    if (object instanceof Choice) {
      const value = required(object);
      return value instanceof Choice ? split(value, (each) => get(site, each, key)) : get(site, value, key);
    }
    if (isPerPixel(key)) return readAt(object, key);
    const { stage } = session;
    if (stage && isObject(object) && !isPerPixel(object) && birthOf(object) < stage.enteredAt) {
      propertyOf(object, keyOf(key)).noteStageRead();
    }
  }
  return key instanceof Private ? key.access.get(object) : (specimenOf(object) as Fields)[key as PropertyKey];
}

function setterOf(object: object, key: PropertyKey): unknown {
  for (let holder = object; holder !== null; holder = Object.getPrototypeOf(holder)) {
    const found = Object.getOwnPropertyDescriptor(holder, key);
    if (found) return found.set;
  }
  return undefined;
}

function setInSession(object: object, given: unknown, value: unknown): void {
  const key = keyOf(given);
  const setter = typeof key === "object" ? undefined : setterOf(object, key);
  if (setter) invoke(setter, object, [value]);
  else if (Array.isArray(object) && key === "length") {
    noteMutation(object);
    object.length = value as number;
  } else {
    if (Array.isArray(object) && typeof key === "number" && Number.isInteger(key) && key >= object.length) {
      propertyOf(object, "length").assign(key + 1);
    }
    propertyOf(object, key).assign(value);
  }
}

/** A property as the target of an assignment, with a box's interface. */
export class Member {
  readonly #site: Site;
  readonly #object: unknown;
  readonly #key: unknown;

  constructor(site: Site, object: unknown, key: unknown) {
    this.#site = site;
    this.#object = object;
    this.#key = key;
  }

  get value(): unknown {
    return get(this.#site, this.#object, this.#key);
  }

  set value(value: unknown) {
    const [object, key] = [specimenOf(this.#object), this.#key];
    session.site = this.#site;
    if (object instanceof Choice) refuseChosenWrite();
    if (isPerPixel(key)) writeAt(object, key, value);
    else if (session.active && isObject(object)) setInSession(object, key, value);
    else if (key instanceof Private) key.access.set(object, value);
    else (object as Fields)[key as PropertyKey] = value;
  }
}

export function remove(site: Site, object: unknown, key: unknown): boolean {
  session.site = site;
  if (object instanceof Choice) refuseChosenWrite();
  if (!session.active || !isObject(object)) return delete (object as Fields)[key as PropertyKey];
  propertyOf(object, keyOf(key)).assign(ABSENT);
  return true;
}

/** A function together with the `this` that it is to be called with. */
export class Method {
  readonly receiver: unknown;
  readonly callee: unknown;

  constructor(receiver: unknown, callee: unknown) {
    this.receiver = receiver;
    this.callee = callee;
  }
}

export function method(site: Site, given: unknown, key: unknown): Method {
  session.site = site;
  const object = given instanceof Choice ? required(given) : given;
  if (!(object instanceof Choice)) return new Method(object, get(site, object, key));
  const callEach = (...args: unknown[]): unknown => split(object, (each) => invoke(get(site, each, key), each, args));
  return new Method(undefined, markTransformed(callEach));
}
