import { getOrInsert } from "../base/collections.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import { nodesOf } from "../ir/traverse.ts";

/**
 * Where a function keeps the nodes that it has computed. A shared node is computed once and serves for the rest of
 * its scope, and what does not change in a loop is computed before it.
 */
export class HeldValues<Place> {
  readonly #places = new Map<Expr, Place>();
  readonly #scopes: Expr[][] = [[]];
  readonly #dependsOnMemory: (node: Expr) => boolean;

  constructor(dependsOnMemory: (node: Expr) => boolean) {
    this.#dependsOnMemory = dependsOnMemory;
  }

  has(node: Expr): boolean {
    return this.#places.has(node);
  }

  get(node: Expr): Place | undefined {
    return this.#places.get(node);
  }

  hold(node: Expr, place: Place): void {
    this.#places.set(node, place);
    this.#scopes[this.#scopes.length - 1].push(node);
  }

  /** Runs `write`, and then forgets what it computed, which code outside it cannot rely on. */
  scoped(write: () => void): void {
    this.#scopes.push([]);
    write();
    for (const node of this.#scopes.pop() as Expr[]) this.#places.delete(node);
  }

  /** Forgets what was loaded through `addresses`, since it is about to change. */
  forget(addresses: ReadonlySet<Variable>): void {
    const isAffected = byFreeVariables((free) => free.some((each) => addresses.has(each)));
    for (const node of this.#places.keys()) if (isAffected(node.free) && this.#dependsOnMemory(node)) this.drop(node);
  }

  drop(node: Expr): void {
    this.#places.delete(node);
  }

  /** Has `compute` hold the largest parts of `roots` that load nothing from `changing` and use no unbound variable. */
  hoist(roots: readonly Expr[], changing: ReadonlySet<Variable>, compute: (node: Expr) => void): void {
    const isBound = byFreeVariables((free) => free.every((each) => this.has(each)));
    const isAffected = byFreeVariables((free) => free.some((each) => changing.has(each)));
    const steady: Expr[] = [];
    nodesOf(roots, (node) => {
      if (this.has(node) || node.op === "const") return false;
      const isValue = node.type !== "tuple" || node.op === "loop";
      const isSteady = isValue && isBound(node.free) && !(isAffected(node.free) && this.#dependsOnMemory(node));
      if (isSteady) steady.push(node);
      return !isSteady;
    });
    for (const node of steady) if (!this.has(node)) compute(node);
  }
}

/** Memoizes a test, since most nodes share their lists of variables. */
function byFreeVariables(test: (free: readonly Variable[]) => boolean): (free: readonly Variable[]) => boolean {
  const answers = new Map<readonly Variable[], boolean>();
  return (free) => answers.get(free) ?? getOrInsert(answers, free, () => test(free));
}
