import { LOWEST_ADDRESS } from "../../base/wasm-abi.ts";
import { constant, instruction } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Type } from "../../ir/types.ts";
import { bitsOf, type MachineOp } from "../../legalize/machine.ts";
import type { WasmType } from "./encoder.ts";

// WebAssembly's scalar instructions, as nodes. An integer narrower than 32 bits has junk above its own.

const WASM_TYPES: Partial<Record<Type, WasmType>> = { b64: "i64", f32: "f32", f64: "f64", register: "v128" };

export function wasmTypeOf(type: Type): WasmType {
  return WASM_TYPES[type] ?? "i32";
}

export function wasm(name: string, type: Type, args: readonly Expr[], immediates: readonly number[] = []): Expr {
  return instruction(name, type, args, immediates, 1);
}

export const i32 = (value: number): Expr => constant("b32", value | 0);

export function scalarOperation(op: MachineOp, type: Type, args: readonly Expr[], from: Type): Expr {
  const [a, b] = args;
  const [to, source] = [wasmTypeOf(type), wasmTypeOf(from)];
  const choose = (test: string, first: Expr, second: Expr): Expr =>
    wasm("select", type, [first, second, wasm(`${to}.${test}`, "bool", [a, b])]);
  const sign = op.slice(-1);
  switch (op) {
    case "select":
      return wasm("select", type, [args[1], args[2], a]);
    case "not":
      return wasm("i32.eqz", type, args);
    case "neg":
      return to[0] === "i" ? wasm(`${to}.sub`, type, [constant(type, 0), a]) : wasm(`${to}.neg`, type, args);
    case "abs":
      if (to[0] === "f") return wasm(`${to}.abs`, type, args);
      return scalarOperation("max_s", type, [a, scalarOperation("neg", type, args, from)], from);
    case "min_s":
    case "min_u":
      return choose(`lt_${sign}`, a, b);
    case "max_s":
    case "max_u":
      return choose(`gt_${sign}`, a, b);
    case "pmin":
      return choose("gt", b, a);
    case "pmax":
      return choose("lt", b, a);
    case "extend_s":
    case "extend_u": {
      const word = bitsOf(from) >= 32 ? a : extendToWord(a, bitsOf(from), sign);
      return to === "i64" ? wasm(`i64.extend_i32_${sign}`, type, [word]) : word;
    }
    case "truncate":
      return source === "i64" ? wasm("i32.wrap_i64", "b32", args) : a;
    case "convert_s":
    case "convert_u":
      return wasm(`${to}.convert_${source}_${sign}`, type, args);
    case "convert":
      return wasm(to === "f32" ? "f32.demote_f64" : "f64.promote_f32", type, args);
    case "trunc_sat":
      return wasm(`${to}.trunc_sat_${source}_s`, type, args);
    case "reinterpret":
      return wasm(`${to}.reinterpret_${source}`, type, args);
    default:
      return wasm(`${source}.${op}`, type, args);
  }
}

function extendToWord(value: Expr, bits: number, sign: string): Expr {
  // Loads and lane extractions extend as they go.
  if (
    value.op === "instruction" &&
    [`i32.load${bits}_u`, `i${bits}x${128 / bits}.extract_lane_u`].includes(value.name)
  ) {
    return wasm(value.name.slice(0, -1) + sign, "b32", value.args, value.immediates);
  }
  return sign === "s"
    ? wasm(`i32.extend${bits}_s`, "b32", [value])
    : wasm("i32.and", "b32", [value, i32(2 ** bits - 1)]);
}

/** A place in memory: a computed address and a constant number of bytes, of either sign. */
export interface Place {
  readonly base: Expr;
  readonly byte: number;
}

/** `address + index × size`. The scaling goes into each term, so that the outer loops' terms still hoist as one. */
export function placeOf(address: Expr, index: Expr, size: number): Place {
  if (index.op === "const") return { base: address, byte: index.value * size };
  if (index.op === "instruction" && (index.name === "i32.add" || index.name === "i32.sub")) {
    const { base, byte } = placeOf(address, index.args[0], size);
    const term = index.args[1];
    if (term.op === "const") return { base, byte: byte + (index.name === "i32.add" ? size : -size) * term.value };
    return { base: wasm(index.name, "b32", [base, scaled(term, size)]), byte };
  }
  return { base: wasm("i32.add", "b32", [address, scaled(index, size)]), byte: 0 };
}

export function scaled(index: Expr, size: number): Expr {
  return size === 1 ? index : wasm("i32.shl", "b32", [index, i32(Math.log2(size))]);
}

/** An offset is unsigned and its sum does not wrap, so negative ones borrow from the base. */
const BORROWED_BYTES = 4096;

/** A load or store, whose first operand is the address. */
export function access(
  name: string,
  type: Type,
  { base, byte }: Place,
  rest: readonly Expr[] = [],
  lane?: number,
): Expr {
  const span = LOWEST_ADDRESS / 2;
  const moved = Math.floor((byte + BORROWED_BYTES) / span) * span - BORROWED_BYTES;
  const isDirect = byte >= 0 && byte < span;
  const address = isDirect ? base : wasm("i32.add", "b32", [base, i32(moved)]);
  const immediates = [0, isDirect ? byte : byte - moved];
  return wasm(name, type, [address, ...rest], lane === undefined ? immediates : [...immediates, lane]);
}

export function loadScalar(type: Type, size: number, place: Place): Expr {
  return access(size < 4 ? `i32.load${8 * size}_u` : `${wasmTypeOf(type)}.load`, size < 4 ? "b32" : type, place);
}

export function storeScalar(value: Expr, size: number, place: Place): Expr {
  return access(size < 4 ? `i32.store${8 * size}` : `${wasmTypeOf(value.type)}.store`, "tuple", place, [value]);
}
