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
  const formulas = new Map<Stage, readonly Expr[]>();
  // The components at one point share their work.
  const atPoint = new Map<Expr, Rewrite>();
  for (const consumer of stagesOf(graph)) {
    const choices = new Map<Stage, boolean>();
    const expand = folder<Expr>((node, args) => {
      if (node.op !== "call") return withArgs(node, args);
      const stage = rebuilt.get(node.stage) as Stage;
      if (!getOrInsert(choices, node.stage, () => isInlined(node.stage, consumer, stage)))
        return call(stage, node.component, args);
      const at = args.map((each) => simplify(each));
      const place = (): Rewrite => substituter(new Map(stage.variables.map((each, axis) => [each, at[axis]])));
      return getOrInsert(
        atPoint,
        call(stage, 0, at),
        place,
      )(getOrInsert(formulas, stage, () => asFormula(stage))[node.component]);
    });
    rebuilt.set(
      consumer,
      mapRoots(consumer, (root) => simplify(expand(root))),
    );
  }
  return { ...graph, outputs: graph.outputs.map((each) => ({ ...each, stage: rebuilt.get(each.stage) as Stage })) };
}
