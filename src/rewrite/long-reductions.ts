import { isAccess } from "../analyze/cost.ts";
import { add, apply, call, div, int, max, min, mul, rangeOfSpan, reduce, sub, toReal, variable } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import type { Graph, Scatter, Span, Stage } from "../ir/graph.ts";
import { between } from "../ir/range.ts";
import { extractStage, mapRoots, mapStages, stageNamer } from "../ir/stages.ts";
import { nodesOf, readsMemory, reductionRewriter, substitute, uses } from "../ir/traverse.ts";
import { isReal } from "../ir/types.ts";
import { simplify } from "../simplify/simplify.ts";
import { isOrdered, lengthOf, nestOf, reduceOver, spanOf, stepOf, termsOf } from "./reductions.ts";

// A reduction over a whole image must be split to use lanes and threads, and a long real sum to stay accurate.

/** A span that may be longer than this counts as the side of an image. */
const LONG = 256;
const ROWS_PER_BAND = 32;
/** An f32 total is trusted with this many terms. */
const TERMS_PER_BLOCK = 1024;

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
      const { spans, terms } = nestOf(outer);
      const [columns, rows] = spans
        .filter(isSide)
        .sort((a, b) => stepOf(a.variable, terms) - stepOf(b.variable, terms));
      const isFew = outer.free.every((each) => stage.variables.includes(each)) && pointsOf(outer.free) <= LONG;
      if (!rows || (isOrdered(outer) && !mayReorder) || !isFew) return undefined;
      const [{ reducer }, axes, { pieces, piece }] = [
        outer,
        [columns.variable, ...outer.free],
        cut(rows, ROWS_PER_BAND),
      ];
      const inBand = [...spans.filter((span) => span !== columns && span !== rows).reverse(), piece];
      const band = inBand.reduce((inner, span) => reduceOver(reducer, span, inner), terms);
      const bands = extractStage(nameFor(`${stage.name}.bands`), [...axes, pieces.variable], band, 0);
      const column = reduceOver(reducer, pieces, reducer === "add" ? widened(bands) : bands);
      return restored(
        reduceOver(reducer, columns, extractStage(nameFor(`${stage.name}.columns`), axes, column, 0)),
        terms,
      );
    });
    const own = mapRoots(stage, split);
    return own.kind === "scatter" ? splitScatter(own, mayReorder, nameFor) : own;
  });
}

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

/** Sums f32 terms in blocks, whose totals add up in f64 if there are many. Where order must be kept, all of it is f64. */
export function blockRealSums(graph: Graph, mayReorder: boolean): Graph {
  const block = reductionRewriter((sum) => {
    const terms = termsOf(sum);
    if (sum.reducer !== "add" || !terms.some(({ type }) => type === "f32")) return undefined;
    if (!mayReorder || sum.free.length === 0) return restored(reduceOver("add", spanOf(sum), widened(terms)), terms);
    if (lengthOf(spanOf(sum)) <= TERMS_PER_BLOCK) return undefined;
    const { pieces, piece } = cut(spanOf(sum), TERMS_PER_BLOCK);
    const blocks = reduceOver("add", piece, terms);
    return restored(reduceOver("add", pieces, lengthOf(pieces) > TERMS_PER_BLOCK ? widened(blocks) : blocks), terms);
  });
  return mapStages(graph, (stage) => mapRoots(stage, block));
}
