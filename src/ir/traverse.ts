import { withArgs } from "./build.ts";
import type { Expr, Reduce, Variable } from "./expr.ts";

// Inlining shares nodes and unrolling nests them deeply, so every walk is memoized and keeps its own stack.

/** Makes a memoized function that combines each node with the results for its operands. `shortcut` stops the descent. */
export function folder<Result>(
  combine: (node: Expr, operands: Result[]) => Result,
  shortcut?: (node: Expr) => Result | undefined,
  results: Map<Expr, Result> | WeakMap<Expr, Result> = new Map(),
): (root: Expr) => Result {
  return (root) => {
    const earlier = results.get(root);
    if (earlier !== undefined) return earlier;
    const pending = [root];
    const entered = [false];
    while (pending.length > 0) {
      const node = pending.pop() as Expr;
      if (entered.pop()) {
        results.set(
          node,
          combine(
            node,
            node.args.map((arg) => results.get(arg) as Result),
          ),
        );
      } else if (!results.has(node)) {
        const known = shortcut?.(node);
        if (known !== undefined) {
          results.set(node, known);
          continue;
        }
        pending.push(node);
        entered.push(true);
        for (let index = node.args.length - 1; index >= 0; index--) {
          pending.push(node.args[index]);
          entered.push(false);
        }
      }
    }
    return results.get(root) as Result;
  };
}

/** Every node under `roots` once, operands first. Nodes that `enter` turns down are left out, and not looked into. */
export function nodesOf(roots: readonly Expr[], enter?: (node: Expr) => boolean): Expr[] {
  const nodes: Expr[] = [];
  const visit = folder((node) => nodes.push(node), enter && ((node) => (enter(node) ? undefined : 0)));
  for (const root of roots) visit(root);
  return nodes;
}

export type Rewrite = (node: Expr) => Expr;

/** Makes a bottom-up rewrite. `visit` sees each node with its operands already rewritten, beside the original. */
export function rewriter(visit: (node: Expr, original: Expr) => Expr): Rewrite {
  return folder<Expr>((node, args) => visit(withArgs(node, args), node));
}

/** Makes a rewrite that replaces free variables. Each value must lie within its variable's range. */
export function substituter(values: ReadonlyMap<Variable, Expr>): Rewrite {
  return folder<Expr>(withArgs, (node) => {
    if (node.op === "var") return values.get(node) ?? node;
    return node.free.some((each) => values.has(each)) ? undefined : node;
  });
}

export function substitute(root: Expr, variables: readonly Variable[], values: readonly Expr[]): Expr {
  return substituter(new Map(variables.map((each, index) => [each, values[index]])))(root);
}

export function uses(node: Expr, variable: Variable): boolean {
  return node.free.includes(variable);
}

/** Makes a test for whether a node or anything beneath it is `wanted`. Its answers last as long as the nodes. */
export function finder(wanted: (node: Expr) => boolean): (root: Expr) => boolean {
  return folder<boolean>(
    (_, found) => found.includes(true),
    (node) => (wanted(node) ? true : undefined),
    new WeakMap(),
  );
}

/** Whether a value depends on memory, as opposed to coordinates and parameters alone. */
export const readsMemory = finder(({ op }) => op === "call" || op === "read" || op === "load");

/** Makes a bottom-up rewrite that replaces a reduction with the components that `replace` gives, if any. */
export function reductionRewriter(replace: (reduction: Reduce) => readonly Expr[] | undefined): Rewrite {
  const replaced = new Map<Expr, readonly Expr[] | undefined>();
  return rewriter((node) => {
    if (node.op === "reduce") replaced.set(node, replace(node));
    return (node.op === "pick" && replaced.get(node.args[0])?.[node.component]) || node;
  });
}
