import { laneWorkOf } from "../../analyze/lane-work.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Graph } from "../../ir/graph.ts";
import { rootsOf } from "../../ir/stages.ts";
import { nodesOf } from "../../ir/traverse.ts";
import { isPerPixel } from "./variation.ts";

/** The nodes that are computed for each pixel. */
export function pixelNodesOf(graph: Graph): Expr[] {
  const stages = new Set(graph.outputs.map(({ stage }) => stage));
  const nodes: Expr[] = [];
  for (const stage of stages) {
    for (const node of nodesOf(rootsOf(stage), (each) => isPerPixel(each, stage))) {
      if (node.op === "call") stages.add(node.stage);
      nodes.push(node);
    }
  }
  return nodes;
}

/** Roughly the vector instructions that a graph runs for each pixel, each counted by the bytes in its lanes. */
export function workOf(graph: Graph): number {
  return pixelNodesOf(graph).reduce((work, node) => work + laneWorkOf(node), 0);
}
