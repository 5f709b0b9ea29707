import { isAccess } from "../analyze/cost.ts";
import { add, apply, div, int, max, min, mul, rangeOfSpan, sub, variable } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Graph } from "../ir/graph.ts";
import { between } from "../ir/range.ts";
import { extractStage, mapRoots, mapStages, stageNamer } from "../ir/stages.ts";
import { nodesOf, reductionRewriter, substitute, uses } from "../ir/traverse.ts";
import { simplify } from "../simplify/simplify.ts";
import { isSide } from "./pieces.ts";
import { isOrdered, reduceOver, spanOf, stepOf, termsOf } from "./reductions.ts";

const PARTIALS_PER_ROW = 32;

/**
 * A long reduction along rows, such as a dot product, would gather its terms if vectors ran across the rows. It
 * becomes partial results side by side, which vectors compute along the row, and a pass over those and the last terms.
 */
export function splitRowReductions(graph: Graph, mayReorder: boolean): Graph {
  const nameFor = stageNamer(graph);
  return mapStages(graph, (stage) => {
    const split = reductionRewriter((reduction) => {
      const [span, terms, { reducer, free }] = [spanOf(reduction), termsOf(reduction), reduction];
      if (
        !isSide(span) ||
        (isOrdered(reduction) && !mayReorder) ||
        !free.every((each) => stage.variables.includes(each))
      )
        return undefined;
      const walked = nodesOf(terms).filter((node) => isAccess(node) && uses(node, span.variable));
      const isPartial = walked.some(
        (node) => node.op === "call" && node.stage.kind === "func" && node.stage.partialAlong !== undefined,
      );
      if (isPartial || stepOf(span.variable, walked) !== 1 || free.some((each) => stepOf(each, walked) === 1))
        return undefined;

      const lane = variable("lane", "int", between(0, PARTIALS_PER_ROW - 1));
      const count = simplify(div(max(sub(span.to, span.from), 0), PARTIALS_PER_ROW));
      const step = variable(span.variable.name, "int", rangeOfSpan(int(0), count));
      // The limit matters only to bounds, which take an empty span as its first point.
      const termsAt = (place: Expr): Expr[] =>
        terms.map((term) => simplify(substitute(term, [span.variable], [min(place, max(sub(span.to, 1), span.from))])));
      const strided = termsAt(add(span.from, add(mul(step, PARTIALS_PER_ROW), lane)));
      const partials = extractStage(
        nameFor(`${stage.name}.partial`),
        [lane, ...free],
        reduceOver(reducer, { variable: step, from: int(0), to: count }, strided),
        0,
      );
      const lanes = { variable: lane, from: int(0), to: int(PARTIALS_PER_ROW) };
      const from = simplify(add(span.from, mul(count, PARTIALS_PER_ROW)));
      const rest = reduceOver(reducer, { ...span, from }, termsAt(span.variable));
      return reduceOver(reducer, lanes, partials).map((total, index) => apply(reducer, [total, rest[index]]));
    });
    return stage.kind === "func" && stage.partialAlong === undefined ? mapRoots(stage, split) : stage;
  });
}
