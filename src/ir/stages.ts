import { getOrInsert, unique } from "../base/collections.ts";
import { call, withArgs } from "./build.ts";
import type { Call, Expr } from "./expr.ts";
import type { Graph, Span, Stage } from "./graph.ts";
import { finder, folder, nodesOf, type Rewrite } from "./traverse.ts";

/** Every expression of a stage. */
export function rootsOf(stage: Stage): readonly Expr[] {
  switch (stage.kind) {
    case "func":
      return stage.values;
    case "scan":
      return [stage.from, stage.to, ...stage.first, ...stage.values];
    case "scatter":
      return [...stage.domain.flatMap(({ from, to }) => [from, to]), ...stage.at, ...stage.values];
  }
}

/** The stage with every expression rewritten, or the stage itself if none changes. */
export function mapRoots(stage: Stage, rewrite: Rewrite): Stage {
  const all = (roots: readonly Expr[]): Expr[] => roots.map((root) => rewrite(root));
  const mapped = ((): Stage => {
    const values = all(stage.values);
    switch (stage.kind) {
      case "func":
        return { ...stage, values };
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
  return getOrInsert(calls, stage, () => nodesOf(rootsOf(stage)).filter((node) => node.op === "call"));
}

/** The reductions under `roots`, outermost first. */
export function spansUnder(roots: readonly Expr[]): Span[] {
  const reductions = nodesOf(roots, hasReduction).filter((node) => node.op === "reduce");
  return reductions.reverse().map(({ variable, args }) => ({ variable, from: args[0], to: args[1] }));
}

const hasReduction = finder(({ op }) => op === "reduce");

/** Every span that a stage walks: a scatter's domain, and then its reductions. */
export function spansOf(stage: Stage): Span[] {
  return [...(stage.kind === "scatter" ? stage.domain : []), ...spansUnder(rootsOf(stage))];
}

export function producersOf(stage: Stage): Stage[] {
  return unique(callsOf(stage).map((each) => each.stage));
}

/** The stages that the outputs need, each after its producers. */
export function stagesOf(graph: Pick<Graph, "outputs">): Stage[] {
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

/** Replaces each stage, producers first. `replace` sees a stage that already calls the replaced producers. */
export function mapStages(graph: Graph, replace: (stage: Stage, original: Stage) => Stage): Graph {
  const replaced = new Map<Stage, Stage>();
  const relink = folder<Expr>((node, args) =>
    node.op === "call" ? call(replaced.get(node.stage) as Stage, node.component, args) : withArgs(node, args),
  );
  for (const stage of stagesOf(graph)) replaced.set(stage, replace(mapRoots(stage, relink), stage));
  return {
    ...graph,
    outputs: graph.outputs.map((output) => ({ ...output, stage: replaced.get(output.stage) as Stage })),
  };
}

/** Applies a rewrite to every expression of every stage. */
export function mapExpressions(graph: Graph, rewrite: Rewrite): Graph {
  return mapStages(graph, (stage) => mapRoots(stage, rewrite));
}
