import { getOrInsert } from "../base/collections.ts";
import { withArgs } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Notes } from "../ir/node.ts";
import { folder, type Results, readsMemory } from "../ir/traverse.ts";
import { canonicalIndex } from "./indices.ts";
import { canonicalSum, linearOf } from "./linear.ts";
import { commutes, instantiate, match, type Pattern, parsePattern } from "./pattern.ts";
import { RULES, type Rule } from "./rules.ts";

interface ParsedRule {
  readonly rule: Rule;
  readonly from: Pattern;
  readonly to: Pattern;
}

const rulesByOperator = new Map<string, ParsedRule[]>();
for (const rule of RULES) {
  const parsed = { rule, from: parsePattern(rule.from), to: parsePattern(rule.to) };
  getOrInsert(rulesByOperator, rule.from.slice(0, rule.from.indexOf("(")), () => []).push(parsed);
}

/** The first rule that applies to a node, and what it makes of it. */
export function ruleFor(node: Expr): { rule: Rule; result: Expr } | undefined {
  const candidates = rulesByOperator.get(node.op);
  for (let index = 0; candidates && index < candidates.length; index++) {
    const { rule, from, to } = candidates[index];
    const bound = match(from, node);
    if (!bound || (bound.x && !rule.types.some((type) => type === bound.x.type))) continue;
    if (bound.n && bound.n.type !== "int") continue;
    if (!rule.when || rule.when(bound)) return { rule, result: instantiate(to, bound, node.type) };
  }
  return undefined;
}

/** One step, on a node whose operands are simple. */
function step(node: Expr): Expr {
  const { op, args } = node;
  if (op === "call" || op === "read")
    return withArgs(
      node,
      args.map((at) => canonicalSum(linearOf(at))),
    );
  if (op === "mux" && args.slice(2).every((each) => each === args[1])) return args[1];
  if (args[0]?.op === "const" && commutes(op) && args[1].op !== "const") return withArgs(node, args.toReversed());
  const canonical = readsMemory(node) ? node : canonicalIndex(node);
  return canonical === node ? (ruleFor(node)?.result ?? node) : canonical;
}

const simplified: Results<Expr> = {
  has: (node: Expr & Notes) => node.simplest !== undefined,
  get: (node: Expr & Notes) => node.simplest,
  set: (node: Expr & Notes, simplest) => {
    node.simplest = simplest;
  },
};

/** An equal expression that is no more work. It assumes that operands may be evaluated in any order, or not at all. */
export const simplify: (root: Expr) => Expr = folder<Expr>(
  (original, args) => {
    const node = withArgs(original, args);
    const known = simplified.get(node);
    if (known) return known;
    // Marking the node as done first ends any cycle between the rules and the canonical forms.
    simplified.set(node, node);
    const next = step(node);
    const result = next === node ? node : simplify(next);
    simplified.set(node, result);
    return result;
  },
  (node) => (node.args.length === 0 ? node : undefined),
  simplified,
);
