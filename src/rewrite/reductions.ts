import { getOrInsert } from "../base/collections.ts";
import { add, reduce, sub, variable } from "../ir/build.ts";
import type { Pick as Component, Expr, Reduce, Reducer, Variable } from "../ir/expr.ts";
import type { Span, Stage } from "../ir/graph.ts";
import { extractStage, rootsOf, stagesOf } from "../ir/stages.ts";
import { nodesOf, substituter, uses } from "../ir/traverse.ts";
import { isReal } from "../ir/types.ts";
import { coefficientOf, linearOf } from "../simplify/linear.ts";
import { simplify } from "../simplify/simplify.ts";

// What the rewrites of reductions share.

export function spanOf({ variable: own, args: [from, to] }: Reduce): Span {
  return { variable: own, from, to };
}

export function termsOf({ args }: Reduce): Expr[] {
  return args.slice(2);
}

export function reduceOver(reducer: Reducer, { variable: own, from, to }: Span, terms: readonly Expr[]): Expr[] {
  return reduce(reducer, own, from, to, terms);
}

/** The most steps that a span can have. */
export function lengthOf({ from, to }: Span): number {
  return simplify(sub(to, from)).range.max;
}

/** Whether the order of a reduction's terms shows in its result. */
export function isOrdered(reduction: Reduce): boolean {
  return reduction.reducer === "add" && termsOf(reduction).some(({ type }) => isReal(type));
}

/** Takes apart reductions of one kind that lie directly inside each other, over spans that are independent. */
export function nestOf(outer: Reduce, around: readonly Span[] = []): { spans: Span[]; terms: Expr[] } {
  const [spans, terms] = [[...around, spanOf(outer)], termsOf(outer)];
  const inner = terms[0].args[0];
  const isNested =
    inner?.op === "reduce" &&
    inner.reducer === outer.reducer &&
    terms.every((term) => term.op === "pick" && term.args[0] === inner);
  const isDependent = (end: Expr): boolean => spans.some((span) => uses(end, span.variable));
  if (!isNested || inner.args.slice(0, 2).some(isDependent)) return { spans, terms };
  const rest = nestOf(inner, spans);
  return { spans: rest.spans, terms: terms.map((term) => rest.terms[(term as Component).component]) };
}

/** Terms that depend on an offset only through `axis + offset`. */
export interface Window {
  readonly axis: Variable;
  /** Stands for `axis + offset`. */
  readonly position: Variable;
  /** In terms of `position`. */
  readonly terms: readonly Expr[];
}

export function windowOf(
  terms: readonly Expr[],
  { variable: offset, from, to }: Span,
  stage: Stage,
): Window | undefined {
  if (from.free.length + to.free.length > 0 || !terms.some((term) => uses(term, offset))) return undefined;
  for (const axis of stage.variables.filter((each) => terms.some((term) => uses(term, each)))) {
    const position = variable(axis.name, "int", add(axis, offset).range);
    const move = substituter(new Map([[axis, sub(position, offset)]]));
    const moved = terms.map((term) => simplify(move(term)));
    if (!moved.some((term) => uses(term, offset))) return { axis, position, terms: moved };
  }
  return undefined;
}

/**
 * Moves values that depend on a window's position into a stage of their own, and returns a function that calls it
 * at a position. There is none if they depend on the variables of other loops.
 */
export function stageAlong(
  name: () => string,
  stage: Stage,
  { axis, position }: Pick<Window, "axis" | "position">,
  values: readonly Expr[],
): ((at: Expr) => Expr[]) | undefined {
  const used = new Set(values.flatMap(({ free }) => free));
  const own = stage.variables.map((each) => (each === axis ? position : each)).filter((each) => used.has(each));
  if (own.length < used.size) return undefined;
  const calls = extractStage(name(), own, values);
  return (at) => calls.map(substituter(new Map([[position, at]])));
}

/** The least that one step of a variable moves any read under `roots`, in elements of the inputs that are read in the end. */
export function stepOf(own: Variable, roots: readonly Expr[]): number {
  const steps = nodesOf(roots, (node) => uses(node, own)).flatMap((node) => {
    if (node.op !== "read" && node.op !== "call") return [];
    const strideOf = (axis: number): number =>
      node.op === "read" ? node.buffer.strides[axis].range.max : stepInside(node.stage, axis);
    return node.args.flatMap((at, axis) =>
      uses(at, own) ? [(Math.abs(coefficientOf(linearOf(at), own)) || 1) * strideOf(axis)] : [],
    );
  });
  return Math.min(Number.MAX_SAFE_INTEGER, ...steps);
}

const stepsInside = new WeakMap<Stage, number[]>();

function stepInside(stage: Stage, axis: number): number {
  // Producers first, so that a long chain of stages does not recurse.
  for (const each of stepsInside.has(stage) ? [] : stagesOf({ outputs: [{ stage }] })) {
    getOrInsert(stepsInside, each, () => each.variables.map((own) => stepOf(own, rootsOf(each))));
  }
  return (stepsInside.get(stage) as number[])[axis];
}
