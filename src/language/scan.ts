import * as ir from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Scan } from "../ir/graph.ts";
import { between } from "../ir/range.ts";
import { rootsOf } from "../ir/stages.ts";
import { substituter } from "../ir/traverse.ts";
import { invoke } from "../trace/calls.ts";
import { Carried, untilStable } from "../trace/carried.ts";
import { coordinateOf } from "../trace/coordinates.ts";
import { arityOf, intrinsic } from "../trace/functions.ts";
import { isPlainObject } from "../trace/objects.ts";
import { mapTraced } from "../trace/parts.ts";
import { inReduction, refuse } from "../trace/session.ts";
import { varying } from "../trace/values.ts";
import { badArgument, requireCallback, requireCoordinateCount } from "./checks.ts";
import { endsOf, type Range } from "./ranges.ts";
import { nonEmptyEnd } from "./reductions.ts";
import {
  coordinateValues,
  type Definition,
  definitionHere,
  gridVariables,
  loaded,
  requireOwnVariables,
  requireStageValue,
  stored,
  tracedOnce,
  uniqueName,
} from "./stages.ts";
import type { Func } from "./types.ts";

export interface Recurrence<Value> {
  /** Which coordinate it runs along, counting from 0. */
  readonly axis: number;
  readonly over: Range;
  readonly reverse?: boolean;
  readonly first: Func<Value>;
  readonly next: (previous: Value, ...point: number[]) => Value;
}

/** A recurrence along one axis. Reads beyond `over` clamp. */
export const scan = intrinsic(<Value>(given: Recurrence<Value>): Func<Value> => {
  if (!isPlainObject(given)) badArgument("The argument of scan", given, "`{ axis, over, first, next }`");
  const recurrence = { ...(given as Recurrence<unknown>) };
  const { axis, reverse = false, first, next } = recurrence;
  if (!Number.isInteger(axis) || axis < 0) badArgument("A scan's axis", axis, "a constant whole number from 0 up");
  if (typeof reverse !== "boolean") badArgument("A scan's `reverse`", reverse, "a constant boolean");
  requireCallback(first, "A scan's `first`");
  requireCallback(next, "A scan's `next`");
  const definition = definitionHere("scan");
  const readerFor = tracedOnce(definition, (rank) => traceScan(definition, recurrence, rank));
  const arity = Math.max(arityOf(first), arityOf(next) - 1, axis + 1);
  return intrinsic((...at: number[]) => {
    if (at.length <= axis) requireCoordinateCount(`The scan \`${definition.label}\``, at.length, axis + 1);
    const point = at.slice(0, arity).map((each) => coordinateOf(each, "A coordinate"));
    return readerFor(point.length)(point) as Value;
  }, arity);
});

function traceScan(
  { label, site }: Definition,
  recurrence: Recurrence<unknown>,
  rank: number,
): (point: Expr[]) => unknown {
  const { axis, over, reverse = false } = recurrence;
  const [from, end] = endsOf(over);
  if (from.free.length > 0 || end.free.length > 0) {
    refuse(
      "unbounded-scan",
      "A scan's range depends on a per-pixel value.",
      "Scan over a fixed range, and `clamp` where you read it.",
    );
  }
  const to = nonEmptyEnd({ from, to: end }, "A scan");
  const variables = gridVariables(rank);
  variables[axis] = ir.variable(variables[axis].name, "int", ir.rangeOfSpan(from, to));
  const step = (define: unknown, ...before: unknown[]): unknown =>
    inReduction(() => requireStageValue(invoke(define, undefined, [...before, ...coordinateValues(variables)])));

  const carried = new Carried(step(recurrence.first), []);
  untilStable(() => carried.accept(step(recurrence.next, carried.current)));

  const state = carried.variables;
  const previous = state.map((each) => (each.type === "bool" ? ir.variable(each.name, "int", between(0, 1)) : each));
  const unpack = substituter(new Map(state.map((each, index) => [each, loaded(previous[index], each)])));
  const first = carried.initialParts().map(stored);
  const values = carried.nextParts().map((part) => stored(unpack(part)));
  const name = uniqueName(label);
  const stage: Scan = { kind: "scan", name, site, variables, values, axis, from, to, reverse, first, previous };
  requireOwnVariables("scan", rootsOf(stage), [...variables, ...previous]);

  return (point) => {
    const held = point.with(axis, ir.clamp(point[axis], from, ir.sub(to, 1)));
    return mapTraced(
      carried.resolve((each) => loaded(ir.call(stage, state.indexOf(each), held), each)),
      varying,
    );
  };
}
