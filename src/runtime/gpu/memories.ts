import { roundUp } from "../../base/arithmetic.ts";
import { getOrInsert } from "../../base/collections.ts";
import type { FormulaId } from "../../base/gpu-formulas.ts";
import type { OutputMemory, PlanMemory } from "../../base/gpu-plan.ts";
import { type TextureFormat, WORD_BYTES } from "../../base/gpu-signature.ts";
import { texelBytesOf, type Window } from "./driver.ts";
import type { Gpu } from "./gpu.ts";
import type { Input } from "./inputs.ts";
import type { LoadedPlan } from "./loaded-plan.ts";
import { bytesOf, type DeviceRows, type Rows } from "./rows.ts";

type Evaluate = (id: FormulaId) => number;

function rowsOf({ rows, rowBytes, strideBytes }: OutputMemory, evaluate: Evaluate): Rows {
  return { rows: evaluate(rows), rowBytes: evaluate(rowBytes), strideBytes: evaluate(strideBytes) };
}

/** The length of the buffer that holds a memory, or that its texels pass through. */
export function bufferBytesOf(memory: PlanMemory, inputs: readonly Input[], evaluate: Evaluate): number {
  const inWords = (bytes: number): number => roundUp(Math.max(bytes, 1), WORD_BYTES);
  if (memory.kind === "scratchTexture") return 0;
  if (memory.kind === "scratch") return inWords(evaluate(memory.bytes));
  if (memory.kind === "table") return inWords(memory.contents.byteLength);
  const { rows, strideBytes } = memory.kind === "input" ? inputs[memory.number] : rowsOf(memory, evaluate);
  return inWords(rows * strideBytes);
}

/** The buffers and textures of one call. Each is taken from the pool, and filled, only when a step first needs it. */
export class Memories {
  readonly #gpu: Gpu;
  readonly #loaded: LoadedPlan;
  readonly #inputs: readonly Input[];
  readonly #evaluate: Evaluate;
  /** What this call has taken from the pool, by memory. */
  readonly #buffers = new Map<number, unknown>();
  readonly #textures = new Map<number, unknown>();

  constructor(gpu: Gpu, loaded: LoadedPlan, inputs: readonly Input[], evaluate: Evaluate) {
    this.#gpu = gpu;
    this.#loaded = loaded;
    this.#inputs = inputs;
    this.#evaluate = evaluate;
  }

  buffer(index: number): Window {
    const memory = this.#loaded.plan.memories[index];
    const bytes = bufferBytesOf(memory, this.#inputs, this.#evaluate);
    const input = memory.kind === "input" ? this.#inputs[memory.number] : undefined;
    let buffer =
      input && "buffer" in input ? input.buffer : (this.#loaded.tables.get(index) ?? this.#buffers.get(index));
    if (buffer === undefined) {
      buffer = this.#gpu.takeBuffer(bytes);
      this.#buffers.set(index, buffer);
      if (input && "fill" in input) input.fill(this.#gpu.driver, buffer);
      if (memory.kind === "table") this.#gpu.driver.write(buffer, 0, bytesOf(memory.contents));
    }
    return { buffer, offset: 0, bytes };
  }

  texture(index: number): unknown {
    const [gpu, memory] = [this.#gpu, this.#loaded.plan.memories[index] as PlanMemory & { texture: TextureFormat }];
    const { format } = memory.texture;
    const take = (width: number, height: number): unknown =>
      getOrInsert(this.#textures, index, () =>
        gpu.takeTexture({ format, width, height, isWritten: memory.kind !== "input" }),
      );
    if (memory.kind === "scratchTexture") return take(this.#evaluate(memory.size[0]), this.#evaluate(memory.size[1]));
    if (this.#textures.has(index)) return this.#textures.get(index);
    const shape =
      memory.kind === "input" ? this.#inputs[memory.number] : rowsOf(memory as OutputMemory, this.#evaluate);
    const texture = take(shape.rowBytes / texelBytesOf(format), shape.rows);
    if (memory.kind === "input")
      gpu.driver.copyTexels("to texture", texture, this.buffer(index).buffer, shape.strideBytes);
    return texture;
  }

  /** An output once every step has been given. */
  output(index: number): DeviceRows {
    const memory = this.#loaded.plan.memories[index] as OutputMemory;
    const [rows, { buffer }] = [rowsOf(memory, this.#evaluate), this.buffer(index)];
    if (memory.texture) this.#gpu.driver.copyTexels("to buffer", this.texture(index), buffer, rows.strideBytes);
    return { ...rows, buffer };
  }

  /** Leaves a memory's buffer to someone who outlives the call. Gives undefined if the call took none. */
  surrender(index: number): unknown {
    const buffer = this.#buffers.get(index);
    this.#buffers.delete(index);
    return buffer;
  }

  release(index: number): void {
    for (const taken of [this.#buffers, this.#textures]) {
      if (taken.has(index)) this.#gpu.give(taken.get(index));
      taken.delete(index);
    }
  }
}
