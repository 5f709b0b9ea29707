import { isAccess } from "../../analyze/cost.ts";
import type { Expr, Variable } from "../../ir/expr.ts";
import type { Stage } from "../../ir/graph.ts";
import { folder, uses } from "../../ir/traverse.ts";

/** An axis of more points than this is a side of an image, as opposed to its channels. */
const MOST_CHANNELS = 16;

export const isSide = ({ range }: Variable): boolean => range.max - range.min >= MOST_CHANNELS;

/** Whether a value has to be computed at each pixel of a stage, as opposed to once for a row, a column or a call. */
export function isPerPixel(node: Expr, { variables }: Stage): boolean {
  return node.free.some(isSide) && variables.every((each) => !isSide(each) || uses(node, each));
}

/** Ranks values by how often they change: a subsampled plane comes before a full one, and that before its channels. */
export const variationOf: (node: Expr) => number = folder<number>(
  (node, operands) => {
    if (node.op === "var") return 1;
    if (isAccess(node)) return operands.reduce((total, each) => total + each, 0);
    const isSubsampled = node.op === "div" && node.args[0].op === "var";
    return Math.max(0, ...operands) / (isSubsampled ? 2 : 1);
  },
  undefined,
  new WeakMap(),
);
