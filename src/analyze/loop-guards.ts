import { getOrInsert, unique } from "../base/collections.ts";
import { and, bool, select, sub, withArgs } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { callsOf, mapRoots, mapStages, rootsOf, stagesOf } from "../ir/stages.ts";
import { finder, folder, nodesOf, type Rewrite, readsMemory } from "../ir/traverse.ts";
import { simplify } from "../simplify/simplify.ts";
import { stepsOf } from "./growth.ts";
import { inlineCalls } from "./inline-calls.ts";
import { conditionOf, conjunctsOf, strictCount, unconditionalNodes } from "./laziness.ts";
import { refineRanges } from "./refine.ts";
import { guardStoredStages } from "./stage-guards.ts";

/** A loop of up to this many steps may run where its result is not needed. */
const HARMLESS_STEPS = 2 ** 16;

/** A chain of stencils multiplies copies without end, so at some point a func has to be stored. */
const MOST_COPIES = 64;

/** A reduction counts only where pixels set its length, since a branch may be there to pass over wild ones. */
function isLongLoop(node: Expr): boolean {
  if (node.op === "loop") return stepsOf(node) > HARMLESS_STEPS;
  if (node.op !== "reduce") return false;
  const length = simplify(sub(node.args[1], node.args[0]));
  return length.range.max > HARMLESS_STEPS && length.free.length > 0 && readsMemory(length);
}

const hasLongLoop = finder(isLongLoop);

/**
 * `n > 0 ? while (n !== 1) … : 0` becomes `n > 0 ? while (n > 0 && n !== 1) … : 0`, because compiled code computes
 * both sides of a branch. Stages are computed over whole boxes too, so funcs with such loops are inlined first,
 * except where that would only multiply the loops.
 */
export function guardLoops(graph: Graph): Graph {
  if (!stagesOf(graph).some((stage) => rootsOf(stage).some(hasLongLoop))) return graph;
  const kept = funcsToKeep(graph);
  const isInlined = ({ kind, name }: Stage): boolean => kind === "func" && !kept.has(name);
  const guarded = guardStoredStages(graph, isInlined, hasLongLoop);
  // Copies of a loop share its variables until they are refined.
  const inlined = refineRanges(
    inlineCalls(guarded, ({ stage, component }) => isInlined(stage) && hasLongLoop(stage.values[component])),
  );
  return refineRanges(mapStages(inlined, (stage) => mapRoots(stage, guarder(bool(true)))));
}

/**
 * The funcs that inlining would copy too often: those that are reached only through stencils under no branch, and so
 * are needed all over their boxes, and any that would have more than `MOST_COPIES`.
 */
function funcsToKeep(graph: Graph): Set<string> {
  const copies = new Map<Stage, number>();
  const sparse = new Set<Stage>();
  for (const stage of stagesOf(graph).reverse()) {
    const unconditional = unconditionalNodes(stage);
    const own = stage.kind === "func" ? (copies.get(stage) ?? 1) : 1;
    const isShift = (at: Expr): boolean =>
      at.op === "add" || at.op === "sub" ? at.args[1].op === "const" && isShift(at.args[0]) : at.op === "var";
    for (const node of callsOf(stage)) {
      copies.set(node.stage, (copies.get(node.stage) ?? 0) + own);
      const isStencil = node.args.every(isShift) && node.free.length === node.args.length;
      if (sparse.has(stage) || !unconditional.has(node) || !isStencil) sparse.add(node.stage);
    }
  }
  return new Set(
    [...copies].flatMap(([stage, count]) => (count > (sparse.has(stage) ? MOST_COPIES : 1) ? [stage.name] : [])),
  );
}

/**
 * Makes the rewrite for what is needed only under `condition`. `outer` gives what has already been rewritten under a
 * weaker one, so that a loop is copied only for uses that have no need of it in common.
 */
function guarder(condition: Expr, outer?: (node: Expr) => Expr | undefined): Rewrite {
  const done = new Map<Expr, Expr>();
  const known = (node: Expr): Expr | undefined => done.get(node) ?? outer?.(node);
  const branches = new Map<Expr, Rewrite>();

  function guardChoice(node: Expr): Expr {
    if (condition.free.length > 0 && isWholeImageLoop(node)) return guarder(uniformPart(condition))(node);
    const strict = node.args.slice(0, strictCount(node)).map(rewrite);
    if (isLongLoop(node)) {
      if (node.op === "loop") strict[0] = and(condition, strict[0]);
      else strict[1] = select(condition, strict[1], strict[0]);
    }
    const lazy = node.args.slice(strict.length).map((arg, index) => {
      const test = conditionOf(node, strict.length + index, strict);
      return getOrInsert(branches, test, () => guarder(and(condition, test), known))(arg);
    });
    return withArgs(node, [...strict, ...lazy]);
  }

  const rewrite = folder<Expr>(
    withArgs,
    (node) => (hasLongLoop(node) ? (outer?.(node) ?? (isChoice(node) ? guardChoice(node) : undefined)) : node),
    done,
  );
  return (root) => {
    for (const choice of choicesNeededBy(root)) rewrite(choice);
    return rewrite(root);
  };
}

/** Such a loop runs once for the call. A guard that differed from pixel to pixel would make it run for each. */
function isWholeImageLoop(node: Expr): boolean {
  return node.type === "tuple" && node.free.length === 0 && nodesOf([node]).some(({ op }) => op === "reduce");
}

function uniformPart(condition: Expr): Expr {
  return conjunctsOf(condition)
    .filter(({ free }) => free.length === 0)
    .reduce(and, bool(true));
}

function isChoice(node: Expr): boolean {
  return strictCount(node) < node.args.length;
}

/** The branches, reductions and loops around long loops that a node needs whichever way it goes, operands first. */
const choicesNeededBy: (root: Expr) => readonly Expr[] = folder<readonly Expr[]>(
  (node, operands) => {
    if (!isChoice(node)) return unique(operands.flat());
    const strict = operands.slice(0, strictCount(node)).flat();
    if (node.op !== "select" && node.op !== "mux") return unique([...strict, node]);
    const cases = operands.slice(1).map((choices) => new Set(choices));
    return unique([...strict, ...operands[1].filter((each) => cases.every((choices) => choices.has(each))), node]);
  },
  (node) => (hasLongLoop(node) ? undefined : []),
  new WeakMap(),
);
