/** What a batch of commands needs only until it has run. */
import { roundUp } from "../../../base/arithmetic.ts";
import { KEPT_ROUNDS, Pool, sizeClassOf } from "../pool.ts";
import { BUFFER_USAGE, DESCRIPTOR, MEMORY, STRUCTURE } from "./constants.ts";
import { MAX_STORAGE_BUFFERS, type OpenDevice } from "./device.ts";
import { bytesAt, call, type Handle, info, obtain, struct } from "./node-binding.ts";
import { type Buffer, createBuffer, Owner } from "./objects.ts";

const CHUNK_BYTES = 65536;
/** No device asks more of a uniform buffer's offset. */
const STAGING_ALIGNMENT = 256;
const SETS_PER_POOL = 64;

interface Chunk extends Buffer {
  readonly bytes: Uint8Array;
}

/** Memory that both the host and the device reach. */
export class Staging {
  readonly #device: OpenDevice;
  readonly #pool = new Pool<Chunk>(({ owner }) => owner.destroy());
  readonly #chunks: Chunk[] = [];
  #used = 0;

  constructor(device: OpenDevice) {
    this.#device = device;
  }

  take(length: number): { readonly buffer: Buffer; readonly offset: number; readonly bytes: Uint8Array } {
    let chunk = this.#chunks.at(-1);
    if (!chunk || this.#used + length > chunk.bytes.length) {
      const size = Math.min(sizeClassOf(Math.max(length, CHUNK_BYTES)), this.#device.facts.bufferBytes);
      chunk = this.#pool.take(size, () => this.#createChunk(size));
      this.#chunks.push(chunk);
      this.#used = 0;
    }
    const offset = this.#used;
    this.#used = roundUp(offset + length, STAGING_ALIGNMENT);
    return { buffer: chunk, offset, bytes: chunk.bytes.subarray(offset, offset + length) };
  }

  reset(keptRounds: number = KEPT_ROUNDS): void {
    for (const chunk of this.#chunks.splice(0)) this.#pool.give(chunk);
    this.#pool.trim(keptRounds);
  }

  #createChunk(size: number): Chunk {
    const usage = BUFFER_USAGE.transfer | BUFFER_USAGE.uniform;
    const buffer = createBuffer(this.#device, size, usage, MEMORY.hostCoherent, MEMORY.hostCached);
    const address = obtain("vkMapMemory", this.#device.handle, buffer.memory, 0n, BigInt(size), 0);
    return { ...buffer, bytes: bytesAt(address, size) };
  }
}

export class DescriptorSets {
  readonly #owner: Owner;
  readonly #pools: Handle[] = [];
  #count = 0;

  constructor(device: OpenDevice) {
    this.#owner = new Owner(device);
  }

  take(layout: Handle): Handle {
    const index = Math.floor(this.#count++ / SETS_PER_POOL);
    this.#pools[index] ??= this.#createPool();
    const request = { descriptorPool: this.#pools[index], count: 1, pSetLayouts: BigUint64Array.of(layout) };
    return obtain(
      "vkAllocateDescriptorSets",
      this.#owner.device.handle,
      info(STRUCTURE.descriptorSetAllocate, request),
    );
  }

  reset(): void {
    for (const pool of this.#pools) call("vkResetDescriptorPool", this.#owner.device.handle, pool, 0);
    this.#count = 0;
  }

  #createPool(): Handle {
    const sizes = Object.values(DESCRIPTOR).map((type) => ({ type, count: SETS_PER_POOL * MAX_STORAGE_BUFFERS }));
    const request = { flags: 0, maxSets: SETS_PER_POOL, poolSizeCount: sizes.length, pPoolSizes: struct(...sizes) };
    return this.#owner.create("DescriptorPool", info(STRUCTURE.descriptorPool, request));
  }
}
