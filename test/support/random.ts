/** An option, and how likely it is beside the others. A weight of 0 rules it out. */
export type Weighted<Item> = readonly [weight: number, create: () => Item];

/** Repeatable pseudo-random choices: a counter, scrambled. */
export class Random {
  private counter: number;

  constructor(seed: number) {
    this.counter = scramble(seed);
  }

  /** From 0 up to, but not including, 1. */
  fraction(): number {
    this.counter = (this.counter + 0x9e3779b9) | 0;
    return scramble(this.counter) / 2 ** 32;
  }

  /** Both ends are included. */
  integer(min: number, max: number): number {
    return min + Math.floor(this.fraction() * (max - min + 1));
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  oneOf<const Item>(items: readonly Item[]): Item {
    return items[this.integer(0, items.length - 1)];
  }

  weighted<Item>(...options: readonly Weighted<Item>[]): Item {
    let left = this.fraction() * options.reduce((total, [weight]) => total + weight, 0);
    for (const [weight, create] of options) {
      left -= weight;
      if (left < 0) return create();
    }
    throw new Error("Every option is ruled out.");
  }
}

function scramble(value: number): number {
  let bits = value;
  for (const factor of [0x85ebca6b, 0xc2b2ae35]) bits = Math.imul(bits ^ (bits >>> 15), factor);
  return (bits ^ (bits >>> 16)) >>> 0;
}
