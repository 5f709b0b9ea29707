import { times } from "../../base/collections.ts";
import { constant, instruction } from "../../ir/build.ts";
import type { Constant, Expr } from "../../ir/expr.ts";
import { isReal, type Type } from "../../ir/types.ts";
import { bitsOf } from "../../legalize/machine.ts";

// LLVM's instructions, as nodes. A node's name is its text, in which `#0` stands for the first operand with its type,
// and `$0` for it without. A name that starts with `@` is a function to call, and one with `=` is a literal.

type Shape = Pick<Expr, "type" | "lanes">;

const SCALAR_TYPES: Partial<Record<Type, string>> = { bool: "i1", f32: "float", f64: "double", address: "ptr" };

export function typeText({ type, lanes }: Shape): string {
  const element = SCALAR_TYPES[type] ?? `i${bitsOf(type)}`;
  return lanes === 1 ? element : `<${lanes} x ${element}>`;
}

/** A mask's lanes count as bytes. */
export function bytesOf(type: Type): number {
  return bitsOf(type) / 8 || 1;
}

export function llvm(text: string, { type, lanes }: Shape, ...args: Expr[]): Expr {
  return instruction(text, type, args, [lanes], lanes);
}

export function binary(name: string, a: Expr, b: Expr): Expr {
  return llvm(`${name} #0, $1`, a, a, b);
}

export function compare(name: string, a: Expr, b: Expr): Expr {
  return llvm(`${name} #0, $1`, { type: "bool", lanes: a.lanes }, a, b);
}

export function choose(test: Expr, yes: Expr, no: Expr): Expr {
  return llvm("select #0, #1, #2", yes, test, yes, no);
}

export function cast(name: string, value: Expr, type: Type, lanes: number = value.lanes): Expr {
  return value.type === type ? value : llvm(`${name} #0 to ${typeText({ type, lanes })}`, { type, lanes }, value);
}

/** The same bits, in lanes of another type. */
export function bitcast(value: Expr, type: Type): Expr {
  const source = value.op === "instruction" && value.name.startsWith("bitcast") ? value.args[0] : value;
  return cast("bitcast", source, type, (source.lanes * bytesOf(source.type)) / bytesOf(type));
}

/** How an overloaded intrinsic's name spells a type. */
export function suffixOf({ type, lanes }: Shape): string {
  return `${lanes === 1 ? "" : `v${lanes}`}${isReal(type) ? type : `i${bitsOf(type)}`}`;
}

/** One of LLVM's portable intrinsics, with the type of its first operand. */
export function intrinsic(name: string, ...args: Expr[]): Expr {
  return llvm(`@llvm.${name}.${suffixOf(args[0])}`, args[0], ...args);
}

const encoding = new DataView(new ArrayBuffer(8));

export function constantText({ type, value }: Constant): string {
  if (!isReal(type)) return BigInt(value).toString();
  encoding.setFloat64(0, value);
  return Number.isNaN(value) ? "0x7ff8000000000000" : `0x${encoding.getBigUint64(0).toString(16).padStart(16, "0")}`;
}

export function literal(type: Type, lanes: readonly (Constant | undefined)[]): Expr {
  const element = typeText({ type, lanes: 1 });
  const items = lanes.map((lane) => `${element} ${lane ? constantText(lane) : "undef"}`);
  return llvm(`=<${items.join(", ")}>`, { type, lanes: lanes.length });
}

export function zeros(shape: Shape): Expr {
  return llvm("=zeroinitializer", shape);
}

/** `value` in every lane of a node like `model`. */
export function like({ type, lanes }: Shape, value: number): Expr {
  return splat(constant(type, value), lanes);
}

export function splat(scalar: Expr, lanes: number): Expr {
  if (lanes === 1) return scalar;
  if (scalar.op === "const") return literal(scalar.type, new Array(lanes).fill(scalar));
  const first = insert(zeros({ type: scalar.type, lanes }), scalar, 0);
  return shuffled(first, undefined, new Array(lanes).fill(0));
}

export function insert(register: Expr, scalar: Expr, lane: number): Expr {
  return llvm(`insertelement #0, #1, i32 ${lane}`, register, register, scalar);
}

export function extract(register: Expr, lane: number): Expr {
  if (register.lanes === 1) return register;
  return llvm(`extractelement #0, i32 ${lane}`, { type: register.type, lanes: 1 }, register);
}

/** Picks lanes of `a` and then `b`, laid end to end. A lane that `picks` leaves out holds junk. */
export function shuffled(a: Expr, b: Expr | undefined, picks: readonly (number | undefined)[]): Expr {
  if (picks.length === a.lanes && picks.every((pick, lane) => (pick ?? lane) === lane)) return a;
  if (b && a.lanes !== b.lanes) {
    const lanes = Math.max(a.lanes, b.lanes);
    const [wideA, wideB] = [a, b].map((each) =>
      shuffled(
        each,
        undefined,
        times(lanes, (lane) => (lane < each.lanes ? lane : undefined)),
      ),
    );
    return shuffled(
      wideA,
      wideB,
      picks.map((pick) => (pick === undefined || pick < a.lanes ? pick : pick - a.lanes + lanes)),
    );
  }
  // LLVM 22 can loop for ever on bytes that spread out in pairs, but not on the same shuffle of words.
  const spreadsPairs =
    bytesOf(a.type) === 1 &&
    a.type !== "bool" &&
    a.lanes > 2 &&
    picks.length > a.lanes * (b ? 2 : 1) &&
    picks.every((pick, lane) => pick !== undefined && pick % 2 === lane % 2 && (pick ^ 1) === picks[lane ^ 1]);
  if (spreadsPairs) {
    const words = times(picks.length / 2, (lane) => (picks[2 * lane] as number) / 2);
    return bitcast(shuffled(bitcast(a, "b16"), b && bitcast(b, "b16"), words), a.type);
  }
  const mask = `<${picks.length} x i32> <${picks.map((pick) => `i32 ${pick ?? "undef"}`).join(", ")}>`;
  const text = `shufflevector #0, ${b ? "#1" : `${typeText(a)} undef`}, ${mask}`;
  return llvm(text, { type: a.type, lanes: picks.length }, ...(b ? [a, b] : [a]));
}

/** The address `index` elements of `type` further on. */
export function advance(address: Expr, type: Type, index: Expr | number): Expr {
  if (index === 0) return address;
  const count = typeof index === "number" ? constant("b64", index) : index;
  return llvm(`getelementptr ${typeText({ type, lanes: 1 })}, #0, #1`, address, address, count);
}

/** The same value, of which LLVM's loop passes know nothing. */
export function opaque(value: Expr): Expr {
  return llvm("freeze #0", value, value);
}

export function loadAt(address: Expr, shape: Shape): Expr {
  return llvm(`load ${typeText(shape)}, #0, align 1`, shape, address);
}

/** Puts a register on the stack, and gives its address. */
function spilled(register: Expr): Expr {
  return llvm("spill", { type: "address", lanes: 1 }, register);
}

/** One lane of a register by way of the stack, which is cheaper than extracting each. LLVM must not see through it. */
export function reloaded(register: Expr, lane: number): Expr {
  const shape = { type: register.type, lanes: 1 };
  return llvm(`load volatile ${typeText(shape)}, #0`, shape, advance(spilled(register), register.type, lane));
}

export function storeAt(address: Expr, value: Expr, volatile = false): Expr {
  return llvm(`store ${volatile ? "volatile " : ""}#1, #0, align 1`, { type: "tuple", lanes: 1 }, address, value);
}
