import { roundUp } from "../../../base/arithmetic.ts";
import { bug } from "../../../base/errors.ts";
import { type KernelSignature, type Resource, UNIFORM_BINDING } from "../../../base/gpu-signature.ts";
import {
  type DeviceFacts,
  type Dispatch,
  type Driver,
  deviceLost,
  outOfDeviceMemory,
  type Place,
  type TextureShape,
} from "../driver.ts";
import { KEPT_ROUNDS, Pool, sizeClassOf } from "../pool.ts";
import { BUFFER, COMPUTE_STAGE, MAP_READ, ROW_ALIGNMENT, TEXTURE } from "./flags.ts";

interface Kernel {
  readonly pipeline: GPUComputePipeline;
  readonly layout: GPUBindGroupLayout;
  /** These two are by resource. */
  readonly bindings: readonly number[];
  readonly samplers: readonly (GPUSampler | undefined)[];
}

const ADDRESS_MODES = { clamp: "clamp-to-edge", repeat: "repeat", symmetric: "mirror-repeat" } as const;
const ARGUMENT_BYTES = 65536;

export class WebGpuDriver implements Driver<string, GPUBuffer, GPUTexture, Kernel> {
  readonly gpu: GPUDevice;
  readonly device: DeviceFacts;
  loss: string | undefined;
  #encoder: GPUCommandEncoder | undefined;
  #isWatching = false;
  /** The arguments of the dispatches in the encoder, which go to the device in one piece. */
  readonly #arguments = new Uint8Array(ARGUMENT_BYTES);
  #argumentsEnd = 0;
  readonly #argumentBuffer: GPUBuffer;
  readonly #staging = new Pool<GPUBuffer>((buffer) => buffer.destroy());
  readonly #reads: { readonly staging: GPUBuffer; readonly into: Uint8Array }[] = [];
  readonly #clocks: { readonly ticks: BigInt64Array; readonly objects: readonly { destroy(): void }[] }[] = [];

  constructor(gpu: GPUDevice, device: DeviceFacts) {
    this.gpu = gpu;
    this.device = device;
    this.#argumentBuffer = gpu.createBuffer({ size: ARGUMENT_BYTES, usage: BUFFER.uniform | BUFFER.copyTo });
    gpu.lost.then(({ message }) => {
      this.loss = message;
    });
  }

  createBuffer(size: number): GPUBuffer {
    return this.watched().createBuffer({ size, usage: BUFFER.storage | BUFFER.copyFrom | BUFFER.copyTo });
  }

  createTexture({ format, width, height, isWritten }: TextureShape): GPUTexture {
    const usage = TEXTURE.copyFrom | TEXTURE.copyTo | TEXTURE.sampled | (isWritten ? TEXTURE.storage : 0);
    return this.watched().createTexture({ format: format as GPUTextureFormat, size: [width, height], usage });
  }

  async createKernel({ name: label, resources }: KernelSignature, code: string): Promise<Kernel> {
    const { gpu } = this;
    gpu.pushErrorScope("validation");
    const module = gpu.createShaderModule({ label, code });
    const entries = [
      { binding: UNIFORM_BINDING, buffer: { type: "uniform" as const } },
      ...resources.map((resource) => ({ binding: resource.binding, ...layoutOf(resource) })),
    ];
    const layout = gpu.createBindGroupLayout({
      entries: entries.map((each) => ({ ...each, visibility: COMPUTE_STAGE })),
    });
    const descriptor = { label, layout: gpu.createPipelineLayout({ bindGroupLayouts: [layout] }), compute: { module } };
    const refusal = gpu.popErrorScope();
    const pipeline = await gpu.createComputePipelineAsync(descriptor).catch(async (error) => {
      if (this.loss !== undefined) throw deviceLost(this.loss);
      return bug(`WebGPU refuses the kernel ${label}: ${((await refusal) ?? error).message}`);
    });
    const samplers = resources.map((resource) => {
      if (resource.kind !== "sampler") return undefined;
      const mode = ADDRESS_MODES[resource.edge];
      return gpu.createSampler({ addressModeU: mode, addressModeV: mode });
    });
    return { pipeline, layout, bindings: resources.map(({ binding }) => binding), samplers };
  }

  destroy(object: GPUBuffer | GPUTexture | Kernel): void {
    if ("destroy" in object) object.destroy();
  }

  write(buffer: GPUBuffer, offset: number, bytes: Uint8Array): void {
    const queue = this.queue();
    const whole = bytes.length - (bytes.length % 4);
    if (whole > 0) queue.writeBuffer(buffer, offset, bytes as Uint8Array<ArrayBuffer>, 0, whole);
    if (whole === bytes.length) return;
    const last = new Uint8Array(4);
    last.set(bytes.subarray(whole));
    queue.writeBuffer(buffer, offset + whole, last);
  }

  read(buffer: GPUBuffer, offset: number, into: Uint8Array): void {
    const size = Math.min(sizeClassOf(into.length), this.device.bufferBytes);
    const usage = BUFFER.mapRead | BUFFER.copyTo;
    const staging = this.#staging.take(size, () => this.watched().createBuffer({ size, usage }));
    this.commands().copyBufferToBuffer(buffer, offset, staging, 0, roundUp(into.length, 4));
    this.#reads.push({ staging, into });
  }

  copy(from: Place<GPUBuffer>, to: Place<GPUBuffer>, bytes: number): void {
    this.commands().copyBufferToBuffer(from.buffer, from.offset, to.buffer, to.offset, bytes);
  }

  copyTexels(direction: "to texture" | "to buffer", texture: GPUTexture, buffer: GPUBuffer, rowBytes: number): void {
    const [commands, isAligned] = [this.commands(), rowBytes % ROW_ALIGNMENT === 0];
    const size = [texture.width, isAligned ? texture.height : 1];
    for (let y = 0; y < texture.height; y += size[1]) {
      const linear = { buffer, offset: y * rowBytes, ...(isAligned && { bytesPerRow: rowBytes }) };
      if (direction === "to texture") commands.copyBufferToTexture(linear, { texture, origin: [0, y] }, size);
      else commands.copyTextureToBuffer({ texture, origin: [0, y] }, linear, size);
    }
  }

  dispatch({ kernel, arguments: block, bound, groups, isTimed }: Dispatch<GPUBuffer, GPUTexture, Kernel>): void {
    if (this.#argumentsEnd + block.length > ARGUMENT_BYTES) this.queue();
    const offset = this.#argumentsEnd;
    this.#arguments.set(block, offset);
    this.#argumentsEnd = roundUp(offset + block.length, this.gpu.limits.minUniformBufferOffsetAlignment);
    const entries = bound.map((each, index): GPUBindGroupEntry => {
      const binding = kernel.bindings[index];
      if (each === undefined) return { binding, resource: kernel.samplers[index] as GPUSampler };
      if (!("buffer" in each)) return { binding, resource: each.createView() };
      return { binding, resource: { buffer: each.buffer, offset: each.offset, size: each.bytes } };
    });
    entries.push({ binding: UNIFORM_BINDING, resource: { buffer: this.#argumentBuffer, offset, size: block.length } });

    const commands = this.commands();
    const querySet = isTimed ? this.gpu.createQuerySet({ type: "timestamp", count: 2 }) : undefined;
    const pass = commands.beginComputePass(
      querySet ? { timestampWrites: { querySet, beginningOfPassWriteIndex: 0, endOfPassWriteIndex: 1 } } : {},
    );
    pass.setPipeline(kernel.pipeline);
    pass.setBindGroup(0, this.gpu.createBindGroup({ layout: kernel.layout, entries }));
    pass.dispatchWorkgroups(groups[0], groups[1], groups[2]);
    pass.end();
    if (querySet) this.#readClock(querySet);
  }

  async finish(): Promise<number[]> {
    const { gpu } = this;
    const queue = this.queue();
    const [reads, clocks] = [this.#reads.splice(0), this.#clocks.splice(0)];
    const errors = Promise.all([gpu.popErrorScope(), gpu.popErrorScope()]);
    this.#isWatching = false;
    const outcomes = await Promise.allSettled([
      errors,
      queue.onSubmittedWorkDone(),
      ...reads.map(async ({ staging, into }) => {
        const size = roundUp(into.length, 4);
        await staging.mapAsync(MAP_READ, 0, size);
        into.set(new Uint8Array(staging.getMappedRange(0, size), 0, into.length));
        staging.unmap();
        this.#staging.give(staging);
      }),
    ]);
    for (const object of clocks.flatMap(({ objects }) => objects)) object.destroy();
    this.#staging.trim(KEPT_ROUNDS);

    const [invalid, noMemory] = await errors.catch(() => []);
    if (noMemory) throw outOfDeviceMemory(noMemory.message);
    // A valid command fails only on a lost device, whose own promise may be yet to say so.
    if (!invalid) this.loss ??= outcomes.find((outcome) => outcome.status === "rejected")?.reason.message;
    if (this.loss !== undefined) throw deviceLost(this.loss);
    if (invalid) bug(`WebGPU refuses a command: ${invalid.message}`);
    return clocks.map(({ ticks }) => Number(ticks[1] - ticks[0]) / 1e6);
  }

  trim(): void {
    this.#staging.trim();
  }

  /** The device, whose errors from now on `finish` reports. */
  watched(): GPUDevice {
    if (!this.#isWatching) {
      this.gpu.pushErrorScope("out-of-memory");
      this.gpu.pushErrorScope("validation");
      this.#isWatching = true;
    }
    return this.gpu;
  }

  commands(): GPUCommandEncoder {
    this.#encoder ??= this.watched().createCommandEncoder();
    return this.#encoder;
  }

  /** The queue, with every command so far in it. */
  queue(): GPUQueue {
    const { queue } = this.watched();
    if (this.#argumentsEnd > 0) queue.writeBuffer(this.#argumentBuffer, 0, this.#arguments, 0, this.#argumentsEnd);
    if (this.#encoder) queue.submit([this.#encoder.finish()]);
    [this.#encoder, this.#argumentsEnd] = [undefined, 0];
    return queue;
  }

  #readClock(querySet: GPUQuerySet): void {
    const ticks = new BigInt64Array(2);
    const resolved = this.gpu.createBuffer({ size: ticks.byteLength, usage: BUFFER.queryResolve | BUFFER.copyFrom });
    this.commands().resolveQuerySet(querySet, 0, 2, resolved, 0);
    this.read(resolved, 0, new Uint8Array(ticks.buffer));
    this.#clocks.push({ ticks, objects: [querySet, resolved] });
  }
}

function layoutOf(resource: Resource): Omit<GPUBindGroupLayoutEntry, "binding" | "visibility"> {
  if (resource.kind === "sampler") return { sampler: { type: "non-filtering" } };
  if (resource.kind === "buffer")
    return { buffer: { type: resource.access === "read" ? "read-only-storage" : "storage" } };
  const { access, format, texel } = resource;
  if (access === "write") return { storageTexture: { format: format as GPUTextureFormat } };
  return { texture: { sampleType: texel === "uint" || texel === "sint" ? texel : "unfilterable-float" } };
}
