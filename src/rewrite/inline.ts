import { getOrInsert } from "../base/collections.ts";
import { call, withArgs } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { mapRoots, stagesOf } from "../ir/stages.ts";
import { folder, type Rewrite, substituter } from "../ir/traverse.ts";
import { simplify } from "../simplify/simplify.ts";
import { asFormula } from "./formulas.ts";

/** Whether to inline `producer` into `consumer`. `expanded` is the producer once its own producers are settled. */
export type InlineChoice = (producer: Stage, consumer: Stage, expanded: Stage) => boolean;

/** Replaces the chosen calls with their stages' definitions, producers first. */
export function inlineStages(graph: Graph, isInlined: InlineChoice): Graph {
  const rebuilt = new Map<Stage, Stage>();
  for (const consumer of stagesOf(graph)) {
    const choices = new Map<Stage, boolean>();
    const current = (producer: Stage): Stage => rebuilt.get(producer) as Stage;
    const chosen = (producer: Stage): Stage | undefined =>
      getOrInsert(choices, producer, () => isInlined(producer, consumer, current(producer)))
        ? current(producer)
        : undefined;
    rebuilt.set(consumer, mapRoots(consumer, expandCalls(chosen, current)));
  }
  return { ...graph, outputs: graph.outputs.map((each) => ({ ...each, stage: rebuilt.get(each.stage) as Stage })) };
}

const formulas = new WeakMap<Stage, readonly Expr[]>();

/** Makes a rewrite that replaces a call with the stage that `inlined` gives for it, or else calls the one that `kept` does. */
export function expandCalls(
  inlined: (called: Stage) => Stage | undefined,
  kept = (called: Stage): Stage => called,
): Rewrite {
  // The components at one point share their work.
  const atPoint = new Map<Expr, Rewrite>();
  const expand = folder<Expr>((node, args) => {
    if (node.op !== "call") return withArgs(node, args);
    const stage = inlined(node.stage);
    if (!stage) return call(kept(node.stage), node.component, args);
    const at = args.map((each) => simplify(each));
    const place = (): Rewrite => substituter(new Map(stage.variables.map((each, axis) => [each, at[axis]])));
    return getOrInsert(
      atPoint,
      call(stage, 0, at),
      place,
    )(getOrInsert(formulas, stage, () => asFormula(stage))[node.component]);
  });
  return (root) => simplify(expand(root));
}
