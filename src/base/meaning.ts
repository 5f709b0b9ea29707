import { bug } from "./errors.ts";
import { isElementary, type Operator } from "./operators.ts";

/** A boolean is 0 or 1. An integer is a bigint only where a double cannot be trusted with it. */
export type Scalar = number | bigint;

/** The one definition of each operator, for the interpreter, constant folding and GPU plans. `type` is the first operand's. */
export function applyOperator(op: Operator, type: string, operands: readonly Scalar[]): Scalar {
  const a = operands[0];
  const b = operands[1];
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
      return canonicalInteger(Math.min(Math.max(roundToEven(Number(a)) || 0, Number(b)), Number(operands[2])));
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
  const quick = typeof a === "number" && typeof b === "number" ? applyInDoubles(op, a, b) : Number.NaN;
  return Number.isSafeInteger(quick) ? quick + 0 : canonicalInteger(applyToBigInts(op, BigInt(a), BigInt(b)));
}

/** Spares the common cases their bigints. A result that is a safe integer is exact. */
function applyInDoubles(op: Operator, a: number, b: number): number {
  switch (op) {
    case "add":
    case "sub":
    case "mul":
    case "neg":
    case "abs":
    case "min":
    case "max":
      return applyToReals(op, a, b);
  }
  if ((a | 0) !== a || (b | 0) !== b) return Number.NaN;
  switch (op) {
    case "div":
      return Math.floor(a / b);
    case "mod":
      return a - b * Math.floor(a / b);
    case "bitAnd":
      return a & b;
    case "shr":
      return Math.floor(a / 2 ** b);
    default:
      return Number.NaN;
  }
}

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

/** An integer in the one form that results have, so that they compare with `===`. */
export function canonicalInteger(value: Scalar): Scalar {
  return Number.isSafeInteger(Number(value)) ? Number(value) + 0 : BigInt(value);
}

/** Going through a double would round twice, so the bits that it drops are kept as one sticky bit. */
function integerToF32(value: Scalar): number {
  if (typeof value === "number") return Math.fround(value);
  return Math.fround(Number(value & 0xfffn ? (value & ~0xfffn) | 0x800n : value));
}

const encoding = new DataView(new ArrayBuffer(8));

function reinterpret(op: Operator, type: string, value: Scalar): Scalar {
  if (type === "f32") {
    encoding.setFloat32(0, Number(value));
    return encoding.getInt32(0);
  }
  if (type === "f64") {
    encoding.setFloat64(0, Number(value));
    return canonicalInteger(encoding.getBigInt64(0));
  }
  encoding.setBigInt64(0, BigInt(value));
  return op === "f32FromBits" ? encoding.getFloat32(4) : encoding.getFloat64(0);
}
