import type { Refusal } from "../base/errors.ts";
import { bool, loop, rangeOfSpan, reduce, sub, variable, withArgs, within } from "../ir/build.ts";
import type { Call, Expr, Loop, Reduce, Variable } from "../ir/expr.ts";
import type { Scan, Scatter, Span, Stage } from "../ir/graph.ts";
import { clampRange, type Range } from "../ir/range.ts";
import { folder, type Rewrite } from "../ir/traverse.ts";
import { boundState, limitsOfState } from "./accumulators.ts";
import { type Recurrence, recurrenceOf } from "./growth.ts";
import { overflowFault, SIGNED_64_BITS } from "./overflow.ts";

/** Remakes a call at new coordinates. `isTrial` marks one made while trying out ranges, which will be thrown away. */
export type Linker = (call: Call, at: readonly Expr[], isTrial: boolean) => Expr;

/** The inside of a stage, reduction or loop, where its variables have been replaced. */
interface Frame {
  readonly rewrite: Rewrite;
  readonly link: Linker;
  readonly isTrial: boolean;
  readonly fault: Refusal;
}

/**
 * Remakes a stage with its coordinates in `ranges`, so that every range in it is worked out anew. Each reduction and
 * loop gets variables of its own, and accumulators that cannot be bounded get checks.
 */
export function rebuildStage(stage: Stage, ranges: readonly Range[], link: Linker): Stage {
  const outside = createFrame({ link, isTrial: false, fault: overflowFault(stage) }, () => undefined);
  if (stage.kind === "scan") return rebuildScan(stage, ranges, outside);
  const [variables, frame] = enter(outside, stage.variables, ranges);
  if (stage.kind === "scatter") return rebuildScatter({ ...stage, variables }, frame);
  return { ...stage, variables, values: stage.values.map(frame.rewrite) };
}

function createFrame(settings: Omit<Frame, "rewrite">, known: (node: Expr) => Expr | undefined): Frame {
  const rewrite: Rewrite = folder<Expr>(
    (node, args) => (node.op === "call" ? frame.link(node, args, frame.isTrial) : withArgs(node, args)),
    (node) => {
      const result = known(node);
      if (result) return result;
      if (node.op === "reduce") return rebuildReduction(node, frame);
      return node.op === "loop" ? rebuildLoop(node, frame) : undefined;
    },
  );
  const frame: Frame = { ...settings, rewrite };
  return frame;
}

/** Binds new variables for the `old` ones. What does not use them is left to the outer frame, and so made only once. */
function enter(outer: Frame, old: readonly Variable[], ranges: readonly Range[]): [Variable[], Frame] {
  const variables = old.map(({ name, type }, index) => variable(name, type, ranges[index]));
  const replaced = new Map<Expr, Expr>(old.map((each, index) => [each, variables[index]]));
  const known = (node: Expr): Expr | undefined =>
    node.free.some((each) => replaced.has(each)) ? replaced.get(node) : outer.rewrite(node);
  return [variables, createFrame(outer, known)];
}

function enterSpan(outer: Frame, span: Span): [Span, Frame] {
  const [from, to] = [outer.rewrite(span.from), outer.rewrite(span.to)];
  const [[position], frame] = enter(outer, [span.variable], [clampRange(rangeOfSpan(from, to), SIGNED_64_BITS)]);
  return [{ variable: position, from, to }, frame];
}

function rebuildReduction({ reducer, variable, args: [from, to, ...terms] }: Reduce, outer: Frame): Expr {
  const [span, { rewrite }] = enterSpan(outer, { variable, from, to });
  return tupleOf(reduce(reducer, span.variable, span.from, span.to, terms.map(rewrite)));
}

function rebuildLoop(node: Loop, outer: Frame): Expr {
  const { state, initial, test, next } = rebuildRecurrence(recurrenceOf(node), outer);
  return tupleOf(loop(state, initial, test, next));
}

function tupleOf([component]: readonly Expr[]): Expr {
  return component.args[0];
}

function rebuildRecurrence(old: Recurrence, outer: Frame): Recurrence {
  const initial = old.initial.map(outer.rewrite);
  const trial = (ranges: readonly Range[]): Rewrite => enter({ ...outer, isTrial: true }, old.state, ranges)[1].rewrite;
  const proved = boundState({ ...old, initial }, trial);
  // A trial must not count on a check that the final loop may not have.
  const limits = outer.isTrial ? [] : limitsOfState(old, trial, proved);
  const ranges = proved.map((range, index) => limits[index] ?? range);
  const [state, { rewrite }] = enter(outer, old.state, ranges);
  const held = (value: Expr, index: number): Expr =>
    limits[index] ? within(value, ranges[index].min, ranges[index].max, outer.fault) : value;
  return { ...old, state, initial: initial.map(held), test: rewrite(old.test), next: old.next.map(rewrite).map(held) };
}

/** A scan is computed along whole lines, wherever it is called. */
function rebuildScan(scan: Scan, ranges: readonly Range[], outside: Frame): Scan {
  const [from, to] = [outside.rewrite(scan.from), outside.rewrite(scan.to)];
  const [variables, frame] = enter(outside, scan.variables, ranges.with(scan.axis, rangeOfSpan(from, to)));
  const steps = Math.max(sub(to, from).range.max - 1, 0);
  const old = { state: scan.previous, initial: scan.first, next: scan.values, test: bool(true), steps };
  const { state, initial, next } = rebuildRecurrence(old, frame);
  return { ...scan, variables, from, to, previous: state, first: initial, values: next };
}

function rebuildScatter(scatter: Scatter, outer: Frame): Scatter {
  let frame = outer;
  const domain: Span[] = [];
  for (const old of scatter.domain.toReversed()) {
    const [span, inner] = enterSpan(frame, old);
    domain.unshift(span);
    frame = inner;
  }
  return { ...scatter, domain, at: scatter.at.map(frame.rewrite), values: scatter.values.map(frame.rewrite) };
}
