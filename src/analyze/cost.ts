import type { Expr } from "../ir/expr.ts";
import { isElementary } from "../ir/operators.ts";
import { finder, readsMemory } from "../ir/traverse.ts";

/** What a load costs when each lane has an address of its own. */
export const GATHER_WEIGHT = 10;

/** What it costs to load one channel of interleaved pixels. */
export const STRIDED_WEIGHT = 3;

const isRounded = finder(({ op, free }) => op === "toInt" && free.length > 0);

/** Whether a coordinate comes from memory or from real arithmetic, so that its lanes must be gathered. */
export function isFromData(coordinate: Expr): boolean {
  return coordinate.free.length > 0 && (readsMemory(coordinate) || isRounded(coordinate));
}

export function isAccess({ op }: Expr): boolean {
  return op === "call" || op === "read";
}

/** How many elements a gather can fetch at each address: the length of a short axis that it walks whole. */
function runOf({ args }: Expr): number {
  const lengths = args.map(({ op, range }) => (op === "var" ? range.max - range.min + 1 : 1));
  return Math.max(1, ...lengths.filter((length) => length <= 16));
}

export function gatherWeightOf(access: Expr): number {
  return Math.max(GATHER_WEIGHT / runOf(access), 1);
}

/** Roughly how many vector instructions a node takes. Index arithmetic is hoisted or folded away, and so is free. */
export function weightOf(node: Expr): number {
  if (isAccess(node)) return node.args.some(isFromData) ? gatherWeightOf(node) : 1;
  if (node.free.length === 0 || node.args.length === 0 || node.op === "pick") return 0;
  if (node.args.every(({ type }) => type === "int" || type === "bool") && !readsMemory(node))
    return node.type === "int" || node.type === "bool" ? 0 : 1;
  if (isElementary(node.op)) return node.op === "pow" ? 80 : 30;
  return node.op === "divide" || node.op === "sqrt" || node.op === "toInt" || node.op === "select" ? 3 : 1;
}
