import { bug, CalotypeError } from "../../base/errors.ts";
import type { WasmExports, WasmImports } from "../../base/wasm-abi.ts";
import { Board } from "./board.ts";
import { toRefusal } from "./failure.ts";
import { Heap } from "./heap.ts";
import { Scratch } from "./scratch.ts";

/** What all threads of a pool share. */
export interface SharedState {
  readonly memory: WebAssembly.Memory;
  readonly board: SharedArrayBuffer;
}

/** One call of a program's `main`, whose block is filled in. */
export interface MainCall {
  readonly program: number;
  readonly block: number;
  readonly threads: number;
}

/** Runs programs on the current thread, be it the user's or a worker: it leads calls, or helps with their loops. */
export class Thread {
  readonly heap: Heap;
  readonly board: Board;
  readonly #scratch: Scratch;
  readonly #instances = new Map<number, WasmExports>();
  /** How many threads the call that this one leads may use. */
  #threads = 1;

  constructor({ memory, board }: SharedState, scratchArea: number) {
    this.heap = new Heap(memory);
    this.board = new Board(board);
    this.#scratch = new Scratch(this.heap, scratchArea);
  }

  load(program: number, module: WebAssembly.Module): WasmExports {
    const scratch = this.#scratch;
    const env = {
      memory: this.heap.memory,
      allocate: (bytes) => scratch.allocate(bytes),
      release: () => scratch.unwind(scratch.depth - 1),
      parallel: (loop, closure, count) => this.#runLoop(program, loop, closure, count),
    } satisfies WasmImports;
    const instance = new WebAssembly.Instance(module, { env }).exports as unknown as WasmExports;
    this.#instances.set(program, instance);
    return instance;
  }

  unload(program: number): void {
    this.#instances.delete(program);
  }

  /** Returns the milliseconds that the call took. */
  lead({ program, block, threads }: MainCall): number {
    this.heap.refresh();
    this.#threads = threads;
    const start = performance.now();
    try {
      this.#instanceOf(program).main(block);
    } catch (error) {
      throw error instanceof CalotypeError ? error : new CalotypeError(toRefusal(error), { cause: error });
    } finally {
      this.#scratch.unwind(0);
    }
    return performance.now() - start;
  }

  /** Works on the loop that is on the board, if any. */
  help(seat: number): void {
    const offer = this.board.enter(seat);
    // A program that is still in the mail is served on a later visit.
    const instance = offer && this.#instances.get(offer.program);
    if (instance) this.#drain(seat, instance);
    this.board.leave(seat);
  }

  #runLoop(program: number, loop: number, closure: number, count: number): void {
    const instance = this.#instanceOf(program);
    for (let index = 0; index < count; index++) {
      const threads = Math.min(this.#threads, count - index);
      if (threads > 1 && this.board.tryOpen({ program, loop, closure }, index, count, threads)) {
        this.#drain(0, instance);
        const failure = this.board.close();
        if (failure) throw new CalotypeError(failure);
        return;
      }
      instance.task(loop, closure, index);
    }
  }

  #drain(seat: number, instance: WasmExports): void {
    const { depth } = this.#scratch;
    try {
      this.heap.refresh();
      this.board.drain(seat, instance.task);
    } catch (error) {
      this.board.fail(toRefusal(error));
    }
    this.#scratch.unwind(depth);
  }

  #instanceOf(program: number): WasmExports {
    return this.#instances.get(program) ?? bug(`program ${program} is not loaded`);
  }
}
