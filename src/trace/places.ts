import { getOrInsert } from "../base/collections.ts";
import type { Site } from "../base/errors.ts";
import {
  aboutToChange,
  birthOf,
  holdsPerPixelValue,
  mayHoldPerPixelValues,
  refuseForeignStore,
  refuseReassignment,
  requireLocal,
} from "./objects.ts";
import { now, session } from "./session.ts";

/** What a property holds while it does not exist. */
export const ABSENT: unique symbol = Symbol("absent");

/** Something that can be assigned. Writes under a per-pixel condition are noted, to be undone and merged later. */
export abstract class Place {
  readonly born: number;
  /** What it held before its first conditional write. */
  base: unknown;
  #readByStageAt = -1;

  constructor(born: number) {
    this.born = born;
  }

  abstract load(): unknown;
  abstract store(value: unknown): void;
  protected abstract acceptsPerPixelValues(): boolean;

  /** An assignment by the user's code. */
  assign(value: unknown): void {
    requireLocal(this.born);
    if (this.#readByStageAt >= session.startedAt) refuseReassignment();
    this.put(value);
  }

  /** A write on the path being traced. */
  put(value: unknown): void {
    if (!this.acceptsPerPixelValues() && holdsPerPixelValue(value)) refuseForeignStore();
    if (this.born < session.floor) {
      if (!session.changes.has(this)) this.base = this.load();
      session.changes.set(this, value);
    }
    this.overwrite(value);
  }

  overwrite(value: unknown): void {
    if (this.born < session.checkpointAt) session.undoLog.push([this, this.load()]);
    this.store(value);
  }

  noteStageRead(): void {
    this.#readByStageAt = now();
  }
}

/** What the transform makes of a variable that is ever reassigned. */
export class Box extends Place {
  #value: unknown;
  #reassignedAt = -1;

  constructor(value: unknown) {
    super(session.active ? now() : 0);
    this.#value = value;
  }

  load(): unknown {
    return this.#value;
  }

  store(value: unknown): void {
    this.#value = value;
  }

  protected acceptsPerPixelValues(): boolean {
    return this.born >= session.startedAt;
  }

  at(site: Site): this {
    if (session.active) session.site = site;
    return this;
  }

  get value(): unknown {
    const { stage } = session;
    if (stage && this.born < stage.enteredAt) {
      if (this.#reassignedAt >= Math.max(stage.definedAt, session.startedAt)) refuseReassignment();
      this.noteStageRead();
    }
    return this.#value;
  }

  set value(value: unknown) {
    if (!session.active) this.#value = value;
    else {
      if (this.#value !== undefined) this.#reassignedAt = now();
      this.assign(value);
    }
  }
}

/** How transformed code reaches a private field, which only it can name. */
export interface PrivateKey {
  readonly name: string;
  get(object: unknown): unknown;
  set(object: unknown, value: unknown): void;
}

class Property extends Place {
  readonly #object: Record<PropertyKey, unknown>;
  readonly #key: PropertyKey | PrivateKey;

  constructor(object: object, key: PropertyKey | PrivateKey) {
    super(birthOf(object));
    this.#object = object as Record<PropertyKey, unknown>;
    this.#key = key;
  }

  load(): unknown {
    if (typeof this.#key === "object") return this.#key.get(this.#object);
    return Object.hasOwn(this.#object, this.#key) ? this.#object[this.#key] : ABSENT;
  }

  store(value: unknown): void {
    if (typeof this.#key === "object") this.#key.set(this.#object, value);
    else if (value === ABSENT) delete this.#object[this.#key];
    else this.#object[this.#key] = value;
  }

  protected acceptsPerPixelValues(): boolean {
    return mayHoldPerPixelValues(this.#object);
  }

  override put(value: unknown): void {
    aboutToChange(this.#object);
    super.put(value);
  }
}

const properties = new WeakMap<object, Map<PropertyKey, Place>>();

export function propertyOf(object: object, key: PropertyKey | PrivateKey): Place {
  const name =
    typeof key === "object" ? Symbol.for(key.name) : typeof key === "string" && `${+key}` === key ? +key : key;
  const places = getOrInsert(properties, object, () => new Map());
  return getOrInsert(places, name, () => new Property(object, key));
}

/** The conditional writes on one path. */
export type State = ReadonlyMap<Place, unknown>;

const UNCHANGED: State = new Map();

export function currentState(): State {
  return session.changes.size === 0 ? UNCHANGED : new Map(session.changes);
}

export function valueIn(state: State, place: Place): unknown {
  return state.has(place) ? state.get(place) : place.base;
}

export function restoreState(state: State): void {
  for (const place of session.changes.keys()) if (!state.has(place)) place.overwrite(place.base);
  for (const [place, value] of state) if (place.load() !== value) place.overwrite(value);
  session.changes = new Map(state);
}

/** Makes permanent the writes that no open branch or pending exit can tell apart any more. */
export function settle(): void {
  session.floor = session.exits.reduce((floor, { forkedAt }) => Math.max(floor, forkedAt), session.forkedAt);
  for (const place of session.changes.keys()) if (place.born >= session.floor) session.changes.delete(place);
}
