import type { Capabilities } from "../base/capabilities.ts";
import { ELEMENTS } from "../base/elements.ts";
import type { Expr } from "../ir/expr.ts";
import type { Range } from "../ir/range.ts";
import { type Bindings, match, parsePattern } from "../simplify/pattern.ts";
import {
  bitsFor,
  bitsType,
  fitsSigned,
  fitsUnsigned,
  type MachineOp,
  machine,
  narrowTo,
  type Sign,
  signedBitsFor,
} from "./machine.ts";
import { type Demand, hullOf, type Plan } from "./plan.ts";

// Fixed-point operations that are written as wide arithmetic, and that vector units do in narrow lanes.

interface Idiom {
  readonly pattern: string;
  readonly op: MachineOp;
  readonly sign: Sign;
  /** The idiom's lanes, where it has only one width. */
  readonly bits?: number;
  readonly build?: (operands: readonly Expr[], type: Expr["type"]) => Expr;
}

const IDIOMS: readonly Idiom[] = [
  { pattern: "div(add(add(x, y), 1), 2)", op: "avgr_u", sign: "u" },
  { pattern: "div(add(mul(x, y), 16384), 32768)", op: "q15mulr", sign: "s", bits: 16 },
  { pattern: "max(sub(x, y), 0)", op: "sub_sat_u", sign: "u" },
  {
    pattern: "abs(sub(x, y))",
    op: "sub_sat_u",
    sign: "u",
    build: ([x, y], type) => machine("or", type, machine("sub_sat_u", type, x, y), machine("sub_sat_u", type, y, x)),
  },
];

const PATTERNS = IDIOMS.map(({ pattern }) => parsePattern(pattern));

const fits = (range: Range, bits: number, sign: Sign): boolean =>
  (sign === "s" ? fitsSigned : fitsUnsigned)(range, bits);

export function planIdiom(node: Expr, demand: Demand, target: Capabilities): Plan | undefined {
  if (node.lanes === 1) return undefined;
  for (const [index, idiom] of IDIOMS.entries()) {
    const bound = match(PATTERNS[index], node);
    const plan = bound && planListed(node, idiom, bound, target);
    if (plan) return plan;
  }
  return planSaturation(node, demand, target) ?? planDot(node, demand, target);
}

function planListed(
  node: Expr,
  { op, sign, build, ...idiom }: Idiom,
  { x, y }: Bindings,
  target: Capabilities,
): Plan | undefined {
  const range = hullOf([node, x, y]);
  const bits = idiom.bits ?? bitsFor(range);
  if (bits > (target.idioms[op] ?? 0) || !fits(range, bits, sign)) return undefined;
  return { operands: [x, y], bits, widens: false, build: build ?? ((values, type) => machine(op, type, ...values)) };
}

/** The lanes whose limits are exactly `range`, or agree with it on each side that `inner` goes past. */
export function saturationOf(range: Range, inner: Range): { bits: number; sign: Sign } | undefined {
  const name = (["u8", "i8", "u16", "i16"] as const).find((each) => {
    const { min, max } = ELEMENTS[each];
    return range.min === Math.max(min, inner.min) && range.max === Math.min(max, inner.max);
  });
  return name && { bits: 8 * ELEMENTS[name].bytes, sign: name[0] === "u" ? "u" : "s" };
}

/** A clamp to the limits of a narrower type. */
function planSaturation(node: Expr, demand: Demand, target: Capabilities): Plan | undefined {
  let inner = node;
  while ((inner.op === "min" || inner.op === "max") && inner.args[1].op === "const") inner = inner.args[0];
  const lanes = inner === node ? undefined : saturationOf(node.range, inner.range);
  if (!lanes || fits(inner.range, lanes.bits, lanes.sign)) return undefined;
  const { bits, sign } = lanes;
  if (inner.op === "add" || inner.op === "sub") {
    const op = `${inner.op}_sat_${sign}` as const;
    if (bits <= (target.idioms[op] ?? 0) && fits(hullOf(inner.args), bits, sign)) {
      return { operands: inner.args, bits, widens: false, build: (values, type) => machine(op, type, ...values) };
    }
  }
  const wide = Math.max(signedBitsFor(inner.range), 2 * bits);
  if (demand.downstream >= wide || wide > (target.idioms.narrow_s ?? 0)) return undefined;
  return { operands: [inner], bits: wide, widens: false, build: ([value]) => narrowTo(value, bits, sign) };
}

/** Two products of 16-bit values, added in 32 bits. */
function planDot(node: Expr, demand: Demand, target: Capabilities): Plan | undefined {
  const isWide = Math.min(bitsFor(node.range), demand.bits) === 32;
  if (node.op !== "add" || !target.idioms.dot || !isWide) return undefined;
  const isProduct = ({ op, args, lanes }: Expr): boolean => op === "mul" && lanes > 1 && fitsSigned(hullOf(args), 16);
  if (!node.args.every(isProduct)) return undefined;
  const operands = node.args.flatMap(({ args }) => args);
  return { operands, bits: 16, widens: false, build: (values) => machine("dot", bitsType(32), ...values) };
}
