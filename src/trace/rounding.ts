import { ELEMENTS, isRealElement, type PublicElement } from "../base/elements.ts";
import * as ir from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { contains, includes, rangeOfElement } from "../ir/range.ts";
import {
  asReal,
  isInteger,
  isWhole,
  type Numeric,
  type Ratio,
  recordNumber,
  type Traced,
  uniformity,
} from "./values.ts";

export type Rounding = "floor" | "ceil" | "trunc" | "round";

/** `Math.floor` and its kin. */
export function rounded(mode: Rounding, value: Traced): Numeric {
  if (isInteger(value)) return value;
  const { uniform, wide, ratio } = value.traits;
  if (ratio) return recordNumber(roundedRatio(mode, ratio), { uniform });
  const whole = isWhole(value) ? value.expr : ir.apply(mode, [value.expr]);
  const { range } = whole;
  const fits = contains(rangeOfElement("i32"), range) || contains(rangeOfElement("u32"), range);
  if (fits) return recordNumber(ir.toInt(whole, range.min, range.max), { uniform });
  return recordNumber(whole, { uniform, wide, whole: true });
}

/** Every form gives 0 for a zero denominator, because `div` does. */
export function roundedRatio(mode: Rounding, [n, d]: Ratio): Expr {
  const positive = d.range.min >= 0;
  switch (mode) {
    case "floor":
      return ir.div(n, d);
    case "ceil":
      return positive ? ir.div(ir.add(n, ir.sub(d, 1)), d) : ir.neg(ir.div(ir.neg(n), d));
    case "round":
      return positive ? ir.div(ir.add(n, ir.div(d, 2)), d) : ir.div(ir.add(ir.mul(n, 2), d), ir.mul(d, 2));
    case "trunc":
      if (!positive) return ir.div(ir.sub(n, ir.apply("rem", [n, d])), d);
      return ir.select(ir.lt(n, 0), roundedRatio("ceil", [n, d]), ir.div(n, d));
  }
}

/** Rounds halves to even. The denominator is not negative. */
function nearestInteger([n, d]: Ratio): Expr {
  if (d.op === "const" && d.value % 2 === 1) return roundedRatio("round", [n, d]);
  const down = ir.div(n, d);
  const odd = ir.mod(down, 2);
  if (d.op === "const") return ir.div(ir.add(ir.add(n, d.value / 2 - 1), odd), d);
  return ir.add(down, ir.select(ir.lt(d, ir.add(ir.mul(ir.mod(n, d), 2), odd)), 1, 0));
}

function saturated(value: Expr, low: number, high: number): Expr {
  const raised = value.range.min < low ? ir.max(value, low) : value;
  return value.range.max > high ? ir.min(raised, high) : raised;
}

function saturatedRatio([n, d]: Ratio, low: number, high: number): Expr {
  const flipped = (part: Expr): Expr => ir.select(ir.lt(d, 0), ir.neg(part), part);
  const nearest = saturated(nearestInteger(d.range.min >= 0 ? [n, d] : [flipped(n), ir.abs(d)]), low, high);
  if (!includes(d.range, 0)) return nearest;
  // An infinity saturates, and NaN gives 0.
  return ir.select(ir.eq(d, 0), ir.select(ir.lt(0, n), high, ir.select(ir.lt(n, 0), low, 0)), nearest);
}

/** `u8(value)` and its kin. */
export function converted(element: PublicElement, value: Traced): Numeric {
  const traits = uniformity([value]);
  if (isRealElement(element)) {
    return recordNumber(asReal(element, value), { ...traits, wide: element === "f64", whole: isWhole(value) });
  }
  const { min, max } = ELEMENTS[element];
  const { ratio } = value.traits;
  if (ratio) return recordNumber(saturatedRatio(ratio, min, max), traits);
  return recordNumber(isInteger(value) ? saturated(value.expr, min, max) : ir.toInt(value.expr, min, max), traits);
}
