import { times } from "../base/collections.ts";
import { add, apply, variable } from "../ir/build.ts";
import type { Expr, Reducer, Variable } from "../ir/expr.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { between } from "../ir/range.ts";
import { mapRoots, mapStages, stageNamer } from "../ir/stages.ts";
import { reductionRewriter, substituter } from "../ir/traverse.ts";
import { isOrdered, spanOf, stageAlong, termsOf, type Window, windowOf } from "./reductions.ts";

/** How many shorter windows make up a longer one. */
const RADIX = 4;
const SHORTEST_NESTED = 11;

/**
 * A window of n terms costs O(log n) as a few shorter windows that neighbours share. A minimum's or a maximum's
 * may overlap: 15 terms are the windows of 4 at 0, 4, 8 and 11. An integer sum adds the terms left over.
 */
export function nestLongWindows(graph: Graph): Graph {
  const nameFor = stageNamer(graph);
  return mapStages(graph, (stage) => {
    const nest = reductionRewriter((reduction) => {
      const span = spanOf(reduction);
      const { from, to } = span;
      if (from.op !== "const" || to.op !== "const" || to.value - from.value < SHORTEST_NESTED || isOrdered(reduction))
        return undefined;
      const window = reduction.free.every((each) => stage.variables.includes(each))
        ? windowOf(termsOf(reduction), span, stage)
        : undefined;
      if (!window) return undefined;
      return combine(reduction.reducer, window, add(window.axis, from), to.value - from.value, stage, nameFor);
    });
    return mapRoots(stage, nest);
  });
}

/** The window's terms, reduced over `count` positions from `start`. */
function combine(
  reducer: Reducer,
  window: Window,
  start: Expr,
  count: number,
  stage: Stage,
  nameFor: (wanted: string) => string,
): Expr[] {
  const termsAt = (offset: number): Expr[] =>
    window.terms.map(substituter(new Map([[window.position, add(start, offset)]])));
  const total = (parts: readonly Expr[][]): Expr[] =>
    parts.reduce((a, b) => a.map((each, index) => apply(reducer, [each, b[index]])));
  if (count < SHORTEST_NESTED) return total(times(count, termsAt));

  const length = reducer === "add" ? Math.floor(count / RADIX) : Math.ceil(count / RADIX);
  const position: Variable = variable(
    window.axis.name,
    "int",
    between(start.range.min, start.range.max + count - length),
  );
  const short = combine(reducer, window, position, length, stage, nameFor);
  const shortAt = stageAlong(() => nameFor(`${stage.name}.window`), stage, { axis: window.axis, position }, short) as (
    at: Expr,
  ) => Expr[];
  const whole = times(RADIX, (index) => shortAt(add(start, Math.min(index * length, count - length))));
  return total([...whole, ...times(Math.max(count - RADIX * length, 0), (index) => termsAt(RADIX * length + index))]);
}
