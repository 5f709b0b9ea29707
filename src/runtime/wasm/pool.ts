import { CalotypeError } from "../../base/errors.ts";
import type { WasmExports } from "../../base/wasm-abi.ts";
import { createBoardMemory } from "./board.ts";
import { createMemory, Heap } from "./heap.ts";
import { startWorker, type WorkerHandle } from "./node.ts";
import { SCRATCH_BYTES } from "./scratch.ts";
import { type MainCall, type SharedState, Thread } from "./thread.ts";
import { LEADER_SEAT, type Outcome, type Request } from "./worker.ts";

/** A module that every thread of a pool can run, with memory of its own. Both are freed once this is collected. */
export interface Registration {
  readonly program: number;
  readonly module: WebAssembly.Module;
  readonly exports: WasmExports;
  readonly address: number;
}

interface Member {
  readonly worker: WorkerHandle;
  readonly programs: Set<number>;
}

let current: Pool | undefined;

/** The pool that all pipelines share. */
export function currentPool(): Pool {
  if (current === undefined || current.isBroken) current = new Pool();
  return current;
}

/**
 * A memory and the threads that work in it, as the user's thread sees them. Workers start when a call first has a
 * seat for them. One that dies may leave a lock held or a task half done, so its pool is given up whole.
 */
export class Pool {
  isBroken = false;
  readonly heap: Heap;
  readonly #shared: SharedState = { memory: createMemory(), board: createBoardMemory() };
  readonly #thread: Thread;
  /** By seat. */
  readonly #members = new Map<number, Member>();
  readonly #collected = new FinalizationRegistry<[number, number]>((held) => this.#unregister(...held));
  #programCount = 0;
  #settle: ((outcome: Outcome) => void) | undefined;

  constructor() {
    this.#thread = new Thread(this.#shared, new Heap(this.#shared.memory).allocate(SCRATCH_BYTES));
    this.heap = this.#thread.heap;
  }

  register(module: WebAssembly.Module, bytes: number): Registration {
    const address = this.heap.allocate(bytes);
    const program = this.#programCount++;
    const registration = { program, module, exports: this.#thread.load(program, module), address };
    this.#collected.register(registration, [program, address]);
    return registration;
  }

  /** Readies the helpers for a call, without waiting for any. */
  enlist(registration: Registration, threads: number): void {
    for (let seat = 1; seat < threads; seat++) this.#prepare(seat, registration);
  }

  /** Wakes the helpers ahead of a call's first loop, so that they come to while its inputs are copied. */
  rouse(threads: number): void {
    for (let seat = 1; seat < threads; seat++) this.#thread.board.signal(seat);
  }

  /** Runs a call on this thread, and returns the milliseconds that it took. */
  lead(call: MainCall): number {
    return this.#thread.lead(call);
  }

  /** The same on a worker, for one call at a time. */
  async delegate(registration: Registration, call: MainCall): Promise<number> {
    const { worker } = this.#prepare(LEADER_SEAT, registration);
    worker.keepProcessAlive(true);
    const outcome = await new Promise<Outcome>((resolve) => {
      this.#settle = resolve;
      worker.send({ kind: "lead", call });
    });
    worker.keepProcessAlive(false);
    if ("failure" in outcome) throw new CalotypeError(outcome.failure);
    return outcome.milliseconds;
  }

  #prepare(seat: number, { program, module }: Registration): Member {
    const member = this.#members.get(seat) ?? this.#start(seat);
    if (!member.programs.has(program)) {
      member.programs.add(program);
      this.#send(seat, member, { kind: "load", program, module });
    }
    return member;
  }

  #start(seat: number): Member {
    const setup = { shared: this.#shared, seat, scratchArea: this.heap.allocate(SCRATCH_BYTES) };
    const worker = startWorker(
      setup,
      (outcome) => this.#settle?.(outcome),
      (cause) => this.#giveUp(cause),
    );
    const member = { worker, programs: new Set<number>() };
    this.#members.set(seat, member);
    return member;
  }

  #send(seat: number, { worker }: Member, request: Request): void {
    if (seat !== LEADER_SEAT) this.#thread.board.announceMail(seat);
    worker.send(request);
  }

  #unregister(program: number, address: number): void {
    if (this.isBroken) return;
    this.#thread.unload(program);
    for (const [seat, member] of this.#members) {
      if (member.programs.delete(program)) this.#send(seat, member, { kind: "unload", program });
    }
    this.heap.free(address);
  }

  #giveUp(cause: unknown): void {
    if (this.isBroken) return;
    this.isBroken = true;
    for (const { worker } of this.#members.values()) worker.stop();
    const failure = {
      code: "worker-stopped",
      message: `A worker thread stopped: ${cause instanceof Error ? cause.message : cause}.`,
      remedy: "Call again, which starts new workers. If calotype is in a bundle, mark it as external.",
    };
    this.#settle?.({ failure });
  }
}
