import { isAccess, weightOf } from "../../analyze/cost.ts";
import { ELEMENTS } from "../../base/elements.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Graph } from "../../ir/graph.ts";
import { narrowestElement } from "../../ir/range.ts";
import { rootsOf } from "../../ir/stages.ts";
import { nodesOf } from "../../ir/traverse.ts";
import { isReal } from "../../ir/types.ts";
import { match, parsePattern } from "../../simplify/pattern.ts";
import { fitsIn, MOST_I16, Q15 } from "./fixed.ts";
import { isPerPixel } from "./variation.ts";

const ROUNDED_PRODUCT = parsePattern(`div(add(mul(x, y), ${Q15 / 2}), ${Q15})`);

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
  return pixelNodesOf(graph).reduce((work, node) => work + weightOf(node) * bytesOf(node) - fusedAway(node), 0);
}

/** A rounded product is one 16-bit instruction, where it is written as three wide ones. */
function fusedAway(node: Expr): number {
  const product = match(ROUNDED_PRODUCT, node);
  return product && fitsIn(product.x, MOST_I16) && fitsIn(product.y, MOST_I16) ? 3 * bytesOf(node.args[0]) - 2 : 0;
}

function bytesOf(node: Expr): number {
  const own = ({ type, range }: Expr): number =>
    isReal(type) ? ELEMENTS[type].bytes : type === "int" ? ELEMENTS[narrowestElement(range)].bytes : 0;
  return Math.max(own(node), ...(isAccess(node) ? [] : node.args.map(own)));
}
