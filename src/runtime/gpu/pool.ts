import { nextPowerOfTwo, roundUp } from "../../base/arithmetic.ts";
import { getOrInsert } from "../../base/collections.ts";

/** Keeps a device's objects for reuse. Those of one key are interchangeable. */
export class Pool<Item> {
  readonly #destroy: (item: Item) => void;
  readonly #idle = new Map<string | number, { readonly item: Item; readonly since: number }[]>();
  readonly #keys = new WeakMap<object, string | number>();
  #age = 0;

  constructor(destroy: (item: Item) => void) {
    this.#destroy = destroy;
  }

  take(key: string | number, create: () => Item): Item {
    const item = this.#idle.get(key)?.pop()?.item ?? create();
    this.#keys.set(item as object, key);
    return item;
  }

  give(item: Item): void {
    const key = this.#keys.get(item as object) as string | number;
    getOrInsert(this.#idle, key, () => []).push({ item, since: this.#age });
  }

  /** Destroys what has been idle for the last `rounds` calls of this, so that changing sizes do not pile up. */
  trim(rounds = 0): void {
    this.#age++;
    for (const [key, items] of this.#idle) {
      while (items.length > 0 && this.#age - items[0].since > rounds) this.#destroy(items.splice(0, 1)[0].item);
      if (items.length === 0) this.#idle.delete(key);
    }
  }
}

/** How many calls an idle object is kept for. A chain of pipelines up to this long allocates nothing when it repeats. */
export const KEPT_ROUNDS = 16;

/** Rounds up by at most an eighth, so that near sizes share buffers. */
export function sizeClassOf(bytes: number): number {
  return roundUp(Math.max(bytes, 1), Math.max(256, nextPowerOfTwo(bytes) / 16));
}
