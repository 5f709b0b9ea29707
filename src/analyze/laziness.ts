import { getOrInsert } from "../base/collections.ts";
import { and, eq, le, lt, not } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { rootsOf, type Stage } from "../ir/graph.ts";
import { nodesOf } from "../ir/traverse.ts";

/** Whether a node chooses at run time which of its operands it needs. The first is always needed. */
export function isBranch({ op }: Expr): boolean {
  return op === "select" || op === "mux" || op === "and" || op === "or";
}

/** How many leading operands a node needs whatever their values. */
export function strictCount(node: Expr): number {
  if (node.op === "reduce") return 2;
  if (node.op === "loop") return 1 + node.state.length;
  return isBranch(node) ? 1 : node.args.length;
}

/** When an operand past the strict ones is needed, given the strict ones. */
export function conditionOf(node: Expr, index: number, [first, second]: readonly Expr[]): Expr {
  switch (node.op) {
    case "select":
      return index === 1 ? first : not(first);
    case "mux":
      return eq(first, index - 1);
    case "or":
      return not(first);
    case "reduce":
      return and(le(first, node.variable), lt(node.variable, second));
    default:
      return first;
  }
}

/** The nodes that a stage needs under no branch and in no loop. A choice by channel takes every case in turn. */
export function unconditionalNodes(stage: Stage): Set<Expr> {
  const nodes = new Set(rootsOf(stage));
  for (const node of nodes) {
    const needsAll = node.op === "reduce" || (node.op === "mux" && node.args[0].op === "var");
    for (const arg of needsAll ? node.args : node.args.slice(0, strictCount(node))) nodes.add(arg);
  }
  return nodes;
}

/** How many enclosing conditions are kept in mind, so that long chains of branches cost linear time. */
const MAX_CONDITIONS = 16;

/** For each node of a stage that `enter` accepts, the conditions that hold wherever it is needed. */
export function enclosingConditions(stage: Stage, enter: (node: Expr) => boolean): Map<Expr, readonly Expr[]> {
  const roots = rootsOf(stage);
  const enclosing = new Map<Expr, readonly Expr[]>(roots.map((root) => [root, []]));
  for (const node of nodesOf(roots, enter).reverse()) {
    const outer = enclosing.get(node) as readonly Expr[];
    for (const [index, arg] of node.args.entries()) {
      if (!enter(arg)) continue;
      const here = index < strictCount(node) ? outer : [...outer, conditionOf(node, index, node.args)];
      const common = getOrInsert(enclosing, arg, () => here).filter((condition) => here.includes(condition));
      enclosing.set(arg, common.slice(-MAX_CONDITIONS));
    }
  }
  return enclosing;
}

/** A boolean that is no conjunction or negation, and the outcome that it is known to have. */
export type Fact = readonly [test: Expr, outcome: boolean];

/** What follows from a condition's having an outcome. */
export function factsOf(condition: Expr, outcome = true): Fact[] {
  const known = new Map<Expr, boolean>();
  const pending: Fact[] = [[condition, outcome]];
  for (const [test, value] of pending) {
    if (known.has(test)) continue;
    known.set(test, value);
    if (isConnective(test, value)) pending.push(...test.args.map((arg): Fact => [arg, value !== (test.op === "not")]));
  }
  return [...known].filter(([test, value]) => !isConnective(test, value));
}

/** The same facts, each as a test that holds. */
export function conjunctsOf(condition: Expr): Expr[] {
  return factsOf(condition).map(([test, outcome]) => (outcome ? test : not(test)));
}

function isConnective({ op }: Expr, outcome: boolean): boolean {
  return op === "not" || op === "likely" || op === (outcome ? "and" : "or");
}
