import { availableParallelism } from "node:os";
import type { Variants } from "../../base/call-block.ts";
import type { Samples } from "../../base/elements.ts";
import type { NativeProgram } from "../../base/native-abi.ts";
import { loadKoffi } from "../../base/node-ffi.ts";
import type { Signature } from "../../base/signature.ts";
import { checkStatus, type Measurement, readMeasurement, writeCall, writeScalars } from "../call-block.ts";
import { createCpuEngine, type Executable } from "../cpu-engine.ts";
import type { Call, Engine } from "../engine.ts";
import { type LoadedObject, loadObject } from "./loader.ts";
import type { Pool } from "./pool.ts";
import { MAX_THREADS } from "./pool-ir.ts";

export function createNativeEngine(
  programs: Variants<NativeProgram>,
  pool: Pool,
  signature: Signature,
  threads: number,
): Engine {
  const limit = Math.min(threads, availableParallelism(), MAX_THREADS);
  return createCpuEngine(programs, (program) => new LoadedProgram(pool, program), signature, limit);
}

const collected = new FinalizationRegistry<LoadedObject>((code) => code.dispose());

/** What a call on another thread uses. Native code holds only addresses, which keep nothing alive. */
const inUse = new Set<unknown>();

/** A result of this size may well be fresh memory that holds a huge page. */
const LARGE_BYTES = 2 ** 22;
const advised = new WeakSet<ArrayBufferLike>();

/** A program in this process. It works on the caller's arrays where they lie. */
class LoadedProgram implements Executable {
  readonly #pool: Pool;
  readonly #program: NativeProgram;
  readonly #measure: bigint;
  readonly #main: bigint;
  readonly #block: Float64Array;
  readonly #tableAddresses: readonly number[];

  constructor(pool: Pool, program: NativeProgram) {
    const code = loadObject(program.object, pool.imports);
    collected.register(this, code);
    this.#pool = pool;
    this.#program = program;
    this.#measure = code.address("measure");
    this.#main = code.address("main");
    this.#block = new Float64Array(program.layout.slotCount);
    this.#tableAddresses = program.tables.map(addressOf);
  }

  measure(scalars: readonly number[], sizeCount: number): Measurement {
    const block = this.#block;
    writeScalars(block, 0, scalars);
    writeScalars(block, this.#program.layout.tables, this.#tableAddresses);
    this.#pool.measure(this.#measure, block);
    return readMeasurement(block, 0, this.#program.layout, sizeCount);
  }

  runHere(call: Call, outputs: readonly Samples[], threads: number): number {
    this.#fill(this.#block, call, outputs, threads);
    const milliseconds = this.#pool.lead(this.#main, this.#block, threads);
    checkStatus(this.#block, 0, this.#program);
    return milliseconds;
  }

  async runElsewhere(call: Call, outputs: readonly Samples[], threads: number): Promise<number> {
    const block = new Float64Array(this.#block.length);
    const needed = [this, block, call, outputs];
    this.#fill(block, call, outputs, threads);
    inUse.add(needed);
    const milliseconds = await this.#pool.delegate(this.#main, block, threads).finally(() => inUse.delete(needed));
    checkStatus(block, 0, this.#program);
    return milliseconds;
  }

  #fill(block: Float64Array, { scalars, inputs }: Call, outputs: readonly Samples[], threads: number): void {
    const { layout } = this.#program;
    writeCall(block, 0, layout, scalars, this.#tableAddresses, threads);
    let slot = layout.buffers;
    for (const input of inputs) block[slot++] = addressOf(input);
    for (const output of outputs) {
      block[slot++] = addressOf(output);
      if (output.byteLength < LARGE_BYTES || advised.has(output.buffer)) continue;
      advised.add(output.buffer);
      this.#pool.preferHugePages(output, output.byteLength);
    }
  }
}

/** Addresses have at most 52 bits, so a slot holds one exactly. */
function addressOf(samples: Samples): number {
  return Number(loadKoffi().address(samples));
}
