import { roundUp } from "../../base/arithmetic.ts";
import { type Heap, LINE_BYTES } from "./heap.ts";

/** Enough for the strips and tiles of a task. Pages that are never touched cost nothing. */
export const SCRATCH_BYTES = 2 ** 21;

/** One thread's stack of temporary buffers. What does not fit its own area comes from the heap. */
export class Scratch {
  readonly #heap: Heap;
  readonly #start: number;
  #top: number;
  readonly #live: number[] = [];

  /** `area` is the address of `SCRATCH_BYTES` that belong to this thread. */
  constructor(heap: Heap, area: number) {
    this.#heap = heap;
    this.#start = area;
    this.#top = area;
  }

  get depth(): number {
    return this.#live.length;
  }

  allocate(bytes: number): number {
    // An empty region may have a negative size.
    const rounded = bytes <= 0 ? LINE_BYTES : roundUp(bytes, LINE_BYTES);
    const fits = this.#top + rounded <= this.#start + SCRATCH_BYTES;
    const address = fits ? this.#top : this.#heap.allocate(rounded);
    if (fits) this.#top += rounded;
    this.#live.push(address);
    return address;
  }

  /** Gives back all but the first `depth` allocations. */
  unwind(depth: number): void {
    while (this.#live.length > depth) {
      const address = this.#live.pop() as number;
      if (address >= this.#start && address < this.#start + SCRATCH_BYTES) this.#top = address;
      else this.#heap.free(address);
    }
  }
}
