import { weightOf } from "../analyze/cost.ts";
import { add, sub, variable, withArgs } from "../ir/build.ts";
import type { Expr, Reduce, Variable } from "../ir/expr.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { extractStage, mapRoots, mapStages, stageNamer } from "../ir/stages.ts";
import { nodesOf, rewriter, substituter, uses } from "../ir/traverse.ts";
import { simplify } from "../simplify/simplify.ts";

/** A term lighter than this is as quick to compute again as to store and load. */
const LIGHTEST_SHARED_TERM = 4;

/**
 * Where a window's term depends only on `y + j`, neighbouring points share it, so it becomes a stage:
 * `max over j, i of src(x + i, y + j)` is `max over j of row(x, y + j)`, with `row = max over i of src(x + i, y)`.
 * Nothing is reordered, so even real sums keep their bits.
 */
export function separateWindows(graph: Graph): Graph {
  const nameFor = stageNamer(graph);
  return mapStages(graph, (stage) =>
    mapRoots(
      stage,
      rewriter((node) => (node.op === "reduce" ? separate(node, stage, nameFor) : node)),
    ),
  );
}

function separate(window: Reduce, stage: Stage, nameFor: (wanted: string) => string): Expr {
  const [from, to, ...terms] = window.args;
  const offset = window.variable;
  const isPlain =
    window.free.every((each) => stage.variables.includes(each)) && from.free.length + to.free.length === 0;
  const isHeavy =
    nodesOf(terms).some(({ op }) => op === "reduce") ||
    nodesOf(terms).reduce((sum, node) => sum + weightOf(node), 0) >= LIGHTEST_SHARED_TERM;
  if (!isPlain || !isHeavy || !terms.some((term) => uses(term, offset))) return window;
  for (const axis of window.free) {
    const shifted = add(axis, offset);
    const position = variable(axis.name, "int", shifted.range);
    const move = substituter(new Map([[axis, sub(position, offset)]]));
    const moved = terms.map((term) => simplify(move(term)));
    if (moved.some((term) => uses(term, offset))) continue;
    const own = stage.variables.filter((each) => uses(window, each));
    const replacing = <Value extends Expr>(value: Value): (Variable | Value)[] =>
      own.map((each) => (each === axis ? value : each));
    return withArgs(window, [
      from,
      to,
      ...extractStage(nameFor(`${stage.name}.term`), replacing(position), moved, replacing(shifted)),
    ]);
  }
  return window;
}
