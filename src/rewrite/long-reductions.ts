import { add, call, div, int, max, min, mul, rangeOfSpan, reduce, sub, toReal, variable } from "../ir/build.ts";
import type { Expr, Reduce, Reducer, Variable } from "../ir/expr.ts";
import type { Graph, Scatter, Span, Stage } from "../ir/graph.ts";
import { extractStage, mapRoots, mapStages, stageNamer } from "../ir/stages.ts";
import { readsMemory, reductionRewriter } from "../ir/traverse.ts";
import { isReal } from "../ir/types.ts";
import { simplify } from "../simplify/simplify.ts";

// A reduction over a whole image must be split to use lanes and threads, and a long real sum to stay accurate.

/** A span that may be longer than this counts as the side of an image. */
const LONG = 256;
const ROWS_PER_BAND = 32;
/** An f32 total is trusted with this many terms. */
const TERMS_PER_BLOCK = 1024;

const lengthOf = ({ from, to }: Pick<Span, "from" | "to">): number => sub(to, from).range.max;
const spanOf = ({ variable: own, args: [from, to] }: Reduce): Span => ({ variable: own, from, to });
const isSide = (span: Span): boolean =>
  [span.from, span.to].every((end) => end.free.length === 0 && !readsMemory(end)) && lengthOf(span) > LONG;
const pointsOf = (variables: readonly Variable[]): number =>
  variables.reduce((count, { range }) => count * (range.max - range.min + 1), 1);

/** Cuts a span into pieces of `size`. */
function cut({ variable: own, from, to }: Span, size: number): { pieces: Span; piece: Span } {
  const count = simplify(add(div(sub(sub(to, from), 1), size), 1));
  const index = variable(`${own.name}.block`, "int", rangeOfSpan(int(0), count));
  const start = simplify(add(from, mul(index, size)));
  return {
    pieces: { variable: index, from: int(0), to: count },
    piece: { variable: own, from: start, to: simplify(min(add(start, size), to)) },
  };
}

const over = (reducer: Reducer, { variable: own, from, to }: Span, terms: readonly Expr[]): Expr[] =>
  reduce(reducer, own, from, to, terms);
const widened = (values: readonly Expr[]): Expr[] =>
  values.map((value) => (isReal(value.type) ? toReal("f64", value) : value));
const restored = (values: readonly Expr[], models: readonly Expr[]): Expr[] =>
  values.map((value, index) => (models[index].type === "f32" ? toReal("f32", value) : value));

/**
 * A reduction over an image becomes a stage that reduces bands of rows, column by column, one that reduces its
 * columns, and a last pass along one row. Real sums are reordered only if `mayReorder`.
 */
export function splitImageReductions(graph: Graph, mayReorder: boolean): Graph {
  const nameFor = stageNamer(graph);
  return mapStages(graph, (stage) => {
    const split = reductionRewriter((outer) => {
      const terms = outer.args.slice(2);
      const inner = terms[0].args[0];
      const isNest =
        inner?.op === "reduce" &&
        inner.reducer === outer.reducer &&
        terms.every((term) => term.op === "pick" && term.args[0] === inner);
      const isOrdered = outer.reducer === "add" && !mayReorder && terms.some(({ type }) => isReal(type));
      const isFew = outer.free.every((each) => stage.variables.includes(each)) && pointsOf(outer.free) <= LONG;
      if (!isNest || isOrdered || !isFew || !isSide(spanOf(outer)) || !isSide(spanOf(inner))) return undefined;
      const [columns, { pieces, piece }] = [spanOf(inner), cut(spanOf(outer), ROWS_PER_BAND)];
      const points = terms.map((term) => inner.args[2 + (term as Expr & { op: "pick" }).component]);
      const [{ reducer }, axes] = [outer, [columns.variable, ...outer.free]];
      const bands = extractStage(
        nameFor(`${stage.name}.bands`),
        [...axes, pieces.variable],
        over(reducer, piece, points),
      );
      const totals = extractStage(
        nameFor(`${stage.name}.columns`),
        axes,
        over(reducer, pieces, reducer === "add" ? widened(bands) : bands),
      );
      return restored(over(reducer, columns, totals), terms);
    });
    const own = mapRoots(stage, split);
    return own.kind === "scatter" ? splitScatter(own, mayReorder, nameFor) : own;
  });
}

/** How many private sets of bins a scatter over an image is given, at most, and how many bins they may have. */
const PRIVATE_SETS = 16;
const MOST_PRIVATE_BINS = 2 ** 16;

function splitScatter(stage: Scatter, mayReorder: boolean, nameFor: (wanted: string) => string): Stage {
  const { variables, domain, at, values } = stage;
  const hasReals = values.some(({ type }) => isReal(type));
  const isLong = domain.reduce((count, span) => count * lengthOf(span), 1) > TERMS_PER_BLOCK;
  const rows = domain[domain.length - 1];
  const outer = variables.slice(0, variables.length - at.length);
  const bins = at.reduce((count, { range }) => count * (range.max - range.min + 1), pointsOf(outer));
  const isShared = domain.length > 1 && isSide(rows) && bins <= MOST_PRIVATE_BINS && (mayReorder || !hasReals);
  if (!isShared && !(isLong && values.some(({ type }) => type === "f32"))) return stage;

  const inner = { ...stage, name: nameFor(`${stage.name}.bins`), values: isLong ? widened(values) : values };
  const own = variables.map((each) => variable(each.name, "int", each.range));
  const result = (totals: readonly Expr[]): Stage => ({
    kind: "func",
    name: stage.name,
    site: stage.site,
    variables: own,
    values: restored(totals, values),
  });
  if (!isShared) return result(values.map((_, component) => call(inner, component, own)));
  const height = simplify(max(add(div(sub(sub(rows.to, rows.from), 1), PRIVATE_SETS), 1), ROWS_PER_BAND));
  const count = simplify(min(add(div(sub(sub(rows.to, rows.from), 1), height), 1), PRIVATE_SETS));
  const [set, index] = [0, 1].map(() => variable("band", "int", rangeOfSpan(int(0), count)));
  const from = add(rows.from, mul(set, height));
  const band = { variable: rows.variable, from, to: min(add(from, height), rows.to) };
  const banded: Scatter = { ...inner, variables: [set, ...variables], domain: [...domain.slice(0, -1), band] };
  return result(
    reduce(
      "add",
      index,
      int(0),
      count,
      values.map((_, component) => call(banded, component, [index, ...own])),
    ),
  );
}

/** Sums f32 terms in blocks whose totals add up in f64, or where order must be kept, in f64 all along. */
export function blockRealSums(graph: Graph, mayReorder: boolean): Graph {
  const block = reductionRewriter((sum) => {
    const terms = sum.args.slice(2);
    if (sum.reducer !== "add" || !terms.some(({ type }) => type === "f32")) return undefined;
    if (!mayReorder || sum.free.length === 0) return restored(over("add", spanOf(sum), widened(terms)), terms);
    if (lengthOf(spanOf(sum)) <= TERMS_PER_BLOCK) return undefined;
    const { pieces, piece } = cut(spanOf(sum), TERMS_PER_BLOCK);
    return restored(over("add", pieces, widened(over("add", piece, terms))), terms);
  });
  return mapStages(graph, (stage) => mapRoots(stage, block));
}
