import { isAccess } from "../../analyze/cost.ts";
import { call } from "../../ir/build.ts";
import type { Expr, Reduce } from "../../ir/expr.ts";
import type { Func, Graph, Span, Stage } from "../../ir/graph.ts";
import { extractStage, mapRoots, mapStages, rootsOf, stageNamer } from "../../ir/stages.ts";
import { finder, hasReduction, nodesOf, reductionRewriter, uses } from "../../ir/traverse.ts";
import { cut, isSide, pointsOf } from "../pieces.ts";
import { lengthOf, nestOf, reduceOver, stepOf } from "../reductions.ts";

/** With more results than this, invocations can run across the results themselves. */
const MOST_RESULTS = 256;
/** One invocation is quick enough for this many terms. */
const MOST_LONE_TERMS = 256;
const [ROWS_PER_TEAM, TERMS_PER_TEAM, ROWS_PER_INVOCATION] = [8, 8192, 64];

/** Cuts a walk into one band for each workgroup: a few of its rows if it has any, or else a stretch of its lanes. */
export function cutForTeams(lanes: Span, rows: Span | undefined): ReturnType<typeof cut> {
  return rows ? cut(rows, ROWS_PER_TEAM) : cut(lanes, TERMS_PER_TEAM);
}

const hasExtent = finder((node) => node.op === "param" && node.role === "extent");
const isImageSide = (span: Span): boolean => isSide(span) && [span.from, span.to].some(hasExtent);

/**
 * Moves long reductions into stages that workgroups compute together. One over an image becomes a workgroup for each
 * band of rows, and one more that combines the bands. One along rows gets a workgroup for each row. One down columns
 * keeps an invocation for each column, but in bands.
 */
export function splitForTeams(graph: Graph): Graph {
  const nameFor = stageNamer(graph);
  return mapStages(graph, (stage) => {
    const nests = nodesOf(rootsOf(stage), hasReduction).flatMap((node) =>
      node.op === "reduce" ? [nestOf(node).spans] : [],
    );
    const nested = new Set(nests.flatMap((spans) => spans.slice(1).map(({ variable }) => variable)));
    // A reduction along a row may lie deep inside one down the image.
    const axes = new Set([
      ...stage.variables,
      ...nests
        .flat()
        .filter(isImageSide)
        .map(({ variable }) => variable),
    ]);
    const isWhole = (outer: Reduce): boolean =>
      !nested.has(outer.variable) && outer.free.every((each) => axes.has(each));
    return mapRoots(
      stage,
      reductionRewriter((outer) => (isWhole(outer) ? split(outer, stage, nameFor) : undefined)),
    );
  });
}

function split(outer: Reduce, stage: Stage, nameFor: (wanted: string) => string): Expr[] | undefined {
  const { reducer, free } = outer;
  const { spans, terms } = nestOf(outer);
  const count = spans.reduce((total, span) => total * lengthOf(span), 1);
  if (count <= MOST_LONE_TERMS) return undefined;

  const byStep = spans.toSorted((a, b) => stepOf(a.variable, terms) - stepOf(b.variable, terms));
  const sides = byStep.filter(isSide);
  const longest = spans.reduce((a, b) => (lengthOf(b) > lengthOf(a) ? b : a));
  const [lanes = longest, rows] = sides;
  /** The first span is outermost. */
  const over = (outermost: readonly Span[]): Expr[] => {
    const rest = byStep.filter(({ variable }) => !outermost.some((span) => span.variable === variable));
    return [...rest, ...outermost.toReversed()].reduce((inner, span) => reduceOver(reducer, span, inner), terms);
  };
  const byTeams = (suffix: string, axes: typeof free, values: readonly Expr[]): Expr[] => {
    const calls = extractStage(nameFor(`${stage.name}.${suffix}`), axes, values);
    const partial: Func = { ...(calls[0] as Expr & { stage: Func }).stage, site: stage.site, isTeamwork: true };
    return values.map((_, component) => call(partial, component, axes));
  };

  const longAxes = free.filter((each) => pointsOf([each]) > MOST_RESULTS).length;
  const isFew = pointsOf(free) <= MOST_RESULTS;
  if (isFew || (longAxes <= 1 && sides.filter(isImageSide).length > 1)) {
    if (sides.length === 0 || (!rows && lengthOf(lanes) <= TERMS_PER_TEAM))
      return byTeams("total", free, over([lanes]));
    const { pieces, piece } = cutForTeams(lanes, rows);
    const bands = byTeams("bands", [pieces.variable, ...free], over(rows ? [lanes, piece] : [piece]));
    return byTeams("total", free, reduceOver(reducer, pieces, bands));
  }
  if (!isImageSide(lanes) || rows) return undefined;
  const walked = nodesOf(terms).filter((node) => isAccess(node) && uses(node, lanes.variable));
  const step = stepOf(lanes.variable, walked);
  const isAlongRows = free.every((each) => pointsOf([each]) <= 4 || stepOf(each, walked) > step);
  if (isAlongRows) return byTeams("rows", free, over([lanes]));
  if (longAxes > 1) return undefined;
  const { pieces, piece } = cut(lanes, ROWS_PER_INVOCATION);
  const bands = extractStage(nameFor(`${stage.name}.bands`), [...free, pieces.variable], over([piece]), 0);
  return reduceOver(reducer, pieces, bands);
}
