import type { Variant } from "../base/call-block.ts";
import type { Refusal } from "../base/errors.ts";
import type { Expr } from "../ir/expr.ts";
import type { Graph } from "../ir/graph.ts";
import type { RealType } from "../ir/types.ts";
import { assume } from "./assumptions.ts";
import { dischargeChecks } from "./discharge-checks.ts";
import { lowerChecks } from "./faults.ts";
import { guardLoops } from "./loop-guards.ts";
import { checkOverflow } from "./overflow.ts";
import { boundRealExtents } from "./real-extents.ts";
import { refineRanges } from "./refine.ts";

export interface PreparedVariant {
  /** Its integers fit 64 bits, it has no `within`, and any part of it is safe to compute where it is not needed. */
  readonly graph: Graph;
  /** Whether the graph serves a call, in terms of the traced parameters. It is safe to evaluate for any call. */
  readonly fits: Expr;
  /** What the status output's values stand for, from 1 up. */
  readonly faults: readonly Refusal[];
}

/** Turns a traced graph into one that the back end can compile. */
export function prepareVariant(traced: Graph, variant: Variant, widestReal: RealType = "f64"): PreparedVariant {
  const assumptions = assume(boundRealExtents(traced), variant);
  const bounded = checkOverflow(guardLoops(refineRanges(assumptions.graph)), variant, widestReal);
  const { graph, conditions } = dischargeChecks(bounded, variant);
  return { ...lowerChecks(graph), fits: assumptions.entryTest(conditions) };
}
