import { withArgs } from "./build.ts";
import type { Expr, Reduce, Variable } from "./expr.ts";
import { hasReduction } from "./node.ts";

export { hasCall, hasReduction, holding, mayFail, readsMemory } from "./node.ts";

// Inlining shares nodes and unrolling nests them deeply, so every walk is memoized and keeps its own stack.

export interface Results<Result> {
  has(node: Expr): boolean;
  get(node: Expr): Result | undefined;
  set(node: Expr, result: Result): unknown;
}

/** A node whose operands before `next` have their results. */
interface Frame<Result> {
  readonly node: Expr;
  readonly operands: Result[];
  next: number;
  readonly user: Frame<Result> | undefined;
}

function frameFor<Result>(node: Expr, user?: Frame<Result>): Frame<Result> {
  // A copy has just the right size, which matters where it becomes a new node's operands.
  return { node, operands: node.args.slice() as Result[], next: 0, user };
}

/** Makes a memoized function that combines each node with the results for its operands. `shortcut` stops the descent. */
export function folder<Result>(
  combine: (node: Expr, operands: Result[]) => Result,
  shortcut?: (node: Expr) => Result | undefined,
  results: Results<Result> = new Map(),
): (root: Expr) => Result {
  return (root) => {
    let frame: Frame<Result> | undefined;
    for (let node = root; ; node = frame.node.args[frame.next]) {
      let result = results.get(node);
      if (result === undefined && !results.has(node)) {
        result = shortcut?.(node);
        if (result === undefined && node.args.length > 0) {
          frame = frameFor(node, frame);
          continue;
        }
        if (result === undefined) result = combine(node, []);
        results.set(node, result);
      }
      for (; frame; frame = frame.user) {
        frame.operands[frame.next++] = result as Result;
        if (frame.next < frame.operands.length) break;
        result = combine(frame.node, frame.operands);
        results.set(frame.node, result);
      }
      if (!frame) return result as Result;
    }
  };
}

/** Every node under `roots` once, operands first. Nodes that `enter` turns down are left out, and not looked into. */
export function nodesOf(roots: readonly Expr[], enter?: (node: Expr) => boolean): Expr[] {
  const nodes: Expr[] = [];
  const seen = new Set<Expr>();
  // A gap says that the node beneath it has had its operands visited.
  const pending: (Expr | undefined)[] = roots.toReversed();
  while (pending.length > 0) {
    const node = pending.pop();
    if (!node) nodes.push(pending.pop() as Expr);
    else if (seen.size < seen.add(node).size && (!enter || enter(node))) {
      pending.push(node, undefined);
      for (let index = node.args.length - 1; index >= 0; index--) pending.push(node.args[index]);
    }
  }
  return nodes;
}

export type Rewrite = (node: Expr) => Expr;

/**
 * Makes a bottom-up rewrite. `visit` sees each node with its operands already rewritten, beside the original.
 * Nodes that `enter` turns down stay as they are.
 */
export function rewriter(visit: (node: Expr, original: Expr) => Expr, enter?: (node: Expr) => boolean): Rewrite {
  return folder<Expr>(
    (node, args) => visit(withArgs(node, args), node),
    enter && ((node) => (enter(node) ? undefined : node)),
  );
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

/** Makes a bottom-up rewrite that replaces a reduction with the components that `replace` gives, if any. */
export function reductionRewriter(replace: (reduction: Reduce) => readonly Expr[] | undefined): Rewrite {
  const replaced = new Map<Expr, readonly Expr[] | undefined>();
  return rewriter((node) => {
    if (node.op === "reduce") replaced.set(node, replace(node));
    return (node.op === "pick" && replaced.get(node.args[0])?.[node.component]) || node;
  }, hasReduction);
}
