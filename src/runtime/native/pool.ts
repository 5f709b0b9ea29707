import { promisify } from "node:util";
import type { Samples } from "../../base/elements.ts";
import { NATIVE_IMPORTS } from "../../base/native-abi.ts";
import { loadKoffi } from "../../base/node-ffi.ts";
import { refuse } from "../refusals.ts";
import { loadObject } from "./loader.ts";
import { PIECE_BYTES, POOL_BYTES } from "./pool-ir.ts";

type Lead = (main: bigint, block: Float64Array, scratch: bigint, pool: bigint, threads: number) => number;

/** The threads that serve native code, as JavaScript sees them. They start when a call first has a seat for them. */
export class Pool {
  /** What programs are linked against. */
  readonly imports: Readonly<Record<string, bigint>>;
  readonly measure: (measure: bigint, block: Float64Array) => void;
  readonly preferHugePages: (memory: Samples, bytes: number) => void;
  readonly #lead: Lead;
  readonly #leadElsewhere: (...args: Parameters<Lead>) => Promise<number>;
  readonly #addSeat: (pool: bigint, seat: number) => void;
  readonly #state: bigint;
  readonly #scratchHere: bigint;
  readonly #scratchElsewhere: bigint;
  #seats = 0;

  /** Its code and state are never freed, since its threads never end. */
  constructor(object: Uint8Array) {
    const koffi = loadKoffi();
    const { address } = loadObject(object);
    const bind = (name: string, result: string, ...parameters: string[]): ReturnType<typeof koffi.decode> =>
      koffi.decode(address(name), koffi.proto(result, parameters));
    this.imports = Object.fromEntries(Object.keys(NATIVE_IMPORTS).map((name) => [name, address(name)]));
    this.measure = bind("measure_with", "int", "void *", "void *");
    this.preferHugePages = bind("prefer_huge_pages", "void", "void *", "size_t");
    const lead = bind("lead", "double", "void *", "void *", "void *", "void *", "int");
    this.#lead = lead;
    this.#leadElsewhere = promisify(lead.async);
    this.#addSeat = bind("add_seat", "void", "void *", "int");
    this.#state = bind("zeroed", "void *", "size_t")(POOL_BYTES + 4 * PIECE_BYTES);
    this.#scratchHere = this.#state + BigInt(POOL_BYTES);
    this.#scratchElsewhere = this.#scratchHere + BigInt(PIECE_BYTES);
  }

  /** Runs a call on this thread, and returns the milliseconds that it took. */
  lead(main: bigint, block: Float64Array, threads: number): number {
    this.#enlist(threads);
    return millisecondsFrom(this.#lead(main, block, this.#scratchHere, this.#state, threads));
  }

  /** The same on one of Node's own threads, for one call at a time. */
  async delegate(main: bigint, block: Float64Array, threads: number): Promise<number> {
    this.#enlist(threads);
    return millisecondsFrom(await this.#leadElsewhere(main, block, this.#scratchElsewhere, this.#state, threads));
  }

  #enlist(threads: number): void {
    while (this.#seats < threads) this.#addSeat(this.#state, this.#seats++);
  }
}

function millisecondsFrom(outcome: number): number {
  if (outcome < 0) refuse("out-of-memory", "There is no memory for the call's intermediate stages.", "Work in parts.");
  return outcome / 1e6;
}
