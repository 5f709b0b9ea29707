import { getOrInsert, times } from "../../base/collections.ts";
import type { Constant, Expr } from "../../ir/expr.ts";
import type { Type } from "../../ir/types.ts";
import { type Byte, permute, registerConstant, shuffleBytes, zipPattern } from "./permute.ts";
import { access, loadScalar, type Place, scalarOperation, wasm, wasmTypeOf } from "./scalars.ts";

/** `size` bytes from byte `byte` of a register, of a scalar, or of the memory at an address. Zeros lie above them. */
export interface Lane extends Place {
  readonly from: "register" | "scalar" | "memory";
  readonly size: number;
}

export const REGISTER_BYTES = 16;

export function shapeName(width: number, isReal = false): string {
  return `${isReal ? "f" : "i"}${8 * width}x${REGISTER_BYTES / width}`;
}

/**
 * A vector of any length, known by where each lane's bytes are. Shuffling, loading, zero-extending and truncating
 * only change that record, so a chain of them costs one load or one permute, at the point where arithmetic needs it.
 */
export class Vector {
  /** The bytes in a lane. */
  readonly width: number;
  readonly length: number;
  #lanes: readonly Lane[] | undefined;
  #registers: readonly Expr[] | undefined;

  private constructor(width: number, length: number) {
    this.width = width;
    this.length = length;
  }

  static ofLanes(width: number, lanes: readonly Lane[]): Vector {
    const vector = new Vector(width, lanes.length);
    vector.#lanes = lanes;
    return vector;
  }

  static ofRegisters(width: number, length: number, registers: readonly Expr[]): Vector {
    const vector = new Vector(width, length);
    vector.#registers = registers;
    return vector;
  }

  static ofScalars(width: number, scalars: readonly Expr[]): Vector {
    return Vector.ofLanes(
      width,
      scalars.map((base) => ({ from: "scalar", base, byte: 0, size: width })),
    );
  }

  get lanes(): readonly Lane[] {
    const { width } = this;
    this.#lanes ??= times(this.length, (index): Lane => {
      const base = this.registers[Math.floor((index * width) / REGISTER_BYTES)];
      return { from: "register", base, byte: (index * width) % REGISTER_BYTES, size: width };
    });
    return this.#lanes;
  }

  /** The last may end in junk. */
  get registers(): readonly Expr[] {
    this.#registers ??= this.#byZipping() ?? this.pieces().map((lanes) => registerFor(lanes, this.width));
    return this.#registers;
  }

  /** The lanes, a register's worth at a time. */
  pieces(width: number = this.width): (readonly Lane[])[] {
    const count = REGISTER_BYTES / width;
    return times(Math.ceil(this.length / count), (index) => this.lanes.slice(index * count, (index + 1) * count));
  }

  zipped(): Vector {
    const registers = this.#byZipping();
    return registers ? Vector.ofRegisters(this.width, this.length, registers) : this;
  }

  /** Zero-extends or truncates. */
  resized(width: number): Vector {
    // A blend of registers is better made once, at its own width, than in each piece of a wider vector.
    const isBlend =
      width > this.width &&
      this.lanes.every(({ from }) => from === "register") &&
      new Set(this.pieces(width)[0].map(({ base }) => base)).size > 1;
    if (isBlend) return Vector.ofRegisters(this.width, this.length, this.registers).resized(width);
    return Vector.ofLanes(
      width,
      this.lanes.map((lane) => (lane.size > width ? { ...lane, size: width } : lane)),
    );
  }

  /** Interleaving four sources, or transposing, takes far fewer zips than permutes. */
  #byZipping(): Expr[] | undefined {
    const { width, length, lanes } = this;
    if ((length * width) % (2 * REGISTER_BYTES) !== 0) return undefined;
    const halves = [0, 1].map((parity) => lanes.filter((_, index) => index % 2 === parity));
    const [evens, odds] = halves.map((half) => new Set(half.slice(0, REGISTER_BYTES / width).map(({ base }) => base)));
    const isGather = new Set(lanes.map(({ base }) => base)).size > length / 2;
    if (isGather || evens.size + odds.size < 3 || [...evens].some((base) => odds.has(base))) return undefined;
    const [a, b] = halves.map((half) => Vector.ofLanes(width, half).registers);
    return a.flatMap((register, index) =>
      [0, 1].map((half) => shuffleBytes(register, b[index], zipPattern(width, half))),
    );
  }
}

/** One lane as a scalar of `type`. */
export function scalarOf(lane: Lane, type: Type): Expr {
  const { from, base, byte, size } = lane;
  const isReal = type === "f32" || type === "f64";
  const own: Type = isReal ? type : (`b${8 * size}` as Type);
  const extract = `${shapeName(size, isReal)}.extract_lane${size < 4 ? "_u" : ""}`;
  const value =
    from === "memory"
      ? loadScalar(own, size, lane)
      : from === "scalar" && wasmTypeOf(base.type) === wasmTypeOf(own)
        ? base
        : wasm(extract, size < 4 ? "b32" : own, [from === "scalar" ? splat(base, size) : base], [byte / size]);
  return isReal || own === type ? value : scalarOperation("extend_u", type, [value], own);
}

/** A lane may hold fewer bytes than the scalar has. */
function splat(scalar: Expr, width: number): Expr {
  const loaded = scalar.op === "instruction" && /^[if](32|64)\.load$/.exec(scalar.name);
  if (loaded && Number(loaded[1]) === 8 * width)
    return wasm(`v128.load${loaded[1]}_splat`, "register", scalar.args, scalar.immediates);
  const type = wasmTypeOf(scalar.type);
  const size = type === "i32" ? Math.min(width, 4) : type === "f32" ? 4 : 8;
  return wasm(`${shapeName(size, type[0] === "f")}.splat`, "register", [scalar]);
}

const encodings = new WeakMap<Constant, Uint8Array>();

function bytesOf(value: Constant): Uint8Array {
  return getOrInsert(encodings, value, () => {
    if (value.type === "f32" || value.type === "f64")
      return new Uint8Array((value.type === "f32" ? Float32Array : Float64Array).of(value.value).buffer);
    return new Uint8Array(BigInt64Array.of(BigInt(value.value)).buffer);
  });
}

/** Whether the lanes lie side by side in memory, in order. */
export function isContiguous(lanes: readonly Lane[]): boolean {
  const [{ base, byte, size }] = lanes;
  return lanes.every(
    (lane, index) =>
      lane.from === "memory" && lane.base === base && lane.size === size && lane.byte === byte + index * size,
  );
}

export function wideningLoad(first: Lane, sign: string): Expr {
  return access(`v128.load${8 * first.size}x${8 / first.size}_${sign}`, "register", first);
}

function loadBytes(place: Place, count: number): Expr {
  return access(count > 8 ? "v128.load" : count > 4 ? "v128.load64_zero" : "v128.load32_zero", "register", place);
}

function registerFor(lanes: readonly Lane[], width: number): Expr {
  const [first] = lanes;
  if (isContiguous(lanes) && first.size === width) return loadBytes(first, lanes.length * width);
  if (isContiguous(lanes) && 2 * first.size === width) return wideningLoad(first, "u");
  if (
    first.size === width &&
    lanes.every(({ base, byte, size }) => base === first.base && byte === first.byte && size === width)
  ) {
    if (first.from === "memory") return access(`v128.load${8 * width}_splat`, "register", first);
    if (
      first.from === "scalar" &&
      first.base.op !== "const" &&
      wasmTypeOf(first.base.type).endsWith(width === 8 ? "64" : "32")
    )
      return splat(first.base, width);
  }
  const windows = windowsOf(lanes);
  const isScattered = new Set(windows.values()).size > Math.max(lanes.length / 2, 1);
  if (isScattered && windows.size === lanes.length) return gather(lanes, width);
  return permute(
    times(REGISTER_BYTES, (at): Byte => {
      const [lane, within] = [lanes[Math.floor(at / width)], at % width];
      if (!lane || within >= lane.size) return lane && 0;
      if (lane.from === "register") return { register: lane.base, at: lane.byte + within };
      if (lane.from === "scalar") {
        const size = wasmTypeOf(lane.base.type).endsWith("64") ? 8 : Math.min(lane.size, 4);
        return lane.base.op === "const"
          ? bytesOf(lane.base)[within]
          : { register: splat(lane.base, size), at: at - within - ((at - within) % size) + within };
      }
      const window = windows.get(Math.floor(at / width)) as Window;
      return { register: loadBytes(window, window.length), at: lane.byte - window.byte + within };
    }),
  );
}

interface Window extends Place {
  length: number;
}

/** Covers the lanes that lie in memory with as few register-sized loads as will do. */
function windowsOf(lanes: readonly Lane[]): Map<number, Window> {
  const windows = new Map<number, Window>();
  const latest = new Map<Expr, Window>();
  const inMemory = [...lanes.keys()].filter((index) => lanes[index].from === "memory");
  for (const index of inMemory.sort((a, b) => lanes[a].byte - lanes[b].byte)) {
    const { base, byte, size } = lanes[index];
    const open = latest.get(base);
    const window = open && byte + size - open.byte <= REGISTER_BYTES ? open : { base, byte, length: 0 };
    window.length = Math.max(window.length, byte + size - window.byte);
    latest.set(base, window);
    windows.set(index, window);
  }
  return windows;
}

function gather(lanes: readonly Lane[], width: number): Expr {
  const [first] = lanes;
  const loadsAlone = first.size >= 4;
  return lanes.reduce(
    (sofar, lane, index) => {
      if (index === 0 && loadsAlone) return sofar;
      return access(`v128.load${8 * lane.size}_lane`, "register", lane, [sofar], (index * width) / lane.size);
    },
    loadsAlone ? loadBytes(first, first.size) : registerConstant(times(REGISTER_BYTES, () => 0)),
  );
}
