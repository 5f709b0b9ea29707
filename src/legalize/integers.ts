import { isPowerOfTwo } from "../base/arithmetic.ts";
import type { Capabilities } from "../base/capabilities.ts";
import { bug } from "../base/errors.ts";
import type { Expr } from "../ir/expr.ts";
import { expandDivision, expandRoundedQuotient } from "./division.ts";
import { bitsConstant, bitsFor, bitsOf, type MachineOp, machine, signedBitsFor, signFor } from "./machine.ts";
import { type Demand, hullOf, leastBits, type Plan } from "./plan.ts";

const WRAPPING = {
  add: "add",
  sub: "sub",
  mul: "mul",
  neg: "neg",
  bitAnd: "and",
  bitOr: "or",
  bitXor: "xor",
  select: "select",
} as const;

/** The low bits of a sum or product need only its operands' low bits, however wide those operands are. */
export function wrappingPlan(
  node: Expr,
  demand: Demand,
  operands: readonly Expr[],
  build: Plan["build"],
  least: number,
): Plan {
  const bits = Math.max(Math.min(bitsFor(node.range), demand.bits), least);
  return { operands, bits, widens: true, build };
}

/** The plan for a plain operation on integers. */
export function planInteger(node: Expr, demand: Demand, target: Capabilities): Plan {
  const { op, args } = node;
  const [a, b] = args;
  const least = (name: MachineOp): number => Math.max(target.narrowestLanes[name] ?? 8, leastBits(node, target));
  const wrapping = (name: MachineOp, operands: readonly Expr[], build?: Plan["build"]): Plan =>
    lowBits(
      wrappingPlan(node, demand, operands, build ?? ((values, type) => machine(name, type, ...values)), least(name)),
    );
  const exact = (
    stem: "min" | "max" | "lt" | "le" | "div" | "rem" | "shr",
    operands: readonly Expr[],
    ...more: number[]
  ): Plan => {
    const range = hullOf(node.type === "int" ? [node, ...operands] : operands);
    const build: Plan["build"] = (values, type) => {
      const extra = more.map((value) => bitsConstant(bitsOf(type), value));
      return machine(
        `${stem}_${signFor(range, bitsOf(type))}`,
        node.type === "int" ? type : "bool",
        ...values,
        ...extra,
      );
    };
    return { operands, bits: Math.max(bitsFor(range), least(`${stem}_s`)), widens: true, build };
  };
  const expansion =
    op === "div" || op === "mod" || op === "rem" ? expandDivision(node, target) : expandRoundedQuotient(node);
  if (expansion) return wrapping("add", [expansion], ([value]) => value);
  const shift = b?.op === "const" && isPowerOfTwo(b.value) ? Math.log2(b.value) : undefined;

  switch (op) {
    case "mul":
      if (shift === undefined) return wrapping("mul", args);
      return wrapping("shl", [a], ([value], type) =>
        shift >= bitsOf(type)
          ? bitsConstant(bitsOf(type), 0)
          : machine("shl", type, value, bitsConstant(bitsOf(type), shift)),
      );
    case "add":
    case "sub":
    case "neg":
    case "bitAnd":
    case "bitOr":
    case "bitXor":
    case "select":
      return wrapping(WRAPPING[op], args);
    case "div":
      if (shift === undefined) return exact("div", args);
      if (shift === 0) return wrapping("add", [a], ([value]) => value);
      // Shifting by less than the width already leaves only the sign.
      return exact("shr", [a], Math.min(shift, bitsFor(a.range) - (a.range.min < 0 ? 1 : 0), 63) % 64);
    case "mod":
      if (shift === undefined) return exact("rem", args);
      return wrapping("and", [a], ([value], type) => (shift >= bitsOf(type) ? value : maskLow(value, shift)));
    case "rem":
    case "min":
    case "max":
    case "lt":
    case "le":
      return exact(op, args);
    case "eq":
      return { ...exact("le", args), build: (values) => machine("eq", "bool", ...values) };
    case "abs": {
      const bits = Math.max(signedBitsFor(a.range), leastBits(node, target));
      return { operands: args, bits, widens: true, build: (values, type) => machine("abs", type, ...values) };
    }
    case "shl":
    case "shr":
      return planShift(node, exact("shr", args));
    case "wrap":
      return planWrap(node, demand, target);
    case "clz":
      return { operands: args, bits: 32, widens: false, build: (values, type) => machine("clz", type, ...values) };
    default:
      return bug(`${op} reached legalization on integers`);
  }
}

export function lowBits(plan: Plan): Plan {
  return { ...plan, operandBits: plan.bits };
}

function maskLow(value: Expr, count: number): Expr {
  const [type, bits] = [value.type, bitsOf(value.type)];
  if (count <= 52) return machine("and", type, value, bitsConstant(bits, 2 ** count - 1));
  const spare = bitsConstant(bits, bits - count);
  return machine("shr_u", type, machine("shl", type, value, spare), spare);
}

/** A machine takes a count modulo the width, so the lanes must be wider than the greatest count. */
function planShift(node: Expr, exact: Plan): Plan {
  const bits = Math.max(exact.bits, node.args[1].range.max < 32 ? 32 : 64);
  return { ...exact, bits, build: node.op === "shr" ? exact.build : (values, type) => machine("shl", type, ...values) };
}

function planWrap(node: Expr, demand: Demand, target: Capabilities): Plan {
  const [value, { range }] = node.args;
  const bits = Math.max(Math.min(range.max, demand.bits), leastBits(node, target));
  const build: Plan["build"] = ([low], type) => {
    const spare = bitsConstant(bits, bits - range.max);
    return bits <= range.max ? low : machine("shr_s", type, machine("shl", type, low, spare), spare);
  };
  return { operands: [value], bits, widens: false, operandBits: bits, build };
}
