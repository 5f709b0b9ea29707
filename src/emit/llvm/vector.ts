import { nextPowerOfTwo } from "../../base/arithmetic.ts";
import { getOrInsert, times, unique } from "../../base/collections.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Type } from "../../ir/types.ts";
import { BLOCK_BYTES, type NativeTarget } from "./capabilities.ts";
import { bytesOf, shuffled } from "./nodes.ts";
import { isUniform, type Lane, type Lanes, registerOf, scalarOf } from "./registers.ts";

/** Which lane of a vector each place in a row of registers holds. */
export type Order = readonly number[];

/** Vectors of one length in registers, each with its lanes in the same order. */
export interface Aligned {
  readonly registers: readonly (readonly Expr[])[];
  readonly order?: Order;
}

/**
 * A vector of any length, known by where each lane is. Loads and shuffles only change that record, and packing and
 * zipping leave lanes where the instruction puts them, so lanes move only once arithmetic or a store needs them to.
 */
export class Vector {
  readonly type: Type;
  readonly lanes: readonly Lane[];
  readonly target: NativeTarget;
  readonly #registers = new Map<number, readonly Expr[]>();

  constructor(type: Type, lanes: readonly Lane[], target: NativeTarget) {
    this.type = type;
    this.lanes = lanes;
    this.target = target;
  }

  get length(): number {
    return this.lanes.length;
  }

  /** The lanes in a whole register. */
  get capacity(): number {
    return this.target.vectorBytes / bytesOf(this.type);
  }

  with(lanes: readonly Lane[], type: Type = this.type): Vector {
    return new Vector(type, lanes, this.target);
  }

  /** A vector of this length, whose lanes lie in `registers`. */
  heldIn(registers: readonly Expr[], order?: Order): Vector {
    const { type, lanes: count } = registers[0];
    const lanes = new Array<Lane>(this.length);
    for (let place = 0; place < count * registers.length; place++) {
      const lane = order ? order[place] : place;
      if (lane < this.length) lanes[lane] = { base: registers[Math.floor(place / count)], index: place % count };
    }
    return this.with(lanes, type);
  }

  /** Its lanes as they would lie in registers that hold them in that order. */
  inOrder(order: Order | undefined): Vector {
    return order ? this.with(order.map((lane) => this.lanes[lane])) : this;
  }

  scalarAt(lane: number): Expr {
    return scalarOf(this.lanes[lane], this.type);
  }

  /** The lanes, `count` at a time. */
  pieces(count: number): Lanes[] {
    return times(Math.ceil(this.length / count), (piece) => times(count, (at) => this.lanes[piece * count + at]));
  }

  /** In order, `count` lanes to a register. The last may end in junk. */
  registers(count: number): readonly Expr[] {
    return getOrInsert(this.#registers, count, () =>
      (this.#byZipping() ?? this).pieces(count).map((lanes) => registerOf(this.type, lanes, this.target)),
    );
  }

  /** The whole registers that hold these lanes and no others, if there are such. */
  packed(): { registers: Expr[]; order: Order } | undefined {
    const { capacity, lanes } = this;
    const registers = unique(lanes.map(({ base }) => base));
    if (registers.length * capacity !== lanes.length || registers.some((each) => each.lanes !== capacity))
      return undefined;
    const order = new Array<number>(lanes.length).fill(-1);
    for (const [lane, { base, index }] of lanes.entries()) order[registers.indexOf(base) * capacity + index] = lane;
    return order.includes(-1) ? undefined : { registers, order };
  }

  /** Interleaving four sources, or transposing, takes far fewer zips than permutes. */
  #byZipping(): Vector | undefined {
    const { lanes, capacity, length } = this;
    if (this.type === "bool" || length % (2 * capacity) !== 0) return undefined;
    const halves = [0, 1].map((parity) => lanes.filter((_, index) => index % 2 === parity));
    const [evens, odds] = halves.map((half) => new Set(half.map(({ base }) => base)));
    const areScattered = evens.size + odds.size > (2 * length) / Math.min(capacity, 8);
    const areConstant = lanes.every(({ base }) => base.op === "const");
    if (areScattered || areConstant || [...evens].some((base) => odds.has(base))) return undefined;
    const { registers, order } = zip(this.with(halves[0]), this.with(halves[1]));
    return this.heldIn(
      registers,
      order.flatMap((lane) => [2 * lane, 2 * lane + 1]),
    );
  }

  zipped(): Vector {
    return this.#byZipping() ?? this;
  }

  /** As `packed`, and if need be by zipping. */
  arranged(): { registers: Expr[]; order: Order } | undefined {
    return this.packed() ?? this.#byZipping()?.packed();
  }
}

/** The lanes in each register of a vector that does not fill one. */
export function fittingCount(length: number, capacity: number): number {
  return Math.min(capacity, Math.max(nextPowerOfTwo(length), 2));
}

/** Puts vectors into registers of `count` lanes. If they all have their lanes in one order already, they keep it. */
export function align(vectors: readonly Vector[], count: number): Aligned {
  const varying = vectors.filter(({ lanes }) => !isUniform(lanes));
  const layouts = varying.map((each) => (each.capacity === count ? each.arranged() : undefined));
  const order = layouts[0]?.order;
  const agree = order && layouts.every((each) => each?.order.every((lane, place) => lane === order[place]));
  if (!agree) return { registers: vectors.map((each) => each.registers(count)) };
  return {
    registers: vectors.map((each) => layouts[varying.indexOf(each)]?.registers ?? each.registers(count)),
    order,
  };
}

/** Pairs each lane of `a` with that of `b`, block by block. The order is that of the pairs. */
export function zip(a: Vector, b: Vector): { registers: Expr[]; order: Order } {
  const { capacity } = a;
  const half = BLOCK_BYTES / bytesOf(a.type) / 2;
  const {
    registers: [firsts, seconds],
    order,
  } = align([a, b], capacity);
  const places = [0, half].map((start) => times(capacity / 2, (at) => 2 * (at - (at % half)) + start + (at % half)));
  return {
    registers: firsts.flatMap((first, index) =>
      places.map((each) =>
        shuffled(
          first,
          seconds[index],
          each.flatMap((place) => [place, capacity + place]),
        ),
      ),
    ),
    order: firsts.flatMap((_, index) =>
      places.flat().map((place) => order?.[index * capacity + place] ?? index * capacity + place),
    ),
  };
}
