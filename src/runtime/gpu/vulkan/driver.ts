import { bug } from "../../../base/errors.ts";
import type { KernelSignature } from "../../../base/gpu-signature.ts";
import {
  type DeviceFacts,
  type Dispatch,
  type Driver,
  deviceLost,
  outOfDeviceMemory,
  type Place,
  type TextureShape,
  texelBytesOf,
} from "../driver.ts";
import { DescriptorSets, Staging } from "./batch.ts";
import {
  ACCESS,
  ASPECT_COLOR,
  BIND_POINT_COMPUTE,
  BUFFER_USAGE,
  FOREVER,
  LAYOUT,
  MEMORY,
  PIPELINE_STAGE,
  QUERY_RESULT_64_BITS,
  QUERY_TIMESTAMP,
  QUEUE_FAMILY_IGNORED,
  RESULT,
  STRUCTURE,
} from "./constants.ts";
import { type OpenDevice, openDevice } from "./device.ts";
import {
  call,
  callElsewhere,
  command,
  type Handle,
  info,
  NULL,
  obtain,
  struct,
  type Value,
  VulkanFailure,
} from "./node-binding.ts";
import {
  type Buffer,
  createBuffer,
  createKernel,
  createTexture,
  type Kernel,
  Owner,
  type Texture,
  WHOLE_IMAGE,
} from "./objects.ts";

const ANY_ACCESS = { srcAccessMask: ACCESS.memoryWrite, dstAccessMask: ACCESS.memoryRead | ACCESS.memoryWrite };

export class VulkanDriver implements Driver<Uint32Array, Buffer, Texture, Kernel> {
  readonly #device: OpenDevice = openDevice();
  readonly device: DeviceFacts = this.#device.facts;
  loss: string | undefined;
  readonly #staging = new Staging(this.#device);
  readonly #descriptorSets = new DescriptorSets(this.#device);
  /** Holds the query pools of one batch. */
  readonly #transient = new Owner(this.#device);
  readonly #commandPool: Handle;
  readonly #commands: Handle;
  readonly #fence: BigUint64Array;
  #isRecording = false;
  readonly #reads: { readonly staged: Uint8Array; readonly into: Uint8Array }[] = [];
  readonly #clocks: Handle[] = [];

  constructor() {
    const { handle, queueFamily } = this.#device;
    const owner = new Owner(this.#device);
    this.#commandPool = owner.create("CommandPool", info(STRUCTURE.commandPool, { flags: 0, queueFamily }));
    const request = info(STRUCTURE.commandBufferAllocate, { commandPool: this.#commandPool, level: 0, count: 1 });
    this.#commands = obtain("vkAllocateCommandBuffers", handle, request);
    this.#fence = BigUint64Array.of(owner.create("Fence", info(STRUCTURE.fence, { flags: 0 })));
  }

  createBuffer(bytes: number): Buffer {
    const usage = BUFFER_USAGE.transfer | BUFFER_USAGE.storage;
    return this.#guarded(() => createBuffer(this.#device, bytes, usage, 0, MEMORY.deviceLocal));
  }

  createTexture(shape: TextureShape): Texture {
    return this.#guarded(() => {
      const texture = createTexture(this.#device, shape);
      const layouts = { oldLayout: LAYOUT.undefined, newLayout: LAYOUT.general };
      const families = { from: QUEUE_FAMILY_IGNORED, to: QUEUE_FAMILY_IGNORED };
      const change = { ...ANY_ACCESS, ...layouts, ...families, image: texture.image, ...WHOLE_IMAGE };
      const [stage, barrier] = [PIPELINE_STAGE.allCommands, info(STRUCTURE.imageMemoryBarrier, change)];
      this.#record("vkCmdPipelineBarrier", stage, stage, 0, 0, NULL, 0, NULL, 1, barrier);
      return texture;
    });
  }

  async createKernel({ resources }: KernelSignature, code: Uint32Array): Promise<Kernel> {
    return this.#guarded(() => createKernel(this.#device, code, resources));
  }

  destroy({ owner }: Buffer | Texture | Kernel): void {
    owner.destroy();
  }

  write(buffer: Buffer, offset: number, bytes: Uint8Array): void {
    const staged = this.#guarded(() => this.#staging.take(bytes.length));
    staged.bytes.set(bytes);
    this.copy(staged, { buffer, offset }, bytes.length);
  }

  read(buffer: Buffer, offset: number, into: Uint8Array): void {
    const staged = this.#guarded(() => this.#staging.take(into.length));
    this.copy({ buffer, offset }, staged, into.length);
    this.#reads.push({ staged: staged.bytes, into });
  }

  copy(from: Place<Buffer>, to: Place<Buffer>, bytes: number): void {
    const region = BigUint64Array.from([from.offset, to.offset, bytes], BigInt);
    this.#inOrder("vkCmdCopyBuffer", from.buffer.handle, to.buffer.handle, 1, region);
  }

  copyTexels(direction: "to texture" | "to buffer", { image, shape }: Texture, buffer: Buffer, rowBytes: number): void {
    const rows = { bufferOffset: 0n, bufferRowLength: rowBytes / texelBytesOf(shape.format), bufferImageHeight: 0 };
    const layers = { aspectMask: ASPECT_COLOR, mipLevel: 0, baseLayer: 0, layerCount: 1 };
    const region = struct({ ...rows, ...layers, x: 0, y: 0, z: 0, width: shape.width, height: shape.height, depth: 1 });
    if (direction === "to buffer")
      this.#inOrder("vkCmdCopyImageToBuffer", image, LAYOUT.general, buffer.handle, 1, region);
    else this.#inOrder("vkCmdCopyBufferToImage", buffer.handle, image, LAYOUT.general, 1, region);
  }

  dispatch(dispatch: Dispatch<Buffer, Texture, Kernel>): void {
    this.#guarded(() => {
      const { kernel, groups, isTimed } = dispatch;
      const set = BigUint64Array.of(this.#describe(dispatch));
      this.#record("vkCmdBindPipeline", BIND_POINT_COMPUTE, kernel.pipeline);
      this.#record("vkCmdBindDescriptorSets", BIND_POINT_COMPUTE, kernel.layout, 0, 1, set, 0, NULL);
      const clock = isTimed && this.#startClock();
      this.#inOrder("vkCmdDispatch", ...groups);
      if (clock) this.#record("vkCmdWriteTimestamp", PIPELINE_STAGE.allCommands, clock, 1);
    });
  }

  async finish(): Promise<number[]> {
    if (!this.#isRecording) return [];
    const { handle, queue } = this.#device;
    const [reads, clocks] = [this.#reads.splice(0), this.#clocks.splice(0)];
    try {
      this.#barrier(PIPELINE_STAGE.host, { ...ANY_ACCESS, dstAccessMask: ACCESS.hostRead });
      call("vkEndCommandBuffer", this.#commands);
      const waits = { waitSemaphoreCount: 0, pWaitSemaphores: NULL, pWaitDstStageMask: NULL };
      const commands = { commandBufferCount: 1, pCommandBuffers: BigUint64Array.of(this.#commands) };
      const submission = info(STRUCTURE.submit, { ...waits, ...commands, signalCount: 0, pSignalSemaphores: NULL });
      call("vkQueueSubmit", queue, 1, submission, this.#fence[0]);
      await callElsewhere("vkWaitForFences", handle, 1, this.#fence, 1, FOREVER);
      call("vkResetFences", handle, 1, this.#fence);
      for (const { staged, into } of reads) into.set(staged);
      return clocks.map((clock) => this.#millisecondsOf(clock));
    } catch (error) {
      throw this.#explain(error);
    } finally {
      this.#isRecording = false;
      call("vkResetCommandPool", handle, this.#commandPool, 0);
      this.#descriptorSets.reset();
      this.#staging.reset();
      this.#transient.destroy();
    }
  }

  trim(): void {
    this.#staging.reset(0);
  }

  #record(name: string, ...args: readonly Value[]): void {
    if (!this.#isRecording) {
      const request = info(STRUCTURE.commandBufferBegin, { flags: 0, pInheritanceInfo: NULL });
      this.#guarded(() => call("vkBeginCommandBuffer", this.#commands, request));
      this.#isRecording = true;
    }
    command(name, this.#commands, ...args);
  }

  /** Records a command that later ones wait for. */
  #inOrder(name: string, ...args: readonly Value[]): void {
    this.#record(name, ...args);
    this.#barrier(PIPELINE_STAGE.allCommands, ANY_ACCESS);
  }

  #barrier(before: number, access: Record<keyof typeof ANY_ACCESS, number>): void {
    const barrier = info(STRUCTURE.memoryBarrier, access);
    this.#record("vkCmdPipelineBarrier", PIPELINE_STAGE.allCommands, before, 0, 1, barrier, 0, NULL, 0, NULL);
  }

  #describe({ kernel, arguments: block, bound }: Dispatch<Buffer, Texture, Kernel>): Handle {
    const staged = this.#staging.take(block.length);
    staged.bytes.set(block);
    const dstSet = this.#descriptorSets.take(kernel.setLayout);
    const writes = [{ ...staged, bytes: block.length }, ...bound].flatMap((each, index) => {
      if (each === undefined) return [];
      const { binding, descriptorType } = kernel.bindings[index];
      const place = { dstSet, binding, element: 0, count: 1, descriptorType };
      const pImageInfo = "view" in each ? struct({ sampler: NULL, view: each.view, layout: LAYOUT.general }) : NULL;
      const pBufferInfo =
        "view" in each ? NULL : BigUint64Array.of(each.buffer.handle, BigInt(each.offset), BigInt(each.bytes));
      return { sType: STRUCTURE.writeDescriptorSet, pNext: NULL, ...place, pImageInfo, pBufferInfo, pTexelView: NULL };
    });
    command("vkUpdateDescriptorSets", this.#device.handle, writes.length, struct(...writes), 0, NULL);
    return dstSet;
  }

  #startClock(): Handle {
    const request = info(STRUCTURE.queryPool, { flags: 0, type: QUERY_TIMESTAMP, count: 2, pipelineStatistics: 0 });
    const clock = this.#transient.create("QueryPool", request);
    this.#clocks.push(clock);
    this.#record("vkCmdResetQueryPool", clock, 0, 2);
    this.#record("vkCmdWriteTimestamp", PIPELINE_STAGE.allCommands, clock, 0);
    return clock;
  }

  #millisecondsOf(clock: Handle): number {
    const { handle, timestampBits, nanosecondsPerTick } = this.#device;
    const ticks = new BigUint64Array(2);
    call("vkGetQueryPoolResults", handle, clock, 0, 2, 16n, ticks, 8n, QUERY_RESULT_64_BITS);
    return (Number(BigInt.asUintN(timestampBits, ticks[1] - ticks[0])) * nanosecondsPerTick) / 1e6;
  }

  #guarded<Result>(action: () => Result): Result {
    try {
      return action();
    } catch (error) {
      throw this.#explain(error);
    }
  }

  #explain(error: unknown): unknown {
    if (!(error instanceof VulkanFailure)) return error;
    const reason = `${error.message}.`;
    switch (error.result) {
      case RESULT.deviceLost:
        this.loss = reason;
        return deviceLost(reason);
      case RESULT.outOfHostMemory:
      case RESULT.outOfDeviceMemory:
      case RESULT.tooManyObjects:
        return outOfDeviceMemory(reason);
      default:
        return bug(error.message);
    }
  }
}
