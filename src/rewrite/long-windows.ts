import { times } from "../base/collections.ts";
import {
  add,
  apply,
  div,
  int,
  max,
  min,
  mod,
  mul,
  rangeOfSpan,
  reduce,
  sub,
  toInt,
  toReal,
  variable,
} from "../ir/build.ts";
import type { Expr, Reducer, Variable } from "../ir/expr.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { between } from "../ir/range.ts";
import { mapRoots, mapStages, stageNamer } from "../ir/stages.ts";
import { reductionRewriter, substituter } from "../ir/traverse.ts";
import { simplify } from "../simplify/simplify.ts";
import { isOrdered, lengthOf, spanOf, stageAlong, termsOf, type Window, windowOf } from "./reductions.ts";

/** How many shorter windows make up a longer one. */
const RADIX = 4;
const SHORTEST_NESTED = 11;
/** A longer span is a side of the image rather than a window. */
const LONGEST_IN_BLOCKS = 1024;

/**
 * A window of n terms costs O(log n) as a few shorter windows that neighbours share. A minimum's or a maximum's
 * may overlap: 15 terms are the windows of 4 at 0, 4, 8 and 11. An integer sum adds the terms left over.
 * A window whose length the call chooses costs O(√n).
 */
export function nestLongWindows(graph: Graph): Graph {
  const nameFor = stageNamer(graph);
  return mapStages(graph, (stage) => {
    const nest = reductionRewriter((reduction) => {
      const span = spanOf(reduction);
      const { from, to } = span;
      if (lengthOf(span) < SHORTEST_NESTED || isOrdered(reduction)) return undefined;
      const window = reduction.free.every((each) => stage.variables.includes(each))
        ? windowOf(termsOf(reduction), span, stage)
        : undefined;
      if (!window) return undefined;
      const [start, count] = [add(window.axis, from), simplify(sub(to, from))];
      if (count.op === "const") return combine(reduction.reducer, window, start, count.value, stage, nameFor);
      return count.range.max <= LONGEST_IN_BLOCKS
        ? inBlocks(reduction.reducer, window, start, count, stage, nameFor)
        : undefined;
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

/** The same for any `count`: a few single terms, and then blocks of about its square root. */
function inBlocks(
  reducer: Reducer,
  window: Window,
  start: Expr,
  count: Expr,
  stage: Stage,
  nameFor: (wanted: string) => string,
): Expr[] {
  const [length, longest] = [max(count, 0), Math.floor(Math.sqrt(count.range.max))];
  const size = toInt(apply("floor", [apply("sqrt", [toReal("f64", length)])]), 1, longest);
  const over = (steps: Expr, termsAt: (step: Expr) => readonly Expr[]): Expr[] => {
    const step = variable("step", "int", rangeOfSpan(int(0), steps));
    return reduce(reducer, step, int(0), steps, termsAt(step));
  };
  const limits = window.position.range;
  const termsAt = (at: Expr): Expr[] => window.terms.map(substituter(new Map([[window.position, at]])));
  const position = variable(window.axis.name, "int", limits);
  const block = over(size, (step) => termsAt(add(position, step)));
  const blockAt = stageAlong(() => nameFor(`${stage.name}.window`), stage, { axis: window.axis, position }, block) as (
    at: Expr,
  ) => Expr[];
  const single = mod(length, size);
  const singles = over(single, (step) => termsAt(add(start, step)));
  const blocks = over(min(div(length, size), longest + 2), (step) => blockAt(add(add(start, single), mul(step, size))));
  return singles.map((each, index) => simplify(apply(reducer, [each, blocks[index]])));
}
