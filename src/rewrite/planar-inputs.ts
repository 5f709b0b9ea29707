import { getOrInsert } from "../base/collections.ts";
import { call, read, variable } from "../ir/build.ts";
import { applyEdgeRule, EDGE_RULES, type EdgeRule } from "../ir/edges.ts";
import type { Expr, Read } from "../ir/expr.ts";
import type { Buffer, Graph, Stage } from "../ir/graph.ts";
import { between, contains } from "../ir/range.ts";
import { rewriteGraph, stageNamer } from "../ir/stages.ts";
import { readsMemory } from "../ir/traverse.ts";

const ANY_COORDINATE = between(-(2 ** 40), 2 ** 40);

/**
 * Gives an interleaved image a stage of its own, edges included. If its channels are read one by one and often enough,
 * the scheduler stores it, and the channels are pulled apart once rather than at each read.
 */
export function stageInterleavedInputs(graph: Graph): Graph {
  return stageImages(graph, ({ strides }) => strides.length === 3 && strides[2].range.max === 1, "planes");
}

/** Gives the `wanted` images a stage for each edge rule that they are read under, named with `suffix`. */
export function stageImages(graph: Graph, wanted: (buffer: Buffer) => boolean, suffix: string): Graph {
  const nameFor = stageNamer(graph);
  const stages = new Map<Buffer, Map<EdgeRule, Stage>>();
  return rewriteGraph(graph, (node) => {
    if (node.op !== "read" || !wanted(node.buffer)) return node;
    const found = EDGE_RULES.map((rule) => ({ rule, point: pointUnder(rule, node) })).find(({ point }) => point);
    if (!found?.point) return node;
    const ofBuffer = getOrInsert(stages, node.buffer, () => new Map());
    const stage = getOrInsert(ofBuffer, found.rule, () =>
      copyOf(node.buffer, found.rule, nameFor(`${node.buffer.name}.${suffix}`)),
    );
    return call(stage, 0, [...found.point, ...node.args.slice(2)]);
  });
}

/** The coordinates that `rule` was applied to. */
export function pointUnder(rule: EdgeRule, { buffer, args }: Read): Expr[] | undefined {
  const point = args.slice(0, 2).map((held) => (rule === "clamp" ? held.args[0]?.args[0] : held.args[1]));
  const fits = (at: Expr | undefined, axis: number): boolean =>
    at?.type === "int" &&
    !readsMemory(at) &&
    contains(ANY_COORDINATE, at.range) &&
    applyEdgeRule(rule, at, buffer.extents[axis]) === args[axis];
  return point.every(fits) ? point : undefined;
}

function copyOf(buffer: Buffer, rule: EdgeRule, name: string): Stage {
  const point = ["x", "y"].map((axis) => variable(axis, "int", ANY_COORDINATE));
  const channel = buffer.extents.slice(2).map(({ range }) => variable("c", "int", between(0, range.max - 1)));
  const held = point.map((at, axis) => applyEdgeRule(rule, at, buffer.extents[axis]));
  return { kind: "func", name, variables: [...point, ...channel], values: [read(buffer, [...held, ...channel])] };
}
