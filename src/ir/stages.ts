import { getOrInsert, unique } from "../base/collections.ts";
import { call, variable, withArgs } from "./build.ts";
import type { Call, Expr, Variable } from "./expr.ts";
import { type Graph, rootsOf, type Stage } from "./graph.ts";
import { folder, hasCall, nodesOf, type Rewrite, substituter } from "./traverse.ts";

export { rootsOf };

/** The stage with every expression rewritten, or the stage itself if none changes. */
export function mapRoots(stage: Stage, rewrite: Rewrite): Stage {
  const all = (roots: readonly Expr[]): Expr[] => roots.map((root) => rewrite(root));
  const mapped = ((): Stage => {
    const values = all(stage.values);
    switch (stage.kind) {
      case "func":
        return { ...stage, values, companions: stage.companions && all(stage.companions) };
      case "scan":
        return { ...stage, values, from: rewrite(stage.from), to: rewrite(stage.to), first: all(stage.first) };
      case "scatter": {
        const domain = stage.domain.map(({ variable, from, to }) => ({
          variable,
          from: rewrite(from),
          to: rewrite(to),
        }));
        return { ...stage, values, domain, at: all(stage.at) };
      }
    }
  })();
  const before = rootsOf(stage);
  return rootsOf(mapped).every((root, index) => root === before[index]) ? stage : mapped;
}

const calls = new WeakMap<Stage, readonly Call[]>();

export function callsOf(stage: Stage): readonly Call[] {
  return getOrInsert(calls, stage, () => nodesOf(rootsOf(stage), hasCall).filter((node) => node.op === "call"));
}

const producers = new WeakMap<Stage, readonly Stage[]>();

export function producersOf(stage: Stage): readonly Stage[] {
  return getOrInsert(producers, stage, () => unique(callsOf(stage).map((each) => each.stage)));
}

/** The stages that the outputs need, each after its producers. */
export function stagesOf(graph: { readonly outputs: readonly { readonly stage: Stage }[] }): Stage[] {
  const ordered = new Set<Stage>();
  const pending = graph.outputs.map(({ stage }) => stage).reverse();
  while (pending.length > 0) {
    const stage = pending[pending.length - 1];
    const missing = ordered.has(stage) ? [] : producersOf(stage).filter((producer) => !ordered.has(producer));
    if (missing.length > 0) pending.push(...missing.reverse());
    else ordered.add(pending.pop() as Stage);
  }
  return [...ordered];
}

/**
 * Replaces each stage, producers first. `replace` sees a stage that already calls the replaced producers, and whose
 * nodes `visit` has rewritten, operands first.
 */
export function mapStages(graph: Graph, replace: (stage: Stage, original: Stage) => Stage, visit?: Visitor): Graph {
  const replaced = new Map<Stage, Stage>();
  const relink = folder<Expr>(
    (node, args) => {
      const linked =
        node.op === "call" ? call(replaced.get(node.stage) as Stage, node.component, args) : withArgs(node, args);
      return visit ? visit(linked, node) : linked;
    },
    (node) => (visit || hasCall(node) ? undefined : node),
  );
  for (const stage of stagesOf(graph)) {
    const isSettled = !visit && producersOf(stage).every((producer) => replaced.get(producer) === producer);
    replaced.set(stage, replace(isSettled ? stage : mapRoots(stage, relink), stage));
  }
  return {
    ...graph,
    outputs: graph.outputs.map((output) => ({ ...output, stage: replaced.get(output.stage) as Stage })),
  };
}

type Visitor = (node: Expr, original: Expr) => Expr;

/** Rewrites every node of a graph, operands and producers first. */
export function rewriteGraph(graph: Graph, visit: Visitor): Graph {
  return mapStages(graph, (stage) => stage, visit);
}

/** Applies a rewrite to every expression of every stage. */
export function mapExpressions(graph: Graph, rewrite: Rewrite): Graph {
  return mapStages(graph, (stage) => mapRoots(stage, rewrite));
}

/** Makes a function that gives names for new stages, apart from the graph's and from each other. */
export function stageNamer(graph: Graph): (wanted: string) => string {
  const taken = new Set(stagesOf(graph).map(({ name }) => name));
  return (wanted) => {
    let name = wanted;
    for (let suffix = 2; taken.has(name); suffix++) name = `${wanted}${suffix}`;
    taken.add(name);
    return name;
  };
}

/** Moves `values` into a new func of `variables`, and returns the calls that stand for them. */
export function extractStage(
  name: string,
  variables: readonly Variable[],
  values: readonly Expr[],
  partialAlong?: number,
): Expr[] {
  const own = variables.map((each) => variable(each.name, "int", each.range));
  const rename = substituter(new Map(variables.map((each, axis) => [each, own[axis]])));
  const stage: Stage = {
    kind: "func",
    name,
    variables: own,
    values: values.map((value) => rename(value)),
    partialAlong,
  };
  return values.map((_, component) => call(stage, component, variables));
}
