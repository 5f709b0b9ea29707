import { LOWEST_ADDRESS, MAX_PAGES, OVERREAD_BYTES } from "../../base/wasm-abi.ts";
import { refuse } from "../refusals.ts";

const PAGE_BYTES = 65536;

/** The heap counts in lines of this many bytes, which keeps every block aligned and every number in 32 bits. */
export const LINE_BYTES = 64;
const LINES_PER_PAGE = PAGE_BYTES / LINE_BYTES;
const WORDS_PER_LINE = LINE_BYTES / 4;
const GUARD_LINES = Math.ceil(OVERREAD_BYTES / LINE_BYTES);

// A block's first line holds its length, and, while it is free, the next free block by address (0 for none).
const LENGTH = 0;
const NEXT = 1;
// Line 0 heads that list, and holds the heap's own state.
const LOCK = 2;
const TOP = 3;
const PAGES = 4;

export function createMemory(): WebAssembly.Memory {
  const initial = Math.ceil(LOWEST_ADDRESS / PAGE_BYTES);
  const memory = new WebAssembly.Memory({ initial, maximum: MAX_PAGES, shared: true });
  const words = new Int32Array(memory.buffer);
  words[TOP] = LOWEST_ADDRESS / LINE_BYTES;
  words[PAGES] = initial;
  return memory;
}

/**
 * One thread's handle on the allocator, whose state lies in the shared memory itself: a worker can allocate while
 * the main thread is blocked. It takes the lowest block that fits, so repeated calls get pages that are already
 * mapped and likely cached.
 */
export class Heap {
  readonly memory: WebAssembly.Memory;
  /** Views of all the memory, which are replaced as it grows. */
  bytes: Uint8Array;
  slots: Float64Array;
  #words: Int32Array;

  constructor(memory: WebAssembly.Memory) {
    this.memory = memory;
    this.bytes = new Uint8Array(memory.buffer);
    this.slots = new Float64Array(memory.buffer);
    this.#words = new Int32Array(memory.buffer);
  }

  allocate(bytes: number): number {
    const length = 1 + Math.ceil(bytes / LINE_BYTES);
    this.#lock();
    try {
      const block = this.#takeFree(length) || this.#takeFresh(length);
      if (block === 0) {
        refuse(
          "out-of-memory",
          `This call needs another ${Math.ceil(bytes / 2 ** 20)} MiB, and WebAssembly's memory has no room for it.`,
          "Inputs, results and intermediate stages must fit in 4 GiB together: work on the data in parts.",
        );
      }
      this.#words[block * WORDS_PER_LINE + LENGTH] = length;
      return (block + 1) * LINE_BYTES;
    } finally {
      Atomics.store(this.#words, LOCK, 0);
    }
  }

  free(address: number): void {
    this.#lock();
    try {
      this.#release(address / LINE_BYTES - 1);
    } finally {
      Atomics.store(this.#words, LOCK, 0);
    }
  }

  /** Catches up with growth by other threads. Until then, this one's views and bounds checks may end too early. */
  refresh(): void {
    if (Atomics.load(this.#words, PAGES) * PAGE_BYTES > this.bytes.length) this.#grow(0);
  }

  #lock(): void {
    while (Atomics.compareExchange(this.#words, LOCK, 0, 1) !== 0);
    this.refresh();
  }

  #grow(pages: number): void {
    this.memory.grow(pages);
    const { buffer } = this.memory;
    this.bytes = new Uint8Array(buffer);
    this.slots = new Float64Array(buffer);
    this.#words = new Int32Array(buffer);
  }

  #takeFree(length: number): number {
    const words = this.#words;
    for (let before = 0, block = words[NEXT]; block !== 0; ) {
      const next = words[block * WORDS_PER_LINE + NEXT];
      const spare = words[block * WORDS_PER_LINE + LENGTH] - length;
      if (spare >= 0) {
        if (spare > 0) this.#markFree(block + length, spare, next);
        words[before * WORDS_PER_LINE + NEXT] = spare > 0 ? block + length : next;
        return block;
      }
      before = block;
      block = next;
    }
    return 0;
  }

  #takeFresh(length: number): number {
    const block = this.#words[TOP];
    const pages = Math.ceil((block + length + GUARD_LINES) / LINES_PER_PAGE);
    if (!(pages <= MAX_PAGES)) return 0;
    if (pages > this.#words[PAGES]) {
      try {
        this.#grow(pages - this.#words[PAGES]);
      } catch {
        return 0;
      }
      Atomics.store(this.#words, PAGES, pages);
    }
    this.#words[TOP] = block + length;
    return block;
  }

  /** Merges the block with its free neighbours, and with the unused top. */
  #release(block: number): void {
    const words = this.#words;
    const endOf = (line: number): number => line + words[line * WORDS_PER_LINE + LENGTH];
    let [start, end, before, next] = [block, endOf(block), 0, words[NEXT]];
    for (; next !== 0 && next <= end; next = words[next * WORDS_PER_LINE + NEXT]) {
      if (next === end) end = endOf(next);
      else if (endOf(next) === start) start = next;
      else before = next;
    }
    if (end === words[TOP]) {
      words[TOP] = start;
      words[before * WORDS_PER_LINE + NEXT] = 0;
    } else {
      this.#markFree(start, end - start, next);
      words[before * WORDS_PER_LINE + NEXT] = start;
    }
  }

  #markFree(block: number, length: number, next: number): void {
    this.#words[block * WORDS_PER_LINE + LENGTH] = length;
    this.#words[block * WORDS_PER_LINE + NEXT] = next;
  }
}
