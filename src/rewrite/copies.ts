import { clamp, sub } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Buffer } from "../ir/graph.ts";

/** A box around reads that stay inside a buffer need not do so itself, so a copy clamps its coordinates. */
export function heldInside({ extents }: Buffer, at: readonly Expr[]): Expr[] {
  return at.map((each, axis) => clamp(each, 0, sub(extents[axis], 1)));
}
