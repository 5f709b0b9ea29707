import { getOrInsert } from "../base/collections.ts";
import { int, max, sub } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import type { Graph, Output, Span, Stage } from "../ir/graph.ts";
import { callsOf, rootsOf, stagesOf } from "../ir/stages.ts";
import { simplify } from "../simplify/simplify.ts";
import { boundsIn, byRange, heldTo, hull, type Interval, type Scope } from "./bounds.ts";
import { innerVariablesOf } from "./inner-variables.ts";

/** One interval for each of a stage's coordinates. It is never empty, and lies within the variables' ranges. */
export type Box = readonly Interval[];

export function extentOf({ min, max }: Interval): Expr {
  return simplify(sub(max, sub(min, 1)));
}

export function boxOfOutput({ extents }: Output): Box {
  return extents.map((extent) => ({ min: int(0), max: simplify(sub(extent, 1)) }));
}

/** An empty span counts as its first point, so that no box is ever inside out. */
function intervalOfSpan({ variable, from, to }: Span, scope: Scope): Interval {
  const bound = boundsIn(scope);
  const first = bound(from);
  return heldTo(variable.range, { min: first.min, max: simplify(max(sub(bound(to).max, 1), first.max)) });
}

/** Adds spans, outermost first, to a scope. */
export function withSpans(outer: Scope, spans: readonly Span[]): Scope {
  const scope = new Map<Variable, Interval>(outer);
  for (const span of spans) {
    // Inlined copies of one reduction share its variable.
    const [earlier, interval] = [scope.get(span.variable), intervalOfSpan(span, scope)];
    scope.set(span.variable, earlier ? hull(earlier, interval) : interval);
  }
  return scope;
}

/** Where each of a stage's variables runs while the stage is computed over `box`. */
export function scopeOf(stage: Stage, box: Box): Scope {
  const inner = innerVariablesOf(rootsOf(stage));
  const own = new Map(stage.variables.map((each, axis) => [each, box[axis]]));
  for (const each of [...(stage.kind === "scan" ? stage.previous : []), ...inner.erratic]) own.set(each, byRange(each));
  return withSpans(own, [...(stage.kind === "scatter" ? stage.domain.toReversed() : []), ...inner.spans]);
}

/** What must be computed to provide `needed`: a scan's whole lines, and every bin that a scatter may touch. */
export function computedBox(stage: Stage, needed: Box): Box {
  if (stage.kind === "func") return needed;
  if (stage.kind === "scan") {
    const bound = boundsIn(new Map());
    return needed.with(stage.axis, { min: bound(stage.from).min, max: bound(sub(stage.to, 1)).max });
  }
  const bound = boundsIn(scopeOf(stage, needed));
  const firstBin = needed.length - stage.at.length;
  return needed.map((interval, axis) =>
    axis < firstBin ? interval : hull(interval, bound(stage.at[axis - firstBin])),
  );
}

/** Widens `boxes` to hold all that `consumer` calls while its variables run over `scope`. */
export function addFootprints(consumer: Stage, scope: Scope, boxes: Map<Stage, Box>): void {
  const bound = boundsIn(scope);
  for (const { stage, args } of callsOf(consumer)) {
    const earlier = boxes.get(stage);
    const box = args.map((at, axis) => {
      const interval = heldTo(stage.variables[axis].range, bound(at));
      return earlier ? hull(earlier[axis], interval) : interval;
    });
    boxes.set(stage, box);
  }
}

/** The box over which each stage is computed in a whole call, in terms of the parameters. */
export function regionsOf(graph: Graph): ReadonlyMap<Stage, Box> {
  return getOrInsert(regions, graph.outputs, () => inferRegions(graph));
}

const regions = new WeakMap<Graph["outputs"], ReadonlyMap<Stage, Box>>();

function inferRegions(graph: Graph): Map<Stage, Box> {
  const boxes = new Map<Stage, Box>(graph.outputs.map((output) => [output.stage, boxOfOutput(output)]));
  for (const stage of stagesOf(graph).reverse()) {
    const box = computedBox(stage, boxes.get(stage) as Box);
    boxes.set(stage, box);
    addFootprints(stage, scopeOf(stage, box), boxes);
  }
  return boxes;
}
