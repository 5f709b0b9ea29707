import * as ir from "../../src/ir/build.ts";
import type { Expr, Variable } from "../../src/ir/expr.ts";
import type { Span } from "../../src/ir/graph.ts";
import type { Random } from "./random.ts";
import type { Indexed, Inputs, Source } from "./random-inputs.ts";

/** What a program may be asked to do without. `warp` is any coordinate but a shifted one. */
export type Feature = "real" | "f64" | "warp" | "lookup" | "tuple" | "reduction" | "loop" | "scan" | "scatter";

/** What the stages of one program share. */
export interface Program {
  readonly random: Random;
  readonly inputs: Inputs;
  /** The images, and then the stages so far. */
  readonly sources: Source[];
  readonly unread: Set<Source>;
  readonly scalars: readonly Expr[];
  readonly arrays: readonly Indexed[];
  /** The weight, or 0 if the feature is ruled out. */
  allow(feature: Feature, weight: number): number;
}

/** Where a value is computed. */
export interface Place {
  /** Across, down and channel, as far as the stage has them. */
  readonly axes: readonly (Expr | undefined)[];
  /** Values in scope, for others to share. */
  readonly known: Expr[];
  /** Whether it lies inside a reduction, loop or scatter. Those nest rarely, to keep programs quick. */
  readonly repeated: boolean;
}

/** A variable that a loop or scan carries from step to step. */
export interface Recurrence {
  readonly previous: Variable;
  readonly first: Expr;
  next(place: Place): Expr;
}

export interface Domain {
  readonly spans: readonly Span[];
  readonly inside: Place;
}

export function spanOf(from: Expr, to: Expr): Span {
  // The range also suits a reduction that is lengthened so as not to be empty.
  const range = ir.rangeOfSpan(from, ir.max(to, ir.add(from, 1)));
  return { variable: ir.variable("r", "int", range), from, to };
}
