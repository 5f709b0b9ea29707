import { boundsIn, byRange, hull, type Interval } from "../../analyze/bounds.ts";
import { innerVariablesOf } from "../../analyze/inner-variables.ts";
import { withSpans } from "../../analyze/regions.ts";
import { ELEMENTS } from "../../base/elements.ts";
import { WORD_BYTES } from "../../base/gpu-signature.ts";
import { add, div, mul } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Span } from "../../ir/graph.ts";
import { expressionsOf, type Statement, statementsIn, storesIn } from "../../ir/statement.ts";
import { nodesOf } from "../../ir/traverse.ts";
import { nestAt } from "../../lower/gpu/loops.ts";
import type { Formulas } from "./formulas.ts";

/** For each address, limits on the words that a box of a kernel's grid touches. They may stray past the buffer. */
export function wordsTouched(kernel: Statement, { first, last }: Formulas["corners"]): Map<Expr, Interval> {
  const { loops, body } = nestAt(kernel, "block");
  const blocks = loops.map((loop, depth): Span => {
    const axis = loops.length - 1 - depth;
    // Loops that share the last axis of the grid count as whole.
    return axis >= 2 && loops.length > 3
      ? loop
      : { ...loop, from: add(loop.from, first[axis]), to: add(loop.from, add(last[axis], 1)) };
  });
  const statements = statementsIn(body);
  const roots = statements.flatMap(expressionsOf);
  const { spans, erratic } = innerVariablesOf(roots);
  const scope = withSpans(new Map(erratic.map((each) => [each, byRange(each)])), [
    ...blocks,
    ...statements.filter((each) => each.kind === "for"),
    ...spans,
  ]);
  const bound = boundsIn(scope);

  const loads = nodesOf(roots).flatMap((node) =>
    node.op === "load" ? { address: node.args[0], index: node.args[1], element: node.element } : [],
  );
  const touched = new Map<Expr, Interval>();
  for (const { address, index, element } of [...loads, ...storesIn(body)]) {
    const [{ bytes }, { min, max }, earlier] = [ELEMENTS[element], bound(index), touched.get(address)];
    const words = { min: div(mul(min, bytes), WORD_BYTES), max: div(add(mul(max, bytes), bytes - 1), WORD_BYTES) };
    touched.set(address, earlier ? hull(earlier, words) : words);
  }
  return touched;
}
