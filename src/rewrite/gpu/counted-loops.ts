import { add, apply, int, lt, neg, partsOfLoop, rangeOfSpan, select, variable, withArgs } from "../../ir/build.ts";
import type { Expr, Loop, Pick, Reducer, Variable } from "../../ir/expr.ts";
import type { Graph, Span } from "../../ir/graph.ts";
import { mapExpressions } from "../../ir/stages.ts";
import { folder, type Rewrite, substitute, uses } from "../../ir/traverse.ts";
import { isSide } from "../pieces.ts";
import { reduceOver } from "../reductions.ts";

/** How a running result takes in terms, and a term that leaves it as it is. */
interface Fold {
  readonly reducer: Reducer;
  readonly neutral: Expr;
}

/**
 * `for` loops over the sides of an image that keep an integer total, a minimum or a maximum become reductions, which
 * workgroups can share. A real total stays a loop, since its order shows in its result.
 */
export function reduceCountedLoops(graph: Graph): Graph {
  // Outermost first, since an inner loop starts from the state of the one around it.
  const rewrite: Rewrite = folder<Expr>(withArgs, (node) => {
    const reduced = node.op === "pick" && node.args[0].op === "loop" ? asReduction(node, node.args[0]) : undefined;
    return reduced && rewrite(reduced);
  });
  return mapExpressions(graph, rewrite);
}

function asReduction(result: Pick, loop: Loop): Expr | undefined {
  const counted = countOf(loop);
  if (!counted || !isSide(counted) || result.type === "bool") return undefined;
  const start = partsOfLoop(loop).initial[result.component];
  const folds: Fold[] = [
    ...(result.type === "int" ? [{ reducer: "add" as const, neutral: int(0) }] : []),
    { reducer: "min", neutral: start },
    { reducer: "max", neutral: start },
  ];
  for (const fold of folds) {
    const total = totalOf(loop, result.component, fold);
    // A term that uses any loop's state would leave it unbound.
    if (total?.free.every((each) => uses(result, each))) return apply(fold.reducer, [start, total]);
  }
  return undefined;
}

/** All that a loop combines with one component of its state. */
function totalOf(loop: Loop, component: number, fold: Fold): Expr | undefined {
  const counted = countOf(loop);
  const term = counted && termOf(partsOfLoop(loop).next[component], loop.state[component], fold);
  if (!counted || !term) return undefined;
  const { from, to } = counted;
  const own = variable(counted.variable.name, "int", rangeOfSpan(from, to));
  const [total] = reduceOver(fold.reducer, { variable: own, from, to }, [substitute(term, [counted.variable], [own])]);
  return fold.reducer === "add" ? total : select(lt(from, to), total, fold.neutral);
}

/** The span of a loop that counts up by ones, and has no other way out. */
function countOf(loop: Loop): Span | undefined {
  const { test, initial, next } = partsOfLoop(loop);
  const index = test.op === "lt" || test.op === "le" ? loop.state.indexOf(test.args[0] as Variable) : -1;
  const counter = loop.state[index];
  if (counter?.type !== "int" || next[index] !== add(counter, 1)) return undefined;
  return { variable: counter, from: initial[index], to: add(test.args[1], test.op === "le" ? 1 : 0) };
}

/** What `value` has combined with `running`. */
function termOf(value: Expr, running: Variable, fold: Fold): Expr | undefined {
  if (value === running) return fold.neutral;
  if (!uses(value, running)) return undefined;
  const combine = (partial: Expr, term: Expr | undefined): Expr | undefined => {
    const earlier = term && termOf(partial, running, fold);
    return earlier && term && (earlier === fold.neutral ? term : apply(fold.reducer, [earlier, term]));
  };
  const [a, b, c] = value.args;
  if (value.op === fold.reducer) return uses(a, running) ? combine(a, b) : combine(b, a);
  if (value.op === "sub" && fold.reducer === "add") return combine(a, neg(b));
  if (value.op === "pick" && a.op === "loop")
    return combine(partsOfLoop(a).initial[value.component], totalOf(a, value.component, fold));
  if (value.op !== "select") return undefined;
  // `if (v > most) most = v`, which for reals would differ from a maximum at NaN.
  if (value.type === "int" && (a.op === "lt" || a.op === "le") && a.args.includes(b) && a.args.includes(c) && b !== c)
    return termOf(apply(a.args[0] === b ? "min" : "max", [b, c]), running, fold);
  const [taken, otherwise] = [b, c].map((each) => termOf(each, running, fold));
  return taken && otherwise && select(a, taken, otherwise);
}
