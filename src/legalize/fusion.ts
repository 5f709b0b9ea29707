import { getOrInsert } from "../base/collections.ts";
import { ROUNDINGS } from "../base/operators.ts";
import { partsOfLoop } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { contains, type Range } from "../ir/range.ts";
import { rangeOfOperator } from "../ir/range-rules.ts";
import { expressionsOf, type Statement } from "../ir/statement.ts";
import { nodesOf } from "../ir/traverse.ts";
import { isReal } from "../ir/types.ts";

/** Operators whose result jumps when their operand moves by a last place. */
const JUMPS: ReadonlySet<string> = new Set(["lt", "le", "eq", ...ROUNDINGS, "toBits"]);

/** How many times each node of the statements is used. */
export function countUses(statements: readonly Statement[]): Map<Expr, number> {
  const roots = statements.flatMap(expressionsOf);
  const uses = new Map<Expr, number>();
  const count = (used: Expr): unknown => uses.set(used, (uses.get(used) ?? 0) + 1);
  roots.forEach(count);
  for (const node of nodesOf(roots)) node.args.forEach(count);
  return uses;
}

/**
 * The real sums and differences that may take a product unrounded, each with that product.
 *
 * Bounds are worked out with every step rounded, so nothing is fused that feeds an index, a comparison or a rounding,
 * even through memory. A fused value stays within its range, and a product that has other uses stays as they see it.
 */
export function findFusions(statements: readonly Statement[]): Map<Expr, Expr> {
  const uses = countUses(statements);
  const exact = exactNodes(statements, [...uses.keys()]);
  const fusions = new Map<Expr, Expr>();
  for (const node of uses.keys()) {
    if ((node.op !== "add" && node.op !== "sub") || !isReal(node.type) || exact.has(node)) continue;
    const product = node.args.findLast(
      (arg) => arg.op === "mul" && arg.lanes === node.lanes && uses.get(arg) === 1 && keepsRange(node, arg),
    );
    if (product) fusions.set(node, product);
  }
  return fusions;
}

function exactNodes(statements: readonly Statement[], nodes: readonly Expr[]): Set<Expr> {
  const exact = new Set<Expr>();
  /** What is stored at an address, or assigned to a variable. */
  const sources = new Map<Expr, Expr[]>();
  for (const statement of statements) {
    if (statement.kind === "store") getOrInsert(sources, statement.address, () => []).push(statement.value);
    for (const root of statement.kind === "store" ? [statement.index] : expressionsOf(statement)) exact.add(root);
  }
  for (const node of nodes) {
    if (node.op === "load") for (const index of node.args.slice(1)) exact.add(index);
    else if (JUMPS.has(node.op)) exact.add(node);
    else if (node.op === "loop") {
      const { initial, next } = partsOfLoop(node);
      for (const [index, each] of node.state.entries())
        getOrInsert(sources, each, () => []).push(initial[index], next[index]);
    }
  }
  for (const node of exact) {
    const [tuple] = node.args;
    const feeding =
      node.op === "pick" && tuple.op === "loop" ? [tuple.state[node.component]] : (sources.get(node) ?? node.args);
    for (const each of feeding) exact.add(each);
  }
  return exact;
}

function keepsRange(node: Expr, product: Expr): boolean {
  const unrounded = rangeOfOperator("mul", "f64", product.args);
  // A product of two f32 is exact in f64. One of two f64 may lie a last place to either side.
  const slack = node.type === "f64" ? Number.EPSILON : 0;
  const outwards = (end: number, side: number): number => end * (1 + side * Math.sign(end) * slack);
  const range: Range = { ...unrounded, min: outwards(unrounded.min, -1), max: outwards(unrounded.max, 1) };
  const operands = node.args.map((arg) => (arg === product ? { ...arg, range } : arg));
  return contains(node.range, rangeOfOperator(node.op as "add" | "sub", node.type, operands));
}
