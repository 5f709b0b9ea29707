import { getOrInsert, WeakValueMap } from "../../base/collections.ts";
import { CalotypeError } from "../../base/errors.ts";
import type { Kernel } from "../../base/gpu-kernel.ts";
import { warnOnce } from "../../base/support.ts";
import { refuse } from "../refusals.ts";
import { takingTurns } from "../turns.ts";
import { type DeviceFacts, type Driver, deviceLost, type TextureShape } from "./driver.ts";
import { KEPT_ROUNDS, Pool, sizeClassOf } from "./pool.ts";

/** A device that has had no call for this long gets its spare memory back. */
const IDLE_MILLISECONDS = 10_000;

/** The driver's kernel lives as long as this does. */
export interface CachedKernel {
  readonly created: Promise<unknown>;
}

/** An open device, which all pipelines of a target share: its memory, its kernels and its queue of calls. */
export class Gpu<Code = unknown> {
  readonly driver: Driver<Code>;
  readonly facts: DeviceFacts;
  readonly #emit: (kernel: Kernel) => Code;
  readonly #pool = new Pool<unknown>((object) => this.driver.destroy(object));
  readonly #kernels = new WeakValueMap<string, CachedKernel>();
  readonly #collected = new FinalizationRegistry<() => void>((release) => release());
  readonly #turns = takingTurns();
  #idleTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(driver: Driver<Code>, emit: (kernel: Kernel) => Code, facts: DeviceFacts = driver.device) {
    this.driver = driver;
    this.facts = facts;
    this.#emit = emit;
  }

  /** Pipelines that have a kernel in common share it. */
  kernelFor(kernel: Kernel): CachedKernel {
    return getOrInsert(this.#kernels, kernel.signature.name, () => {
      const cached = { created: this.driver.createKernel(kernel.signature, this.#emit(kernel)) };
      this.#collected.register(cached, this.#destroyerOf(cached.created));
      return cached;
    });
  }

  takeBuffer(bytes: number): unknown {
    const { bufferBytes } = this.facts;
    if (!(bytes <= bufferBytes)) refuseSize(`a buffer of ${bytes} bytes`, `${bufferBytes} bytes`);
    const size = Math.min(sizeClassOf(bytes), bufferBytes);
    return this.#pool.take(size, () => this.driver.createBuffer(size));
  }

  checkTextureSize(width: number, height: number): [number, number] {
    const { textureSide } = this.facts;
    if (Math.max(width, height) > textureSide) refuseSize(`a ${width}×${height} texture`, `${textureSide} a side`);
    return [width, height];
  }

  takeTexture(shape: TextureShape): unknown {
    this.checkTextureSize(shape.width, shape.height);
    return this.#pool.take(JSON.stringify(shape), () => this.driver.createTexture(shape));
  }

  /** Commands run in order, so later ones may reuse it at once. */
  give(object: unknown): void {
    this.#pool.give(object);
  }

  /** Gives back whatever `objects` holds by the time that `owner` is collected. */
  giveAfter(owner: object, objects: () => Iterable<unknown>): void {
    this.#collected.register(owner, this.#giverOf(objects));
  }

  /** Has the device alone for `action`, which must leave no command unfinished. Without memory, it gets a second try. */
  inTurn<Value>(action: () => Promise<Value>): Promise<Value> {
    const attempt = async (triesLeft: number): Promise<Value> => {
      if (this.driver.loss !== undefined) throw deviceLost(this.driver.loss);
      try {
        return await action();
      } catch (error) {
        if (!(error instanceof CalotypeError && error.code === "out-of-memory")) throw error;
        // This also rids the pool of any buffer that found no memory.
        this.#freeSpares();
        if (triesLeft === 0) throw error;
        return attempt(triesLeft - 1);
      }
    };
    return this.#turns(() =>
      attempt(1).finally(() => {
        this.#pool.trim(KEPT_ROUNDS);
        this.#trimWhenIdle();
      }),
    );
  }

  #freeSpares(): void {
    this.#pool.trim();
    this.driver.trim();
  }

  #trimWhenIdle(): void {
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => this.#turns(async () => this.#freeSpares()), IDLE_MILLISECONDS);
    this.#idleTimer.unref?.();
  }

  // These closures are made apart from their callers', so that they do not keep the owner alive.
  #giverOf(objects: () => Iterable<unknown>): () => void {
    return () => {
      for (const object of objects()) this.give(object);
      this.#trimWhenIdle();
    };
  }

  #destroyerOf(created: Promise<unknown>): () => void {
    return () => this.#turns(async () => this.driver.destroy(await created)).catch(() => undefined);
  }
}

export function refuseSize(needed: string, limit: string): never {
  const remedy = "Work on the data in parts, or choose a CPU target.";
  refuse("too-large", `The call needs ${needed}, and the GPU's limit is ${limit}.`, remedy);
}

/** Makes the function that gives a target's one device. It opens another once that is lost, or failed to open. */
export function sharedGpu<Code>(open: () => Promise<Gpu<Code>>): () => Promise<Gpu<Code>> {
  const inTurn = takingTurns();
  let gpu: Gpu<Code> | undefined;
  return () =>
    inTurn(async () => {
      if (!gpu || gpu.driver.loss !== undefined) gpu = await open();
      const fault = knownFaultOf(gpu.facts);
      if (fault) warnOnce("calotype-untested", fault);
      return gpu;
    });
}

export function knownFaultOf({ name }: DeviceFacts): string | undefined {
  const mesa = Number(/llvmpipe.*Mesa (\d+)/.exec(name)?.[1]);
  const effect = "Old versions end loops after 65,535 steps, which gives wrong results. Version 26 does not.";
  return mesa < 26 ? `The GPU is the software driver of Mesa ${mesa}. ${effect}` : undefined;
}
