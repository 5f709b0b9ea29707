import { getOrInsert } from "../base/collections.ts";
import { and, bool, call, constant, select, withArgs } from "../ir/build.ts";
import type { Call, Expr, Variable } from "../ir/expr.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { callsOf, mapRoots, producersOf, rootsOf, stagesOf } from "../ir/stages.ts";
import { folder, hasCall, substituter } from "../ir/traverse.ts";
import { conjunctsOf, enclosingConditions } from "./laziness.ts";

/**
 * A scan or scatter cannot be inlined into the branches that read it, so their conditions go to it: where every read
 * is `isGood(y) ? s(x, y) : 0`, each `costly` expression of `s` becomes `isGood(y) ? … : 0`. It is computed a line or
 * an outer point at a time, so only conditions that are the same all along one can move.
 */
export function guardStoredStages(graph: Graph, isCostly: (node: Expr) => boolean): Graph {
  const stages = stagesOf(graph);
  const isTarget = (stage: Stage): boolean => stage.kind !== "func" && rootsOf(stage).some(isCostly);
  const leadingThere = new Set<Stage>();
  for (const stage of stages) {
    if (isTarget(stage) || producersOf(stage).some((each) => leadingThere.has(each))) leadingThere.add(stage);
  }
  if (leadingThere.size === 0) return graph;

  /** What holds wherever each stage is needed, in terms of its own variables. */
  const demands = new Map<Stage, readonly Expr[]>();
  for (const stage of [...leadingThere].reverse()) {
    const enclosing = enclosingConditions(stage, hasCall);
    for (const node of callsOf(stage)) {
      const tests = (enclosing.get(node) as readonly Expr[]).flatMap(conjunctsOf).filter((test) => !isCostly(test));
      const here = seenFromCallee(node, [...(demands.get(stage) ?? []), ...tests]);
      demands.set(node.stage, demands.get(node.stage)?.filter((test) => here.includes(test)) ?? here);
    }
  }

  const guarded = new Map<Stage, Stage>();
  const relink = folder<Expr>((node, args) =>
    node.op === "call" ? call(guard(node.stage), node.component, args) : withArgs(node, args),
  );
  // A condition may call a stage that comes later in the order.
  function guard(stage: Stage): Stage {
    const test = (isTarget(stage) ? (demands.get(stage) as readonly Expr[]) : []).reduce(and, bool(true));
    const harmless = ({ type, range }: Expr): Expr => constant(type, Math.min(Math.max(0, range.min), range.max));
    return getOrInsert(guarded, stage, () =>
      mapRoots(stage, (root) => relink(isCostly(root) ? select(test, root, harmless(root)) : root)),
    );
  }
  for (const stage of stages) guard(stage);
  return { ...graph, outputs: graph.outputs.map((output) => ({ ...output, stage: guard(output.stage) })) };
}

/** The tests that use only variables which the call passes on as they are, and not along a line or as a bin. */
function seenFromCallee({ stage, args }: Call, tests: readonly Expr[]): Expr[] {
  const passed = new Map<Variable, Expr>();
  for (const [axis, arg] of args.entries()) {
    const isAlong =
      stage.kind === "scan" ? axis === stage.axis : stage.kind === "scatter" && axis >= args.length - stage.at.length;
    if (arg.op === "var" && !isAlong) passed.set(arg, stage.variables[axis]);
  }
  return tests.filter(({ free }) => free.every((each) => passed.has(each))).map(substituter(passed));
}
