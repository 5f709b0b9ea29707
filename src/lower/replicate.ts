import { clamp, load, sub } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import { block, type Statement, storesIn } from "../ir/statement.ts";
import { nodesOf, readsMemory, substitute, uses } from "../ir/traverse.ts";
import { coefficientOf, linearOf } from "../simplify/linear.ts";
import { simplify } from "../simplify/simplify.ts";

/**
 * A body that sees `x` only through one clamp gives every point of a border the value at the interior's nearest end.
 * Returns a body that copies those values from `start <= x < end`, where the interior has already put them.
 */
export function replicateEdges(body: Statement, x: Variable, start: Expr, end: Expr): Statement | undefined {
  const stores = storesIn(body);
  const values = stores.map(({ value }) => value);
  const inside = new Set<Expr>();
  nodesOf(values, (node) => {
    if (isClampOf(node, x) || node === x) inside.add(node);
    return uses(node, x) && !inside.has(node);
  });
  const readsItself = stores.some(({ address }) => values.some((value) => uses(value, address)));
  if (inside.size !== 1 || inside.has(x) || readsItself) return undefined;
  const nearest = clamp(x, start, sub(end, 1));
  return block(
    stores.map((store) => {
      const source = simplify(substitute(store.index, [x], [nearest]));
      return { ...store, value: load([store.address, source], store.element, store.value.type) };
    }),
  );
}

/** Whether a node is `x` plus a constant, held between limits that use no variables. */
function isClampOf(node: Expr, x: Variable): boolean {
  if ((node.op !== "min" && node.op !== "max") || node.type !== "int" || readsMemory(node)) return false;
  const [moving, limit] = uses(node.args[0], x) ? node.args : node.args.toReversed();
  const linear = linearOf(moving);
  return (
    limit.free.length === 0 && (isClampOf(moving, x) || (linear.terms.length === 1 && coefficientOf(linear, x) === 1))
  );
}
