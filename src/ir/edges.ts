import { and, apply, clamp, le, lt, max, min, mod, mul, select, sub } from "./build.ts";
import type { Expr } from "./expr.ts";

export const EDGE_RULES = ["clamp", "repeat", "mirror", "symmetric"] as const;

export type EdgeRule = (typeof EDGE_RULES)[number];

/** Whether `0 <= position < extent`, marked so that a loop's interior can assume it. */
export function isInside(position: Expr, extent: Expr): Expr {
  return and(apply("likely", [le(0, position)]), apply("likely", [lt(position, extent)]));
}

/** Brings a position into `0 <= position < extent`. */
export function applyEdgeRule(rule: EdgeRule, position: Expr, extent: Expr): Expr {
  if (rule === "clamp") return clamp(position, 0, sub(extent, 1));
  return select(isInside(position, extent), position, folded(rule, position, extent));
}

function folded(rule: EdgeRule, position: Expr, extent: Expr): Expr {
  if (rule === "repeat") return mod(position, extent);
  const period = rule === "mirror" ? max(sub(mul(extent, 2), 2), 1) : mul(extent, 2);
  const phase = mod(position, period);
  return min(phase, sub(rule === "mirror" ? period : sub(period, 1), phase));
}
