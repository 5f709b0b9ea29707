import type { KernelOp } from "../../base/gpu-kernel.ts";
import { bool, constant, instruction } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Type } from "../../ir/types.ts";

// Builds `instruction` nodes that are named by a `KernelOp`. Halves of wide integers are often constants, so it folds.

/** A number stands for a b32. */
export type Word = Expr | number;

export const word = (value: Word): Expr => (typeof value === "number" ? constant("b32", value | 0) : value);

const FOLDED: Partial<Record<KernelOp, (a: number, b: number) => number | boolean>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: Math.imul,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  shl: (a, b) => a << b,
  shr_s: (a, b) => a >> b,
  shr_u: (a, b) => a >>> b,
  eq: (a, b) => a === b,
  lt_s: (a, b) => a < b,
  lt_u: (a, b) => a >>> 0 < b >>> 0,
};

const TESTS: ReadonlySet<KernelOp> = new Set(["eq", "lt", "le", "lt_s", "lt_u", "le_s", "le_u"]);
const UNCHANGED_BY_ZERO: ReadonlySet<KernelOp> = new Set(["add", "sub", "or", "xor", "shl", "shr_s", "shr_u"]);
const COMMUTING: ReadonlySet<KernelOp> = new Set(["add", "mul", "and", "or", "xor"]);

/** An operation whose result has the type of its last operand, or is a test. */
export function op(name: KernelOp, ...operands: Word[]): Expr {
  const args = operands.map(word);
  const type = TESTS.has(name) ? "bool" : args[args.length - 1].type;
  return folded(name, type, args) ?? instruction(name, type, args);
}

export function cast(name: KernelOp, type: Type, ...operands: Word[]): Expr {
  return instruction(name, type, operands.map(word));
}

function folded(name: KernelOp, type: Type, args: readonly Expr[]): Expr | undefined {
  const [a, b] = args;
  if (name === "select") return a.op === "const" ? args[a.value ? 1 : 2] : b === args[2] ? b : undefined;
  if (a.type !== "b32" && a.type !== "bool") return undefined;
  if (name === "not" && a.op === "const" && type === "bool") return bool(!a.value);
  if (a.op === "const" && b?.op === "const") {
    const result = FOLDED[name]?.(a.value, b.value);
    return result === undefined ? undefined : constant(type, Number(result) | 0);
  }
  if (a.op === "const" && COMMUTING.has(name)) return op(name, b, a);
  if (b?.op !== "const") return undefined;
  if (type === "bool" && b.value === 1) return name === "and" ? a : name === "or" ? b : undefined;
  if (b.value !== 0) return undefined;
  return UNCHANGED_BY_ZERO.has(name)
    ? a
    : name === "mul" || name === "and"
      ? b
      : name === "lt_u"
        ? bool(false)
        : undefined;
}
