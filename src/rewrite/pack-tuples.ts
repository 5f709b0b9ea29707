import { isFromData } from "../analyze/cost.ts";
import { getOrInsert } from "../base/collections.ts";
import { call, int, mux, toInt, toReal, variable } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Func, Graph, Stage } from "../ir/graph.ts";
import { between, magnitude } from "../ir/range.ts";
import { callsOf, rewriteGraph, stagesOf } from "../ir/stages.ts";

const MOST_COMPONENTS = 4;

/**
 * Components that are always looked up together, such as a palette's colours, become one more axis. They then lie
 * side by side, and one gather fetches them all.
 */
export function packGatheredTuples(graph: Graph): Graph {
  const places = new Map<string, Map<string, number>>();
  const dense = new Set<string>();
  for (const { stage, args } of stagesOf(graph).flatMap(callsOf)) {
    if (!isPackable(stage)) continue;
    if (!args.some(isFromData)) dense.add(stage.name);
    const [counts, place] = [
      getOrInsert(places, stage.name, () => new Map<string, number>()),
      args.map(({ id }) => id).join(),
    ];
    counts.set(place, (counts.get(place) ?? 0) + 1);
  }
  const isWanted = ({ name, values }: Stage): boolean =>
    !dense.has(name) && [...(places.get(name)?.values() ?? [0])].every((count) => count >= values.length);
  if (!stagesOf(graph).some(isWanted)) return graph;

  const packed = new Map<Stage, Stage>();
  return rewriteGraph(graph, (node, original) => {
    // An integer that was kept as a real needs no way back.
    if (node.op === "toF32" && original.args[0].op === "call" && node.args[0].op === "toInt")
      return node.args[0].args[0];
    if (node.op !== "call" || node.stage.kind !== "func" || !isWanted(node.stage)) return node;
    const { stage, args, component, type, range } = node;
    const value = call(
      getOrInsert(packed, stage, () => pack(stage as Func)),
      0,
      [...args, int(component)],
    );
    return value.type === type ? value : toInt(value, range.min, range.max);
  });
}

/** Integers beside reals are kept as f32, if that is exact. */
function isPackable({ kind, values }: Stage): boolean {
  const fitsF32 = ({ type, range }: Expr): boolean => type === "f32" || (type === "int" && magnitude(range) < 2 ** 22);
  const isAlike = values.every(({ type }) => type === values[0].type) || values.every(fitsF32);
  return kind === "func" && values.length > 1 && values.length <= MOST_COMPONENTS && isAlike;
}

function pack(stage: Func): Func {
  const component = variable("component", "int", between(0, stage.values.length - 1));
  const isMixed = stage.values.some(({ type }) => type !== stage.values[0].type);
  const cases = stage.values.map((value) => (isMixed ? toReal("f32", value) : value));
  return { ...stage, variables: [...stage.variables, component], values: [mux(component, cases)] };
}
