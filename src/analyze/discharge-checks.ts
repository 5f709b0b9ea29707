import type { Variant } from "../base/call-block.ts";
import { unique } from "../base/collections.ts";
import { add, clamp, constant, le, withArgs } from "../ir/build.ts";
import type { Expr, Within } from "../ir/expr.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { isElementary } from "../ir/operators.ts";
import { mapRoots, mapStages, rootsOf, stagesOf } from "../ir/stages.ts";
import { finder, holding, nodesOf, readsMemory, rewriter } from "../ir/traverse.ts";
import { isAtMost } from "../simplify/prove.ts";
import { simplify } from "../simplify/simplify.ts";
import { boundsIn } from "./bounds.ts";
import { enclosingConditions, factsOf, unconditionalNodes } from "./laziness.ts";
import { isTooWide } from "./overflow.ts";
import { type Box, regionsOf, scopeOf } from "./regions.ts";

/** How one limit of a check is met: at every point computed, wherever it is needed, or if a test on entry passes. */
type Proof = "everywhere" | "where needed" | { readonly onEntry: Expr };

const hasCheck = holding("within");

/**
 * Removes the checks that cannot fail. One that holds over the whole call goes, at the price of `conditions` on the
 * parameters in the fast variant. One that the branches around it protect becomes a clamp.
 */
export function dischargeChecks(graph: Graph, variant: Variant): { graph: Graph; conditions: Expr[] } {
  if (!stagesOf(graph).some((stage) => rootsOf(stage).some(hasCheck))) return { graph, conditions: [] };
  const regions = regionsOf(graph);
  const certain = certainStages(graph);
  const conditions: Expr[] = [];
  const discharged = mapStages(graph, (stage, original) => {
    if (!rootsOf(stage).some(hasCheck)) return stage;
    const bound = boundsIn(scopeOf(stage, regions.get(original) as Box));
    const enclosing = enclosingConditions(stage, hasCheck);
    const unconditional = certain.has(original) ? unconditionalNodes(stage) : new Set();
    const bare = new Map<Expr, Expr>();

    function prove(check: Within, small: Expr, large: Expr, limit: Expr): Proof | undefined {
      if (isAtMost(simplify(small), simplify(large))) return "everywhere";
      const [most, least] = [bound(small).max, bound(large).min];
      if (isAtMost(most, least)) return "everywhere";
      if (enclosing.get(check)?.some((condition) => implies(condition, small, large))) return "where needed";
      // A branch or a loop may keep coordinates in range, and then good calls would fail the test.
      const [index] = check.args;
      const isTelling = unconditional.has(check) || index.op === "const" || (most.op === "const" && readsMemory(index));
      const onEntry = simplify(le(most, least));
      const isFair = variant !== "general" && isTelling && isPlausible(onEntry, limit);
      return isFair ? { onEntry } : undefined;
    }

    function discharge(node: Within, check: Within): Expr {
      const [value, low, high] = node.args;
      const proofs = [prove(check, low, value, low), prove(check, value, high, high)];
      if (proofs.includes(undefined)) return node;
      for (const proof of proofs) if (typeof proof === "object") conditions.push(proof.onEntry);
      if (proofs.includes("where needed")) return clampedCheck(node);
      bare.set(check, value);
      return clamp(value, node.range.min, node.range.max);
    }

    return mapRoots(
      stage,
      rewriter((node, before) => {
        if (node.op === "within" && before.op === "within") return discharge(node, before);
        if (node.op !== "read") return node;
        // Nothing depends on the range of a read's index.
        const at = node.args.map((arg, axis) => bare.get(before.args[axis]) ?? arg);
        return withArgs(node, at);
      }),
    );
  });
  return { graph: discharged, conditions: unique(conditions) };
}

/** The checked value, made safe to compute where the check fails. */
export function clampedCheck({ args: [value, low, high], range }: Within): Expr {
  return clamp(clamp(value, low, high), range.min, range.max);
}

/** Whether `small <= large` wherever `condition` holds. */
function implies(condition: Expr, small: Expr, large: Expr): boolean {
  const follows = (lesser: Expr, greater: Expr): boolean =>
    isAtMost(simplify(add(small, greater)), simplify(add(large, lesser)));
  return factsOf(condition).some(([{ op, args }, outcome]) => {
    const [a, b] = args;
    if (a?.type !== "int") return false;
    if (op === "eq") return outcome && (follows(a, b) || follows(b, a));
    if (op === "lt") return outcome ? follows(add(a, 1), b) : follows(b, a);
    return op === "le" && (outcome ? follows(a, b) : follows(add(b, 1), a));
  });
}

/** The stages that the outputs need under no branch. */
function certainStages(graph: Graph): Set<Stage> {
  const stages = new Set(graph.outputs.map(({ stage }) => stage));
  for (const stage of stages) {
    for (const node of unconditionalNodes(stage)) if (node.op === "call") stages.add(node.stage);
  }
  return stages;
}

const isUnfitForEntry = finder(
  (node) => node.op === "within" || node.op === "pick" || isElementary(node.op) || isTooWide(node),
);

/** Whether a small call passes the test, given an array with room for every byte. */
function isPlausible(test: Expr, limit: Expr): boolean {
  if (isUnfitForEntry(test)) return false;
  const ofLimit = new Set(nodesOf([limit]));
  // A scalar may be an offset or a count.
  return [0, 8].some((scalar) => {
    const trial = rewriter((node) => {
      if (node.op !== "param") return node;
      const usual = ofLimit.has(node) ? 256 : node.role === "scalar" ? scalar : 8;
      return constant(node.type, Math.min(Math.max(usual, node.range.min), node.range.max));
    });
    return trial(test).range.min === 1;
  });
}
