import { add, div, int, min, mul, rangeOfSpan, sub, toReal, variable } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import type { Span } from "../ir/graph.ts";
import { readsMemory } from "../ir/traverse.ts";
import { isReal } from "../ir/types.ts";
import { simplify } from "../simplify/simplify.ts";
import { lengthOf } from "./reductions.ts";

// Cutting long reductions into pieces, to use lanes and threads, and to keep real sums accurate.

/** A span that may be longer than this counts as the side of an image. */
const LONG = 256;
export const ROWS_PER_BAND = 32;
/** An f32 total is trusted with this many terms. */
export const TERMS_PER_BLOCK = 1024;

export const isSide = (span: Span): boolean =>
  [span.from, span.to].every((end) => end.free.length === 0 && !readsMemory(end)) && lengthOf(span) > LONG;
export const pointsOf = (variables: readonly Variable[]): number =>
  variables.reduce((count, { range }) => count * (range.max - range.min + 1), 1);

/** Cuts a span into pieces of `size`. */
export function cut({ variable: own, from, to }: Span, size: number): { pieces: Span; piece: Span } {
  const count = simplify(add(div(sub(sub(to, from), 1), size), 1));
  const index = variable(`${own.name}.block`, "int", rangeOfSpan(int(0), count));
  const start = simplify(add(from, mul(index, size)));
  return {
    pieces: { variable: index, from: int(0), to: count },
    piece: { variable: own, from: start, to: simplify(min(add(start, size), to)) },
  };
}

export const widened = (values: readonly Expr[]): Expr[] =>
  values.map((value) => (isReal(value.type) ? toReal("f64", value) : value));
export const restored = (values: readonly Expr[], models: readonly Expr[]): Expr[] =>
  values.map((value, index) => (models[index].type === "f32" ? toReal("f32", value) : value));
