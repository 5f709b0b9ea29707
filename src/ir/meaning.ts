import { bug } from "../base/errors.ts";
import { isElementary, type Operator } from "./operators.ts";
import type { Type } from "./types.ts";

/** A boolean is 0 or 1. An integer is a bigint only where a double cannot be trusted with it. */
export type Scalar = number | bigint;

/** The one definition of each operator, for the interpreter and for constant folding. `type` is the first operand's. */
export function applyOperator(op: Operator, type: Type, operands: readonly Scalar[]): Scalar {
  const [a, b] = operands;
  switch (op) {
    case "select":
      return operands[a ? 1 : 2];
    case "mux":
      return operands[1 + Number(a)];
    case "likely":
      return a;
    case "not":
      return a ? 0 : 1;
    case "and":
      return a && b;
    case "or":
      return a || b;
    case "eq":
      return Number(a <= b && a >= b);
    case "lt":
      return Number(a < b);
    case "le":
      return Number(a <= b);
    case "toF32":
      return type === "int" ? integerToF32(a) : Math.fround(Number(a));
    case "toF64":
      return Number(a);
    case "toInt":
      return Math.min(Math.max(roundToEven(Number(a)) || 0, Number(b)), Number(operands[2])) + 0;
    case "toBits":
    case "f32FromBits":
    case "f64FromBits":
      return reinterpret(op, type, a);
  }
  if (type === "int") return applyToIntegers(op, a, b);
  const result = applyToReals(op, a as number, b as number);
  return type === "f32" ? Math.fround(result) : result;
}

export function roundToEven(value: number): number {
  const up = Math.round(value);
  return up - value === 0.5 && up % 2 !== 0 ? up - 1 : up;
}

function applyToReals(op: Operator, a: number, b: number): number {
  switch (op) {
    case "add":
      return a + b;
    case "sub":
      return a - b;
    case "mul":
      return a * b;
    case "divide":
      return a / b;
    case "neg":
      return -a;
    case "fmod":
      return a % b;
    case "nearest":
      return roundToEven(a);
    case "min":
    case "max":
    case "pow":
    case "hypot":
    case "atan2":
      return Math[op](a, b);
    case "abs":
    case "sqrt":
    case "floor":
    case "ceil":
    case "trunc":
    case "round":
      return Math[op](a);
    default:
      return isElementary(op) ? Math[op](a) : bug(`${op} does not take reals`);
  }
}

function applyToIntegers(op: Operator, a: Scalar, b: Scalar = 0): Scalar {
  if (typeof a === "number" && typeof b === "number" && EXACT_IN_DOUBLES.has(op)) {
    const result = applyToReals(op, a, b);
    if (Number.isSafeInteger(result)) return result + 0;
  }
  return demote(applyToBigInts(op, BigInt(a), BigInt(b)));
}

const EXACT_IN_DOUBLES: ReadonlySet<Operator> = new Set(["add", "sub", "mul", "neg", "abs", "min", "max"]);

function applyToBigInts(op: Operator, a: bigint, b: bigint): bigint {
  switch (op) {
    case "add":
      return a + b;
    case "sub":
      return a - b;
    case "mul":
      return a * b;
    case "neg":
      return -a;
    case "abs":
      return a < 0n ? -a : a;
    case "min":
      return a < b ? a : b;
    case "max":
      return a > b ? a : b;
    case "div":
      return b === 0n ? 0n : (a - applyToBigInts("mod", a, b)) / b;
    case "mod":
      return b === 0n ? 0n : ((a % b) + b) % b;
    case "rem":
      return b === 0n ? 0n : a % b;
    case "bitAnd":
      return a & b;
    case "bitOr":
      return a | b;
    case "bitXor":
      return a ^ b;
    case "shl":
      return a << b;
    case "shr":
      return a >> b;
    case "wrap":
      return BigInt.asIntN(Number(b), a);
    case "clz":
      return BigInt(Math.clz32(Number(a)));
    default:
      return bug(`${op} does not take integers`);
  }
}

function demote(value: bigint): Scalar {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

/** Going through a double would round twice, so the bits that it drops are kept as one sticky bit. */
function integerToF32(value: Scalar): number {
  if (typeof value === "number") return Math.fround(value);
  return Math.fround(Number(value & 0xfffn ? (value & ~0xfffn) | 0x800n : value));
}

const encoding = new DataView(new ArrayBuffer(8));

function reinterpret(op: Operator, type: Type, value: Scalar): Scalar {
  if (type === "f32") {
    encoding.setFloat32(0, Number(value));
    return encoding.getInt32(0);
  }
  if (type === "f64") {
    encoding.setFloat64(0, Number(value));
    return demote(encoding.getBigInt64(0));
  }
  encoding.setBigInt64(0, BigInt(value));
  return op === "f32FromBits" ? encoding.getFloat32(4) : encoding.getFloat64(0);
}
