import { times } from "../../base/collections.ts";
import { constant } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import { isReal, type RealType, type Type } from "../../ir/types.ts";
import { bitsOf, type MachineOp, SMALL_REAL } from "../../legalize/machine.ts";
import { OPCODES } from "./opcodes.ts";
import { shuffleBytes, zipPattern } from "./permute.ts";
import { scalarOperation, wasm } from "./scalars.ts";
import { isContiguous, REGISTER_BYTES, scalarOf, shapeName, Vector, wideningLoad } from "./vector.ts";

// Machine operations on vectors, register by register. A boolean vector is a mask of any width, true as all ones.

function eachRegister(name: string, ...operands: Vector[]): Vector {
  const [{ width, length, registers }] = operands;
  const results = registers.map((_, index) =>
    wasm(
      name,
      "register",
      operands.map((each) => each.registers[index]),
    ),
  );
  return Vector.ofRegisters(width, length, results);
}

export function repeated(scalar: Expr, width: number, length: number): Vector {
  return Vector.ofScalars(
    width,
    times(length, () => scalar),
  );
}

export function maskOfWidth(mask: Vector, width: number): Vector {
  if (mask.width === width) return mask;
  if (mask.width < width) return extendSigned(mask, width);
  return maskOfWidth(mask.width === 8 ? mask.resized(4) : narrow(mask, "s"), width);
}

function extendSigned(vector: Vector, width: number): Vector {
  if (vector.width === width) return vector;
  const doubled = 2 * vector.width;
  const registers = vector.pieces(doubled).map((lanes, index) => {
    if (isContiguous(lanes) && lanes[0].size === vector.width) return wideningLoad(lanes[0], "s");
    const name = `${shapeName(doubled)}.extend_${index % 2 ? "high" : "low"}_${shapeName(vector.width)}_s`;
    return wasm(name, "register", [vector.registers[index >> 1]]);
  });
  return extendSigned(Vector.ofRegisters(doubled, vector.length, registers), width);
}

function narrow({ width, length, registers }: Vector, sign: string): Vector {
  const name = `${shapeName(width / 2)}.narrow_${shapeName(width)}_${sign}`;
  const packed = times(Math.ceil(registers.length / 2), (index) =>
    wasm(name, "register", [registers[2 * index], registers[2 * index + 1] ?? registers[2 * index]]),
  );
  return Vector.ofRegisters(width / 2, length, packed);
}

/** From 4-byte lanes, two at a time. */
function toDoubles(name: string, vector: Vector): Vector {
  const registers = vector.pieces(8).map((lanes) => wasm(name, "register", Vector.ofLanes(4, lanes).registers));
  return Vector.ofRegisters(8, vector.length, registers);
}

/** To 4-byte lanes, which each result holds in its low half. */
function fromDoubles(name: string, vector: Vector): Vector {
  const { lanes } = Vector.ofRegisters(4, 2 * vector.length + 2, [
    ...eachRegister(name, vector).registers,
    vector.registers[0],
  ]);
  return Vector.ofLanes(
    4,
    times(vector.length, (index) => lanes[4 * (index >> 1) + (index & 1)]),
  );
}

/** Adding a number whose last place is 1 leaves the rounded value in the low bits. Conversions are several times slower. */
function roundSmall(vector: Vector, type: RealType): Vector {
  const magic = repeated(constant(type, 3 * SMALL_REAL[type]), vector.width, vector.length);
  return eachRegister(
    `${shapeName(vector.width)}.sub`,
    eachRegister(`${shapeName(vector.width, true)}.add`, vector, magic),
    magic,
  );
}

function dot([a, b, c, d]: readonly Vector[]): Vector {
  const registers = times(Math.ceil((4 * a.length) / REGISTER_BYTES), (index) => {
    const zip = (x: Vector, y: Vector): Expr =>
      shuffleBytes(x.registers[index >> 1], y.registers[index >> 1], zipPattern(2, index & 1));
    return wasm("i32x4.dot_i16x8_s", "register", [zip(a, c), zip(b, d)]);
  });
  return Vector.ofRegisters(4, a.length, registers);
}

export function shiftVector(op: MachineOp, { width, length, registers }: Vector, count: Expr): Vector {
  const shifted = registers.map((register) => wasm(`${shapeName(width)}.${op}`, "register", [register, count]));
  return Vector.ofRegisters(width, length, shifted);
}

/** `from` is the type of the last operand. */
export function vectorOperation(op: MachineOp, type: Type, operands: readonly Vector[], from: Type): Vector {
  const [a, b, c] = operands;
  const width = bitsOf(type) / 8;
  const sign = op.slice(-1);
  switch (op) {
    case "and":
    case "or":
    case "xor":
      return eachRegister(`v128.${op}`, a, maskOfWidth(b, a.width));
    case "not":
      return eachRegister("v128.not", a);
    case "select":
      return choose(maskOfWidth(a, b.width), b, maskOfWidth(c, b.width));
    case "reinterpret":
      return a;
    case "extend_u":
    case "truncate":
      return a.resized(width);
    case "extend_s":
      return extendSigned(a, width);
    case "narrow_s":
    case "narrow_u":
      return narrow(a, sign);
    case "round_small":
      return roundSmall(a, from as RealType);
    case "dot":
      return dot(operands);
    case "q15mulr":
      return eachRegister("i16x8.q15mulr_sat_s", a, b);
    case "convert":
      return type === "f64" ? toDoubles("f64x2.promote_low_f32x4", a) : fromDoubles("f32x4.demote_f64x2_zero", a);
    case "convert_s":
    case "convert_u":
      if (from !== "b32") break;
      return type === "f32"
        ? eachRegister(`f32x4.convert_i32x4_${sign}`, a)
        : toDoubles(`f64x2.convert_low_i32x4_${sign}`, a);
    case "trunc_sat":
      if (type !== "b32") break;
      return from === "f32"
        ? eachRegister("i32x4.trunc_sat_f32x4_s", a)
        : fromDoubles("i32x4.trunc_sat_f64x2_s_zero", a);
    case "min_s":
    case "max_s":
      if (width === 8) return choose(eachRegister(op === "min_s" ? "i64x2.lt_s" : "i64x2.gt_s", a, b), a, b);
      break;
    case "shl":
    case "shr_s":
    case "shr_u":
      return laneByLane(op, type, operands, from);
  }
  const name = `${shapeName(a.width, isReal(from))}.${op}`;
  return OPCODES.has(name) ? eachRegister(name, ...operands) : laneByLane(op, type, operands, from);
}

function choose(mask: Vector, yes: Vector, no: Vector): Vector {
  const isZero = ({ registers }: Vector): boolean =>
    registers.every(
      (each) => each.op === "instruction" && each.name === "v128.const" && each.immediates.every((byte) => byte === 0),
    );
  if (isZero(no)) return eachRegister("v128.and", yes, mask);
  return isZero(yes) ? eachRegister("v128.andnot", no, mask) : eachRegister("v128.bitselect", yes, no, mask);
}

/** For what WebAssembly's vectors lack: division, counting zeros, shifts by lane, and 64-bit conversions. */
function laneByLane(op: MachineOp, type: Type, operands: readonly Vector[], from: Type): Vector {
  const results = times(operands[0].length, (index) =>
    scalarOperation(
      op,
      type,
      operands.map(({ lanes }) => scalarOf(lanes[index], from)),
      from,
    ),
  );
  return Vector.ofScalars(bitsOf(type) / 8, results);
}
