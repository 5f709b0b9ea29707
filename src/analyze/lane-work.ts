import { ELEMENTS } from "../base/elements.ts";
import type { Expr } from "../ir/expr.ts";
import { magnitude, narrowestElement } from "../ir/range.ts";
import { isReal } from "../ir/types.ts";
import { match, parsePattern } from "../simplify/pattern.ts";
import { isAccess, weightOf } from "./cost.ts";

const ROUNDED_PRODUCT = parsePattern("div(add(mul(x, y), 16384), 32768)");

/** Roughly the vector instructions that a node takes, each counted by the bytes in its lanes. */
export function laneWorkOf(node: Expr): number {
  const widest = Math.max(laneBytesOf(node), ...(isAccess(node) ? [] : node.args.map(laneBytesOf)));
  return weightOf(node) * widest - fusedAway(node);
}

export function laneBytesOf({ type, range }: Expr): number {
  return isReal(type) ? ELEMENTS[type].bytes : type === "int" ? ELEMENTS[narrowestElement(range)].bytes : 0;
}

/** A rounded product is one 16-bit instruction, where it is written as three wide ones. */
function fusedAway(node: Expr): number {
  const product = node.op === "div" ? match(ROUNDED_PRODUCT, node) : undefined;
  const isShort = product && [product.x, product.y].every(({ range }) => magnitude(range) < 2 ** 15);
  return isShort ? 3 * laneBytesOf(node.args[0]) - 2 : 0;
}
