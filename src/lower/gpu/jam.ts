import { getOrInsert } from "../../base/collections.ts";
import { withArgs } from "../../ir/build.ts";
import type { Expr, Reduce } from "../../ir/expr.ts";
import { folder, hasReduction, nodesOf, type Rewrite } from "../../ir/traverse.ts";
import { reduceOver, spanOf, termsOf } from "../../rewrite/reductions.ts";

/**
 * Makes a rewrite of `roots` under which the copies of a reduction that unrolling has made share one loop, and so
 * their loads: `sum(k, a(i, k) * b(k, j))` at four values of `j` loads `a(i, k)` once.
 */
export function jamReductions(roots: readonly Expr[]): Rewrite {
  const copies = new Map<string, Reduce[]>();
  const isPassed = (node: Expr): boolean => hasReduction(node) && node.type !== "tuple";
  for (const { op, args } of nodesOf(roots, isPassed)) {
    const tuple = args[0];
    if (op !== "pick" || tuple.op !== "reduce") continue;
    const alike = getOrInsert(
      copies,
      [tuple.reducer, tuple.variable.id, tuple.args[0].id, tuple.args[1].id].join(),
      () => [],
    );
    if (!alike.includes(tuple)) alike.push(tuple);
  }
  const results = new Map<Expr, Expr[]>();
  for (const alike of copies.values()) {
    const terms = alike.flatMap(termsOf);
    const inner = jamReductions(terms);
    const totals = reduceOver(
      alike[0].reducer,
      spanOf(alike[0]),
      terms.map((term) => inner(term)),
    );
    for (const each of alike) results.set(each, totals.splice(0, termsOf(each).length));
  }
  return folder<Expr>(withArgs, (node) => {
    if (node.op === "pick") return results.get(node.args[0])?.[node.component] ?? node;
    return isPassed(node) ? undefined : node;
  });
}
