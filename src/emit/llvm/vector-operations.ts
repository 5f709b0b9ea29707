import { times } from "../../base/collections.ts";
import { constant } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Type } from "../../ir/types.ts";
import type { MachineOp } from "../../legalize/machine.ts";
import { BLOCK_BYTES } from "./capabilities.ts";
import { bitcast, bytesOf, cast, llvm, zeros } from "./nodes.ts";
import { operation } from "./operations.ts";
import { isContiguous, isUniform, type Lane, registerOf } from "./registers.ts";
import { align, fittingCount, type Order, type Vector, zip } from "./vector.ts";

// Machine operations on vectors, register by register.

export function vectorOperation(op: MachineOp, type: Type, operands: readonly Vector[]): Vector {
  const [a, b, c, d] = operands;
  const last = operands[operands.length - 1];
  const own = a.target.intrinsics[`${op}.${last.type}`];
  if (own && (op === "narrow_s" || op === "narrow_u")) return pack(own, type, a);
  if (own && (op === "dot" || op === "dot_us")) {
    const left = a.type === b.type ? pairs(a, c) : extendUnsigned(pairs(a, c).zipped(), b.type, b.capacity);
    return dot(own, type, left, pairs(b, d), a);
  }
  if (op === "div_s" || op === "div_u" || op === "rem_s" || op === "rem_u") {
    // No vector unit divides integers, and a junk lane might trap.
    const quotientAt = (lane: number): Expr => operation(op, type, [a.scalarAt(lane), b.scalarAt(lane)]);
    return a.with(times(a.length, (lane) => ({ base: quotientAt(lane), index: 0 })));
  }
  if (own && bytesOf(type) === bytesOf(last.type)) {
    return eachRegister(operands, a.capacity, (args) => callOwn(own, { type, lanes: a.capacity }, args));
  }
  const count = fittingCount(a.length, capacityFor(type, operands));
  if (op === "extend_u") return extendUnsigned(a, type, count);
  if (op === "truncate" && a.length * bytesOf(a.type) >= BLOCK_BYTES) return truncate(a, type);
  return eachRegister(operands, count, (args) => operation(op, type, args));
}

/** Masks alone stay in the registers that their comparisons made. */
function capacityFor(type: Type, operands: readonly Vector[]): number {
  const { vectorBytes } = operands[0].target;
  const types = [type, ...operands.map((each) => each.type)];
  if (types.some((each) => each !== "bool")) return vectorBytes / Math.max(...types.map(bytesOf));
  return Math.max(vectorBytes / 8, ...operands.map(({ lanes }) => lanes[0].base.lanes));
}

function eachRegister(operands: readonly Vector[], count: number, build: (args: Expr[]) => Expr): Vector {
  const { registers, order } = align(operands, count);
  return operands[0].heldIn(
    registers[0].map((_, index) => build(registers.map((each) => each[index]))),
    order,
  );
}

/** AVX-512's conversion also takes a value for masked lanes, a mask, and the code for the usual rounding. */
function callOwn(name: string, shape: Pick<Expr, "type" | "lanes">, args: readonly Expr[]): Expr {
  const extra = name.includes(".mask.") ? [zeros(shape), constant("b16", -1), constant("b32", 4)] : [];
  return llvm(`@llvm.${name}`, shape, ...args, ...extra);
}

/** Whether a lane is fetched by itself, with no neighbour. */
function standsAlone(lane: Lane | undefined): boolean {
  return !lane || (lane.extent ? lane.extent.high - lane.extent.low === 1 : lane.base.lanes === 1);
}

/** Lanes that must be shuffled anyway get their zeros from the same shuffle. */
function extendUnsigned(vector: Vector, type: Type, count: number): Vector {
  const padding = new Array<Lane>(bytesOf(type) / bytesOf(vector.type) - 1).fill({
    base: constant(vector.type, 0),
    index: 0,
  });
  const pieces = vector.pieces(count);
  const isPlain = pieces.every((lanes) => isContiguous(lanes) || isUniform(lanes) || lanes.every(standsAlone));
  const packed = isPlain ? undefined : vector.packed();
  if (packed && padding.length === 1) {
    const { registers, order } = zip(vector, vector.with(vector.lanes.map(() => padding[0])));
    return vector.heldIn(
      registers.map((each) => bitcast(each, type)),
      order,
    );
  }
  if (isPlain) return vector.heldIn(vector.registers(count).map((each) => cast("zext", each, type)));
  const padded = pieces.map((lanes) => lanes.flatMap((lane) => [lane, ...padding]));
  return vector.heldIn(padded.map((lanes) => bitcast(registerOf(vector.type, lanes, vector.target), type)));
}

function truncate(vector: Vector, type: Type): Vector {
  const ratio = bytesOf(vector.type) / bytesOf(type);
  const held = eachRegister([vector], fittingCount(vector.length, vector.capacity), ([register]) => register);
  return vector.with(
    held.lanes.map(({ base, index }) => ({ base: bitcast(base, type), index: index * ratio })),
    type,
  );
}

/** Two registers narrow into one, a block of the first and then a block of the second. */
function pack(name: string, type: Type, vector: Vector): Vector {
  const { capacity, length } = vector;
  const {
    registers: [wide],
    order,
  } = align([vector], capacity);
  const perBlock = BLOCK_BYTES / bytesOf(vector.type);
  const packed = times(Math.ceil(wide.length / 2), (pair) =>
    callOwn(name, { type, lanes: 2 * capacity }, [wide[2 * pair], wide[2 * pair + 1] ?? wide[2 * pair]]),
  );
  const packedOrder = times(2 * capacity * packed.length, (place) => {
    const block = Math.floor((place % (2 * capacity)) / perBlock);
    const register = 2 * Math.floor(place / (2 * capacity)) + (block % 2);
    const source = register * capacity + (block >> 1) * perBlock + (place % perBlock);
    return source < length ? (order?.[source] ?? source) : length;
  });
  return vector.heldIn(packed, packedOrder);
}

/** Each lane of `a` and then that of `b`. */
function pairs(a: Vector, b: Vector): Vector {
  return a.with(a.lanes.flatMap((lane, index) => [lane, b.lanes[index]]));
}

function dot(name: string, type: Type, left: Vector, right: Vector, model: Vector): Vector {
  const { capacity } = left;
  const [lefts, rights] = [left, right].map((side) => pairedRegisters(side));
  const varying = [lefts, rights].flatMap((each) => (each.isUniform ? [] : [each.order]));
  const [order] = varying;
  const agree = varying.every((each) => each?.join() === order?.join());
  const [a, b] = agree ? [lefts.registers, rights.registers] : [left.registers(capacity), right.registers(capacity)];
  const count = Math.max(a.length, b.length);
  const sums = times(count, (index) =>
    callOwn(name, { type, lanes: capacity / 2 }, [a[index] ?? a[0], b[index] ?? b[0]]),
  );
  return model.heldIn(sums, agree ? order : undefined);
}

/** Pairs in registers. Zipping is the cheapest way there for halves that lie in whole registers, or could be loaded so. */
function pairedRegisters(side: Vector): { registers: readonly Expr[]; order?: Order; isUniform?: boolean } {
  const { capacity } = side;
  const [a, b] = [0, 1].map((parity) => side.with(side.lanes.filter((_, index) => index % 2 === parity)));
  if (isUniform(a.lanes) && isUniform(b.lanes)) {
    return { registers: side.with(times(capacity, (at) => side.lanes[at % 2])).registers(capacity), isUniform: true };
  }
  const packed = side.packed();
  if (
    packed?.order.every(
      (lane, place) => lane === packed.order[place - (place % 2)] + (place % 2) && lane % 2 === place % 2,
    )
  )
    return {
      registers: packed.registers,
      order: packed.order.filter((lane) => lane % 2 === 0).map((lane) => lane / 2),
    };
  const isWhole = (half: Vector): boolean =>
    isUniform(half.lanes) || half.packed() !== undefined || half.pieces(capacity).every(isContiguous);
  const zips = a.length % capacity === 0 && isWhole(a) && isWhole(b) && !isContiguous(side.lanes);
  return zips ? zip(a, b) : { registers: side.registers(capacity) };
}

/** Whether any lane of a mask is true. */
export function anyLane(mask: Vector): Expr {
  const count = fittingCount(mask.length, capacityFor("bool", [mask]));
  // Junk at the end of the last register must not count, so lanes repeat to fill it.
  const filled = mask.with(times(count * Math.ceil(mask.length / count), (lane) => mask.lanes[lane % mask.length]));
  const joined = filled.registers(count).reduce((a, b) => operation("or", "bool", [a, b]));
  return llvm(`@llvm.vector.reduce.or.v${count}i1`, { type: "bool", lanes: 1 }, joined);
}
