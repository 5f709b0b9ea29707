import { getOrInsert } from "../base/collections.ts";
import { and, bool, call, constant, select, withArgs } from "../ir/build.ts";
import type { Call, Expr } from "../ir/expr.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { callsOf, mapRoots, producersOf, rootsOf, stagesOf } from "../ir/stages.ts";
import { folder, hasCall } from "../ir/traverse.ts";
import { conjunctsOf, enclosingConditions } from "./laziness.ts";

/**
 * Where a stage is not inlined into the branches that read it, their conditions go to it: if every read is
 * `isGood(y) ? s(x, y) : 0`, each costly expression of `s` becomes `isGood(y) ? … : 0`. A scan or scatter is computed
 * a line or an outer point at a time, so only conditions that are the same all along one can move.
 */
export function guardStoredStages(
  graph: Graph,
  isInlined: (stage: Stage) => boolean,
  isCostly: (node: Expr) => boolean,
): Graph {
  const stages = stagesOf(graph);
  const isTarget = (stage: Stage): boolean => !isInlined(stage) && rootsOf(stage).some(isCostly);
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
    const test = (isTarget(stage) ? (demands.get(stage) ?? []) : []).reduce(and, bool(true));
    const harmless = ({ type, range }: Expr): Expr => constant(type, Math.min(Math.max(0, range.min), range.max));
    return getOrInsert(guarded, stage, () =>
      mapRoots(stage, (root) => relink(isCostly(root) ? select(test, root, harmless(root)) : root)),
    );
  }
  for (const stage of stages) guard(stage);
  return { ...graph, outputs: graph.outputs.map((output) => ({ ...output, stage: guard(output.stage) })) };
}

/** The tests that vary only through the call's coordinates, other than a scan's own axis and a scatter's bins. */
function seenFromCallee({ stage, args }: Call, tests: readonly Expr[]): Expr[] {
  const outer = stage.kind === "scatter" ? args.slice(0, args.length - stage.at.length) : args;
  const passed = new Map<Expr, Expr>();
  for (const [axis, arg] of outer.entries()) {
    if (arg.free.length > 0 && (stage.kind !== "scan" || axis !== stage.axis)) passed.set(arg, stage.variables[axis]);
  }
  const translate = folder<Expr>(withArgs, (node) => passed.get(node));
  return tests.map(translate).filter(({ free }) => free.every((each) => stage.variables.includes(each)));
}
