import { isPowerOfTwo } from "../base/arithmetic.ts";
import type { Capabilities } from "../base/capabilities.ts";
import { ELEMENTS } from "../base/elements.ts";
import { int, mul } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Range } from "../ir/range.ts";
import { type Bindings, match, parsePattern } from "../simplify/pattern.ts";
import {
  bitsConstant,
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
  return planSaturation(node, demand, target) ?? planMultiplyHigh(node, target) ?? dotFor(node, demand.bits, target);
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
  if (!lanes && inner !== node) return planShortClamp(node, inner, demand, target);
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

/** A clamp whose result goes on in 16 bits is done there, after a saturating pack. */
function planShortClamp({ range }: Expr, inner: Expr, demand: Demand, target: Capabilities): Plan | undefined {
  const packs = bitsFor(inner.range) === 32 && fitsSigned(inner.range, 32) && (target.idioms.narrow_s ?? 0) >= 32;
  if (!packs || demand.downstream > 16 || !fitsSigned(range, 16)) return undefined;
  const sign = range.min === 0 ? "u" : "s";
  const build: Plan["build"] = ([value]) => {
    const capped = machine(`min_${sign}`, "b16", narrowTo(value, 16, sign), bitsConstant(16, range.max));
    return sign === "u" ? capped : machine("max_s", "b16", capped, bitsConstant(16, range.min));
  };
  return { operands: [inner], bits: 32, widens: false, build };
}

/** `(x × y) >> n`, from the high half of a 16-bit product. A constant factor makes up for a shorter shift. */
function planMultiplyHigh({ op, args: [product, divisor] }: Expr, target: Capabilities): Plan | undefined {
  if (op !== "div" || product.op !== "mul" || divisor.op !== "const" || !isPowerOfTwo(divisor.value)) return undefined;
  const shift = Math.log2(divisor.value) - 16;
  const [x, y] = product.args;
  if (shift > 15 || (shift < 0 && y.op !== "const")) return undefined;
  const operands = [x, shift < 0 ? mul(y, 2 ** -shift) : y];
  const sign = (["u", "s"] as const).find((each) => target.idioms[`mulhi_${each}`] && fits(hullOf(operands), 16, each));
  const build: Plan["build"] = (values, type) => {
    const high = machine(`mulhi_${sign as Sign}`, type, ...values);
    return shift > 0 ? machine(`shr_${sign as Sign}`, type, high, bitsConstant(16, shift)) : high;
  };
  return sign && { operands, bits: 16, widens: false, build };
}

/** Bytes that were computed in wider lanes would first have to be narrowed. */
function isStoredByte(node: Expr): boolean {
  if (node.op === "shuffle") return node.args.every(isStoredByte);
  return node.op === "load" && node.element === "u8";
}

/** Bytes from far apart cost a permute either way, and one permute can pair two such sets. */
const isSparse = (node: Expr): boolean => node.op === "shuffle" && node.pattern[1] - node.pattern[0] > 4;

/** The dot product for a sum of two products, of which one may be a plain term. Its value goes on into `bits` bits. */
export function dotFor(sum: Expr, bits: number, target: Capabilities): Plan | undefined {
  if (sum.op !== "add" || sum.args.some(({ op, lanes }) => lanes === 1 && op !== "const")) return undefined;
  const factors = sum.args.map((term) => (term.op === "mul" ? term.args : [term, int(1)]));
  const isShift = ([, scale]: readonly Expr[]): boolean => scale.op === "const" && isPowerOfTwo(Math.abs(scale.value));
  const plan = (op: "dot" | "dot_us", operands: readonly Expr[], narrow: number): Plan => ({
    operands,
    bits: narrow,
    widens: false,
    build: (values) => machine(op, bitsType(2 * narrow), ...values),
  });
  if (target.idioms.dot && bits === 32 && fitsSigned(hullOf(factors.flat()), 16)) {
    // A pair that is too small for 32 bits is cheaper in 16.
    if (bitsFor(sum.range) >= 32 && sum.args.some(({ op }) => op === "mul")) return plan("dot", factors.flat(), 16);
  }
  const ordered = factors.map(([x, y]) => (isStoredByte(x) ? [x, y] : [y, x]));
  const areBytes = ordered.every(([x, y]) => isStoredByte(x) && fitsSigned(y.range, 8));
  const pays = bits >= 16 && (!factors.every(isShift) || ordered.every(([x]) => isSparse(x)));
  return target.idioms.dot_us && areBytes && pays && fitsSigned(sum.range, 16)
    ? plan("dot_us", ordered.flat(), 8)
    : undefined;
}
