import { roundUp } from "../../base/arithmetic.ts";
import { SLOT_BYTES } from "../../base/call-block.ts";
import type { Samples } from "../../base/elements.ts";
import type { WasmProgram } from "../../base/wasm-abi.ts";
import { checkStatus, type Measurement, readMeasurement, writeCall, writeScalars } from "../call-block.ts";
import type { Call } from "../engine.ts";
import { LINE_BYTES } from "./heap.ts";
import { copyBytes } from "./node.ts";
import type { Pool, Registration } from "./pool.ts";
import type { MainCall } from "./thread.ts";

// Large arrays start 16 bytes into a page. A copy between addresses that nearly agree modulo the page size can
// take ten times as long, so large buffers keep clear of that offset, and inputs keep clear of outputs.
const PAGE_BYTES = 4096;
const INPUT_PAGE_OFFSET = 1024;
const OUTPUT_PAGE_OFFSET = 3072;

/** A program in one pool's memory. It moves a call's values into and out of that memory. */
export class LoadedProgram {
  readonly pool: Pool;
  readonly #program: WasmProgram;
  /** Its memory holds a block for `measure`, and then the tables. */
  readonly #registration: Registration;
  readonly #blockBytes: number;
  readonly #tableAddresses: readonly number[];

  constructor(pool: Pool, program: WasmProgram, module: WebAssembly.Module) {
    this.pool = pool;
    this.#program = program;
    this.#blockBytes = roundUp(program.layout.slotCount * SLOT_BYTES, LINE_BYTES);
    this.#registration = pool.register(module, this.#blockBytes + roomFor(program.tables));
    let end = this.#registration.address + this.#blockBytes;
    this.#tableAddresses = program.tables.map((table) => {
      const address = place(end, table, INPUT_PAGE_OFFSET);
      this.#copyIn(address, table);
      end = address + table.byteLength;
      program.onTableCopied?.(table, pool.heap.bytes.subarray(address, end));
      return address;
    });
  }

  measure(scalars: readonly number[], sizeCount: number): Measurement {
    const { layout } = this.#program;
    const { address, exports } = this.#registration;
    const { slots } = this.pool.heap;
    const base = address / SLOT_BYTES;
    writeScalars(slots, base, scalars);
    writeScalars(slots, base + layout.tables, this.#tableAddresses);
    exports.measure(address);
    return readMeasurement(slots, base, layout, sizeCount);
  }

  /** Runs the call on this thread, and returns the milliseconds that `main` took. */
  runHere(call: Call, outputs: readonly Samples[], threads: number): number {
    this.pool.rouse(threads);
    const staged = this.#stage(call, outputs, threads);
    try {
      const milliseconds = this.pool.lead(staged);
      this.#collect(staged, call, outputs);
      return milliseconds;
    } finally {
      this.pool.heap.free(staged.block);
    }
  }

  /** The same on a worker. */
  async runElsewhere(call: Call, outputs: readonly Samples[], threads: number): Promise<number> {
    const staged = this.#stage(call, outputs, threads);
    try {
      const milliseconds = await this.pool.delegate(this.#registration, staged);
      this.#collect(staged, call, outputs);
      return milliseconds;
    } finally {
      if (!this.pool.isBroken) this.pool.heap.free(staged.block);
    }
  }

  /** Makes one allocation for the block and the buffers, and fills it. */
  #stage({ scalars, inputs }: Call, outputs: readonly Samples[], threads: number): MainCall {
    const { layout } = this.#program;
    const { heap } = this.pool;
    this.pool.enlist(this.#registration, threads);
    const block = heap.allocate(this.#blockBytes + roomFor(inputs) + roomFor(outputs));
    const { slots } = heap;
    const base = block / SLOT_BYTES;
    writeCall(slots, base, layout, scalars, this.#tableAddresses, threads);

    let end = block + this.#blockBytes;
    for (let index = 0; index < inputs.length + outputs.length; index++) {
      const isInput = index < inputs.length;
      const buffer = isInput ? inputs[index] : outputs[index - inputs.length];
      const address = place(end, buffer, isInput ? INPUT_PAGE_OFFSET : OUTPUT_PAGE_OFFSET);
      if (isInput) this.#copyIn(address, buffer);
      slots[base + layout.buffers + index] = address;
      end = address + buffer.byteLength;
    }
    return { program: this.#registration.program, block, threads };
  }

  #collect({ block }: MainCall, { inputs }: Call, outputs: readonly Samples[]): void {
    const { layout } = this.#program;
    const { slots, bytes } = this.pool.heap;
    const base = block / SLOT_BYTES;
    checkStatus(slots, base, this.#program);
    for (let index = 0; index < outputs.length; index++) {
      const address = slots[base + layout.buffers + inputs.length + index];
      copyBytes(bytesOf(outputs[index]), bytes.subarray(address, address + outputs[index].byteLength));
    }
  }

  #copyIn(address: number, source: Samples): void {
    copyBytes(this.pool.heap.bytes.subarray(address, address + source.byteLength), bytesOf(source));
  }
}

function bytesOf(samples: Samples): Uint8Array {
  return new Uint8Array(samples.buffer, samples.byteOffset, samples.byteLength);
}

/** The first good address for `buffer` at or after `from`. */
function place(from: number, buffer: Samples, pageOffset: number): number {
  if (buffer.byteLength < PAGE_BYTES) return roundUp(from, LINE_BYTES);
  return roundUp(from - pageOffset, PAGE_BYTES) + pageOffset;
}

/** Enough for the buffers wherever `place` puts them. */
function roomFor(buffers: readonly Samples[]): number {
  let room = 0;
  for (const { byteLength } of buffers) room += byteLength + (byteLength < PAGE_BYTES ? LINE_BYTES : PAGE_BYTES);
  return room;
}
