import type { Refusal } from "../../base/errors.ts";

/** The most threads that serve one loop. The leader has seat 0, and helpers have the seats from 1 up. */
export const MAX_THREADS = 128;

/** Spinning this long bridges the serial steps between two loops, where sleeping and waking would take 25 µs or more. */
const SPIN_MILLISECONDS = 0.25;

// The loop on offer.
const TAKEN = 0;
const OPEN = 1;
const PROGRAM = 2;
const LOOP = 3;
const CLOSURE = 4;
const THREADS = 5;
const FAILED = 6;
const FAILURE_LENGTH = 7;

// Each seat has cache lines of its own.
const SEAT_WORDS = 32;
const SIGNAL = 0;
const MAIL = 1;
const INSIDE = 2;
const NEXT_TASK = 16;
const END_TASK = 17;

const seatAt = (seat: number): number => (seat + 1) * SEAT_WORDS;
const FAILURE_TEXT = seatAt(MAX_THREADS);
const FAILURE_WORDS = 1024;

export interface ParallelLoop {
  readonly program: number;
  readonly loop: number;
  readonly closure: number;
}

export function createBoardMemory(): SharedArrayBuffer {
  // A page that is not cross-origin isolated has no constructor for shared memory but this one.
  const pages = Math.ceil((4 * (FAILURE_TEXT + FAILURE_WORDS)) / 65536);
  return new WebAssembly.Memory({ initial: pages, maximum: pages, shared: true })
    .buffer as unknown as SharedArrayBuffer;
}

/**
 * Where a leading thread offers one parallel loop at a time to the helpers.
 *
 * Each seat starts on a contiguous share of the tasks, so that a core meets the same rows in loop after loop, and
 * then claims what is left of the other shares. The leader thus finishes the loop alone if nobody comes, and waits
 * only for helpers that are inside it.
 */
export class Board {
  readonly #words: Int32Array;

  constructor(memory: SharedArrayBuffer) {
    this.#words = new Int32Array(memory);
  }

  /** Offers the tasks from `first` up to `end`, unless another leader has the board. */
  tryOpen({ program, loop, closure }: ParallelLoop, first: number, end: number, threads: number): boolean {
    const words = this.#words;
    if (Atomics.compareExchange(words, TAKEN, 0, 1) !== 0) return false;
    words[PROGRAM] = program;
    words[LOOP] = loop;
    words[CLOSURE] = closure;
    words[THREADS] = threads;
    words[FAILED] = 0;
    for (let seat = 0; seat < threads; seat++) {
      words[seatAt(seat) + NEXT_TASK] = first + Math.floor(((end - first) * seat) / threads);
      words[seatAt(seat) + END_TASK] = first + Math.floor(((end - first) * (seat + 1)) / threads);
    }
    Atomics.store(words, OPEN, 1);
    for (let seat = 1; seat < threads; seat++) this.signal(seat);
    return true;
  }

  /** Waits for the helpers inside, frees the board, and returns the first failure of any task. */
  close(): Refusal | undefined {
    const words = this.#words;
    Atomics.store(words, OPEN, 0);
    for (let seat = 1; seat < words[THREADS]; seat++) this.#waitWhile(seatAt(seat) + INSIDE, 1);
    const failure = words[FAILED] === 0 ? undefined : this.#readFailure();
    Atomics.store(words, TAKEN, 0);
    return failure;
  }

  /** The open loop, if it has a share for `seat`. It stays on the board until `leave`, which is due either way. */
  enter(seat: number): ParallelLoop | undefined {
    const words = this.#words;
    // `close` stores and loads in the opposite order, so at least one of the two sees the other.
    Atomics.store(words, seatAt(seat) + INSIDE, 1);
    if (Atomics.load(words, OPEN) === 0 || seat >= words[THREADS]) return undefined;
    return { program: words[PROGRAM], loop: words[LOOP], closure: words[CLOSURE] };
  }

  leave(seat: number): void {
    Atomics.store(this.#words, seatAt(seat) + INSIDE, 0);
    Atomics.notify(this.#words, seatAt(seat) + INSIDE);
  }

  /** Claims tasks and runs them, until none is left or one has failed. */
  drain(seat: number, runTask: (loop: number, closure: number, index: number) => void): void {
    const words = this.#words;
    const [loop, closure, threads] = [words[LOOP], words[CLOSURE], words[THREADS]];
    for (let turn = 0; turn < threads; turn++) {
      const share = seatAt((seat + turn) % threads);
      while (Atomics.load(words, FAILED) === 0) {
        // Claims past the end may wrap around.
        const index = Atomics.add(words, share + NEXT_TASK, 1) >>> 0;
        if (index >= words[share + END_TASK]) break;
        runTask(loop, closure, index);
      }
    }
  }

  fail(failure: Refusal): void {
    const words = this.#words;
    if (Atomics.exchange(words, FAILED, 1) !== 0) return;
    const text = new TextEncoder().encode(JSON.stringify(failure));
    words.set(text, FAILURE_TEXT);
    words[FAILURE_LENGTH] = text.length;
  }

  /** Tells a helper that a message is on its way, which it can take only from its event loop. */
  announceMail(seat: number): void {
    Atomics.add(this.#words, seatAt(seat) + MAIL, 1);
    this.signal(seat);
  }

  mailCount(seat: number): number {
    return Atomics.load(this.#words, seatAt(seat) + MAIL);
  }

  signal(seat: number): void {
    Atomics.add(this.#words, seatAt(seat) + SIGNAL, 1);
    Atomics.notify(this.#words, seatAt(seat) + SIGNAL);
  }

  signalCount(seat: number): number {
    return Atomics.load(this.#words, seatAt(seat) + SIGNAL);
  }

  awaitSignal(seat: number, countSeen: number): void {
    this.#waitWhile(seatAt(seat) + SIGNAL, countSeen);
  }

  #waitWhile(word: number, value: number): void {
    const words = this.#words;
    const spinUntil = performance.now() + SPIN_MILLISECONDS;
    while (Atomics.load(words, word) === value) {
      if (performance.now() > spinUntil) Atomics.wait(words, word, value);
    }
  }

  #readFailure(): Refusal {
    const text = this.#words.subarray(FAILURE_TEXT, FAILURE_TEXT + this.#words[FAILURE_LENGTH]);
    return JSON.parse(new TextDecoder().decode(Uint8Array.from(text)));
  }
}
