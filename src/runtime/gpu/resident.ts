/**
 * Data on a device goes through the ordinary checks of arguments and results as a stand-in: a typed array of the
 * same length, which nothing reads or writes. Its pages are never touched, but it tells the garbage collector how
 * much a resident result weighs.
 */
import { getOrInsert } from "../../base/collections.ts";
import type { Samples } from "../../base/elements.ts";
import { refuse } from "../refusals.ts";
import { deviceLost } from "./driver.ts";
import type { Gpu } from "./gpu.ts";
import { bytesOf, type DeviceRows, download } from "./rows.ts";

/** What a stand-in's memory stands for. */
export type Holding = { readonly gpu: Gpu } & (
  | { /** By the byte offset of each plane. */ readonly planes: Map<number, DeviceRows> }
  | HeldTexture
);

export interface HeldTexture {
  readonly texture: unknown;
  /** Is called once the call is over. If that failed, it throws where the texture was the cause. */
  settle(hasFailed: boolean): void | Promise<void>;
}

const holdings = new WeakMap<ArrayBufferLike, Holding>();

export function holdingOf({ buffer }: Samples): Holding | undefined {
  return holdings.get(buffer);
}

export function standFor({ buffer }: Samples, holding: Holding): void {
  holdings.set(buffer, holding);
}

/** Makes `rows` the contents of the plane that `standIn` stands for. */
export function keep(gpu: Gpu, standIn: Samples, rows: DeviceRows): "kept" {
  const { planes } = getOrInsert(holdings, standIn.buffer, () => {
    const planes = new Map<number, DeviceRows>();
    gpu.giveAfter(standIn.buffer, buffersIn(planes));
    return { gpu, planes };
  }) as Extract<Holding, { planes: unknown }>;
  const earlier = planes.get(standIn.byteOffset);
  if (earlier) gpu.give(earlier.buffer);
  planes.set(standIn.byteOffset, rows);
  return "kept";
}

const buffersIn = (planes: ReadonlyMap<number, DeviceRows>) => () =>
  Array.from(planes.values(), ({ buffer }) => buffer);

interface Leaf {
  readonly data: Samples;
}

/** A result that stays on its GPU. It has the fields of an ordinary one, but for `data`. */
export class ResidentResult {
  readonly #standIn: Leaf;

  private constructor(standIn: Leaf) {
    this.#standIn = standIn;
    for (const [key, value] of Object.entries(standIn)) {
      // A later call with `into` may change a frame's colour space.
      const field = typeof value === "object" ? { get: () => structuredClone(Reflect.get(standIn, key)) } : { value };
      if (key !== "data") Object.defineProperty(this, key, { ...field, enumerable: true });
    }
  }

  static of(standIn: unknown): ResidentResult {
    return new ResidentResult(standIn as Leaf);
  }

  /** What tells of `value`'s element type and sizes, be it resident or not. */
  static described(value: unknown): unknown {
    return value instanceof ResidentResult ? value.#standIn : value;
  }

  /** The ordinary result that stands in for `value` on `gpu`, or else `value` itself. */
  static standInFor(value: unknown, gpu: Gpu, path: string): unknown {
    if (!(value instanceof ResidentResult)) return value;
    const home = (holdingOf(value.#standIn.data) as Holding).gpu;
    if (home.driver.loss !== undefined) throw deviceLost(home.driver.loss);
    if (home !== gpu) refuse("resident-elsewhere", `${path} is resident on another target.`, READ_IT);
    return value.#standIn;
  }

  get data(): never {
    return refuse("resident-elsewhere", "A resident result's data is on its GPU.", READ_IT);
  }

  /** Copies it to an ordinary result. */
  read(): Promise<Leaf> {
    const { gpu, planes } = holdingOf(this.#standIn.data) as Extract<Holding, { planes: unknown }>;
    const { data: standIn, ...fields } = this.#standIn;
    return gpu.inTurn(async () => {
      const data = new (standIn.constructor as new (length: number) => Samples)(standIn.length);
      const finishers: (() => void)[] = [];
      try {
        for (const [offset, from] of planes)
          finishers.push(
            download(gpu.driver, from, bytesOf(data).subarray(offset, offset + from.rows * from.rowBytes)),
          );
      } finally {
        await gpu.driver.finish();
      }
      for (const finish of finishers) finish();
      return { data, ...structuredClone(fields) };
    });
  }
}

const READ_IT = "Use `await result.read()` in its place.";
