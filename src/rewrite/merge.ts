import { call, variable, withArgs } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { union } from "../ir/range.ts";
import { mapRoots, stagesOf } from "../ir/stages.ts";
import { folder, substituter } from "../ir/traverse.ts";

/**
 * Makes each set of funcs one func, named after the first, so that they share their loops and their loads.
 * The funcs of a set have one rank, and none needs another.
 */
export function mergeStages(graph: Graph, sets: readonly (readonly string[])[]): Graph {
  if (sets.length === 0) return graph;
  const stages = stagesOf(graph);
  const setOf = (stage: Stage): Stage[] =>
    sets
      .find((names) => names.includes(stage.name))
      ?.flatMap((name) => stages.filter((each) => each.name === name)) ?? [stage];
  const homes = new Map<Stage, { readonly stage: Stage; readonly first: number }>();
  const relink = folder<Expr>((node, args) => {
    if (node.op !== "call") return withArgs(node, args);
    const { stage, first } = homeOf(node.stage);
    return call(stage, first + node.component, args);
  });

  function homeOf(original: Stage): { readonly stage: Stage; readonly first: number } {
    if (!homes.has(original)) {
      const members = setOf(original);
      const linked = members.map((member) => mapRoots(member, relink));
      const stage = linked.length === 1 ? linked[0] : merged(linked);
      let first = 0;
      for (const member of members) {
        homes.set(member, { stage, first });
        first += member.values.length;
      }
    }
    return homes.get(original) as { stage: Stage; first: number };
  }

  for (const stage of stages) homeOf(stage);
  return { ...graph, outputs: graph.outputs.map((output) => ({ ...output, stage: homeOf(output.stage).stage })) };
}

function merged(members: readonly Stage[]): Stage {
  const [first] = members;
  const variables = first.variables.map(({ name }, axis) =>
    variable(name, "int", members.map((each) => each.variables[axis].range).reduce(union)),
  );
  const values = members.flatMap((member) =>
    member.values.map(substituter(new Map(member.variables.map((each, axis) => [each, variables[axis]])))),
  );
  return { ...first, variables, values };
}
