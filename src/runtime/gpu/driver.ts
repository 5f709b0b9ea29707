import { CalotypeError } from "../../base/errors.ts";
import type { GpuCapabilities } from "../../base/gpu-capabilities.ts";
import type { KernelSignature } from "../../base/gpu-signature.ts";

/**
 * All that the runtime asks of a graphics API. Commands take effect in the order in which they are given, and none
 * need start before `finish`. Offsets and sizes count bytes.
 */
export interface Driver<Code = unknown, Buffer = unknown, Texture = unknown, Kernel = unknown> {
  readonly device: DeviceFacts;
  /** Why the device no longer works, once that is known. */
  readonly loss: string | undefined;

  /** Its size is a multiple of 4, and its contents are undefined. */
  createBuffer(bytes: number): Buffer;
  createTexture(shape: TextureShape): Texture;
  createKernel(signature: KernelSignature, code: Code): Promise<Kernel>;
  /** No unfinished command may use it. */
  destroy(object: Buffer | Texture | Kernel): void;

  /** Takes a copy of `bytes` at once. `offset` is a multiple of 4, and the rest of the last word is undefined. */
  write(buffer: Buffer, offset: number, bytes: Uint8Array): void;
  /** `into` is filled by the time that `finish` resolves. `offset` is a multiple of 4. */
  read(buffer: Buffer, offset: number, into: Uint8Array): void;
  copy(from: Place<Buffer>, to: Place<Buffer>, bytes: number): void;
  copyTexels(direction: "to texture" | "to buffer", texture: Texture, buffer: Buffer, rowBytes: number): void;
  dispatch(dispatch: Dispatch<Buffer, Texture, Kernel>): void;
  /** Waits for every command, and gives the milliseconds that each timed dispatch took. */
  finish(): Promise<number[]>;
  /** Lets go of the memory that the driver keeps for transfers. No command is unfinished. */
  trim(): void;
}

export interface DeviceFacts {
  readonly name: string;
  readonly capabilities: GpuCapabilities;
  readonly bufferBytes: number;
  readonly bindingBytes: number;
  /** A binding starts at a multiple of this many bytes. */
  readonly bindingAlignment: number;
  /** The most workgroups along one axis of a dispatch. */
  readonly groups: number;
  readonly textureSide: number;
  readonly timestamps: boolean;
}

export interface TextureShape {
  /** WebGPU's name for it. */
  readonly format: string;
  readonly width: number;
  readonly height: number;
  readonly isWritten: boolean;
}

export interface Place<Buffer = unknown> {
  readonly buffer: Buffer;
  readonly offset: number;
}

export interface Window<Buffer = unknown> extends Place<Buffer> {
  readonly bytes: number;
}

export interface Dispatch<Buffer, Texture, Kernel> {
  readonly kernel: Kernel;
  /** Copied at once. */
  readonly arguments: Uint8Array;
  /** For each of the signature's resources. A sampler belongs to its kernel, and takes nothing. */
  readonly bound: readonly (Window<Buffer> | Texture | undefined)[];
  readonly groups: readonly number[];
  readonly isTimed: boolean;
}

export function texelBytesOf(format: string): number {
  const [channels, bits] = format.split(/(\d+)/);
  return (channels.length * Number(bits)) / 8;
}

export function deviceLost(reason: string): CalotypeError {
  const remedy = "Call `compile` again, which opens a new device. Resident results are gone.";
  return new CalotypeError({ code: "device-lost", message: `The GPU device was lost: ${reason}`, remedy });
}

export function outOfDeviceMemory(detail: string): CalotypeError {
  const remedy = "Work on the data in parts, and pass `into` so that resident results are reused.";
  return new CalotypeError({ code: "out-of-memory", message: `The GPU has no room for this call: ${detail}`, remedy });
}
