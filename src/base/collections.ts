interface Cache<Key, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

export function getOrInsert<Key, Value>(cache: Cache<Key, Value>, key: Key, create: () => Value): Value {
  let value = cache.get(key);
  if (value === undefined) {
    value = create();
    cache.set(key, value);
  }
  return value;
}

/** `[create(0), …, create(count - 1)]` */
export function times<Item>(count: number, create: (index: number) => Item): Item[] {
  const items: Item[] = [];
  for (let index = 0; index < count; index++) items.push(create(index));
  return items;
}

export function unique<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

/** A table that does not keep its values alive. */
export class WeakValueMap<Key, Value extends object> implements Cache<Key, Value> {
  readonly #references = new Map<Key, WeakRef<Value>>();
  #sweepAt = 1024;

  get(key: Key): Value | undefined {
    return this.#references.get(key)?.deref();
  }

  set(key: Key, value: Value): void {
    this.#references.set(key, new WeakRef(value));
    if (this.#references.size < this.#sweepAt) return;
    for (const [old, reference] of this.#references) if (!reference.deref()) this.#references.delete(old);
    this.#sweepAt = 2 * this.#references.size + 1024;
  }
}
