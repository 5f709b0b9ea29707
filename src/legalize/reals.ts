import type { Capabilities } from "../base/capabilities.ts";
import { bug } from "../base/errors.ts";
import { constant } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { between, includes, magnitude } from "../ir/range.ts";
import { isReal, type RealType } from "../ir/types.ts";
import { mayBeNegativeZero } from "../simplify/rules.ts";
import { saturationOf } from "./idioms.ts";
import {
  bitsConstant,
  bitsFor,
  bitsOf,
  bitsType,
  machine,
  narrowTo,
  SMALL_REAL,
  signedBitsFor,
  signFor,
} from "./machine.ts";
import type { Demand, Plan } from "./plan.ts";

/** The plan for an operation that takes or gives reals, or that takes booleans. */
export function planReal(node: Expr, demand: Demand, target: Capabilities): Plan {
  const { op, type, args } = node;
  const plan = (build: Plan["build"], operands = args): Plan => ({
    operands,
    bits: bitsOf(type) || bitsOf(args[0].type),
    widens: false,
    build,
  });
  switch (op) {
    case "add":
    case "sub":
    case "mul":
    case "neg":
    case "abs":
    case "sqrt":
    case "floor":
    case "ceil":
    case "trunc":
    case "nearest":
    case "lt":
    case "le":
    case "and":
    case "or":
    case "not":
    case "select":
      return plan((values) => machine(op, type, ...values));
    case "eq":
      return plan(([a, b]) =>
        a.type === "bool" ? machine("not", type, machine("xor", type, a, b)) : machine("eq", type, a, b),
      );
    case "divide":
      return plan((values) => machine("div", type, ...values));
    case "likely":
      return plan(([value]) => value);
    case "min":
    case "max":
      return plan((values) => extreme(op, args, values));
    case "round":
      return plan(([value]) => roundHalfUp(value));
    case "toF32":
    case "toF64": {
      if (isReal(args[0].type)) return plan((values) => machine("convert", type, ...values));
      const bits = Math.max(bitsFor(args[0].range), 32);
      return { ...plan((values) => machine(`convert_${signFor(args[0].range, bits)}`, type, ...values)), bits };
    }
    case "toBits":
      return plan(([value]) => machine("reinterpret", bitsType(bitsOf(value.type)), value));
    case "f32FromBits":
    case "f64FromBits":
      return { ...plan((values) => machine("reinterpret", type, ...values)), operandBits: bitsOf(type) };
    case "toInt":
      return plan(([value]) => toInteger(node, value, demand, target), [args[0]]);
    default:
      return bug(`${op} reached legalization on ${args[0].type}`);
  }
}

/** A sum or difference that takes `product`, one of its operands, unrounded. */
export function planFusion({ op, type, args }: Expr, product: Expr): Plan {
  const isFirst = args[0] === product;
  const negated = (value: Expr, is: boolean): Expr => (op === "sub" && is ? machine("neg", type, value) : value);
  const build: Plan["build"] = ([a, b, c]) => machine("fma", type, a, negated(b, !isFirst), negated(c, isFirst));
  return { operands: [...product.args, args[isFirst ? 1 : 0]], bits: 0, widens: false, build };
}

/** One instruction gives its first operand on a tie or a NaN, which is right wherever ranges rule out the rest. */
function extreme(op: "min" | "max", args: readonly Expr[], values: readonly Expr[]): Expr {
  const { type } = values[0];
  const order = args[1].range.nan ? [1, 0] : [0, 1];
  const [first, second] = order.map((index) => args[index]);
  const quick = machine(`p${op}`, type, values[order[0]], values[order[1]]);
  const [winningZero, losingZero] = op === "min" ? [second, first] : [first, second];
  const tieMatters = mayBeNegativeZero(winningZero) && includes(losingZero.range, 0);
  if (second.range.nan) return machine(op, type, ...values);
  if (!tieMatters) return quick;
  const isAgainstZero = op === "max" && second === constant(type, 0);
  return isAgainstZero ? machine("add", type, quick, second) : machine(op, type, ...values);
}

/** `floor(x + 0.5)` would be wrong where the sum is rounded. */
function roundHalfUp(value: Expr): Expr {
  const { type } = value;
  const up = machine("ceil", type, value);
  const tooFar = machine("lt", "bool", constant(type, 0.5), machine("sub", type, up, value));
  const justOver = machine("lt", "bool", value, machine("sub", type, up, constant(type, 0.5)));
  return machine(
    "select",
    type,
    machine("or", "bool", tooFar, justOver),
    machine("sub", type, up, constant(type, 1)),
    up,
  );
}

function toInteger(node: Expr, value: Expr, demand: Demand, target: Capabilities): Expr {
  const [{ range: given, op: source }] = node.args;
  const type = value.type as RealType;
  const { min: low, max: high } = node.range;
  const isWord = (limit: number): boolean => Math.abs(limit) < 2 ** 31 && Math.fround(limit) === limit;
  const byWord = bitsOf(type) <= (target.idioms.round_word ?? 0) && isWord(low) && isWord(high);
  const saturatesAlone = node.lanes === 1 && !(byWord && target.clampsToConvert);
  if (saturatesAlone || (!byWord && magnitude(node.range) >= SMALL_REAL[type])) {
    const isWhole = source === "floor" || source === "ceil" || source === "trunc" || source === "round";
    const bits = Math.max(signedBitsFor(node.range), 32);
    let whole = machine("trunc_sat", bitsType(bits), isWhole ? value : machine("nearest", type, value));
    const passes = (limit: number, reach: number): boolean => reach > limit && limit < 2 ** (bits - 1) - 1;
    if (passes(-low, Math.max(-given.min, given.nan ? 0 : -Infinity)))
      whole = machine("max_s", whole.type, whole, bitsConstant(bits, low));
    if (passes(high, Math.max(given.max, given.nan ? 0 : -Infinity)))
      whole = machine("min_s", whole.type, whole, bitsConstant(bits, high));
    return whole;
  }
  // Against a first operand that is the limit, `pmax` also turns NaN into that limit.
  let held =
    given.nan && low < 0
      ? machine("select", type, machine("eq", "bool", value, value), value, constant(type, 0))
      : value;
  const lanes = saturationOf(node.range, between(low, Infinity));
  const saturates = lanes && demand.downstream <= 16 && bitsOf(type) <= (target.idioms.narrow_s ?? 0);
  const saturatesBelow = saturates && byWord && low === (lanes.sign === "u" ? 0 : -(2 ** (lanes.bits - 1)));
  const saturatesAbove = saturates && (!byWord || given.max < 2 ** 31);
  if ((given.min < low || (given.nan && low >= 0)) && !saturatesBelow)
    held = machine("pmax", type, constant(type, low), held);
  if ((given.max > high || (given.nan && high < 0)) && !saturatesAbove)
    held = machine("pmin", type, held, constant(type, high));
  const whole = machine(byWord ? "round_word" : "round_small", bitsType(bitsOf(type)), held);
  return saturates ? narrowTo(whole, lanes.bits, lanes.sign) : whole;
}
