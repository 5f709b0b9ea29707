import { add, min, partsOfLoop } from "../ir/build.ts";
import type { Expr, Loop, Variable } from "../ir/expr.ts";
import type { Span } from "../ir/graph.ts";
import { holding, nodesOf } from "../ir/traverse.ts";
import { addScaled, linearOf } from "../simplify/linear.ts";
import { factsOf } from "./laziness.ts";

/** The variables that the reductions and loops under some expressions bind. */
export interface InnerVariables {
  /** Reductions' variables and loops' counters, outermost first. */
  readonly spans: readonly Span[];
  /** The rest of the loops' state, of which only the range is known. */
  readonly erratic: readonly Variable[];
}

export const hasBinder = holding("reduce", "loop");

export function innerVariablesOf(roots: readonly Expr[]): InnerVariables {
  const [spans, erratic]: [Span[], Variable[]] = [[], []];
  for (const node of nodesOf(roots, hasBinder).reverse()) {
    if (node.op === "reduce") spans.push({ variable: node.variable, from: node.args[0], to: node.args[1] });
    if (node.op !== "loop") continue;
    for (const [index, each] of node.state.entries()) {
      const span = spanOfCounter(node, index);
      if (span) spans.push(span);
      else erratic.push(each);
    }
  }
  return { spans, erratic };
}

/** The span includes the value that ends the loop, since the test is evaluated there. */
function spanOfCounter(loop: Loop, index: number): Span | undefined {
  const counter = loop.state[index];
  const { test, initial, next } = partsOfLoop(loop);
  if (counter.type !== "int") return undefined;
  const { terms, constant: step } = addScaled(linearOf(next[index]), linearOf(counter), -1);
  if (terms.length > 0 || step === 0) return undefined;
  for (const [{ op, args }, outcome] of factsOf(test)) {
    if (op !== "lt" && op !== "le") continue;
    const [own, limit] = step > 0 === outcome ? args : args.toReversed();
    if (own !== counter || limit.free.some((each) => loop.state.includes(each))) continue;
    const last = add(limit, (op === "lt") === outcome ? step - Math.sign(step) : step);
    const start = initial[index];
    return step > 0
      ? { variable: counter, from: start, to: add(last, 1) }
      : { variable: counter, from: min(last, start), to: add(start, 1) };
  }
  return undefined;
}
