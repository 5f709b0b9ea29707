import { unique } from "../base/collections.ts";
import { call } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Stage } from "../ir/graph.ts";
import { magnitude } from "../ir/range.ts";
import { folder, substituter } from "../ir/traverse.ts";
import { invoke } from "../trace/calls.ts";
import { coordinateOf } from "../trace/coordinates.ts";
import { arityOf, intrinsic } from "../trace/functions.ts";
import { mapParts, partsOf } from "../trace/parts.ts";
import { session } from "../trace/session.ts";
import { requireCallback } from "./checks.ts";
import {
  coordinateValues,
  type Definition,
  definitionHere,
  gridVariables,
  loaded,
  requireStageValue,
  stored,
  tracedOnce,
  traceStage,
  uniqueName,
} from "./stages.ts";
import type { Func } from "./types.ts";

/** A pure function on the whole integer grid, and the unit of scheduling. */
export const func = intrinsic(<Value>(define: Func<Value>): Func<Value> => {
  requireCallback(define, "The function given to func");
  const definition = definitionHere("func");
  const valueAt = (point: readonly Expr[]): unknown =>
    requireStageValue(invoke(define, undefined, coordinateValues(point)));
  const readerFor = tracedOnce(definition, (rank) => traceFunc(definition, rank, valueAt));
  const arity = arityOf(define);
  return intrinsic((...at: number[]) => {
    if (!session.active) return define(...at);
    const point = at.slice(0, arity).map((each) => coordinateOf(each, "A coordinate"));
    return (
      point.some(isOffGrid) ? traceStage(definition, () => valueAt(point)) : readerFor(point.length)(point)
    ) as Value;
  }, arity);
});

function traceFunc(
  { label, site }: Definition,
  rank: number,
  valueAt: (point: readonly Expr[]) => unknown,
): (point: readonly Expr[]) => unknown {
  const variables = gridVariables(rank);
  const value = valueAt(variables);
  const parts = unique(partsOf(value)).filter(({ free }) => free.length > 0);
  // One that uses a per-pixel value of the stage that defines it exists only at that pixel.
  if (parts.some(({ free }) => free.some((each) => !variables.includes(each)))) {
    return (point) => mapParts(value, substituter(new Map(variables.map((each, axis) => [each, point[axis]]))));
  }
  const stage: Stage = { kind: "func", name: uniqueName(label), site, variables, values: parts.map(stored) };
  const components = new Map(parts.map((part, index) => [part, index]));
  return (point) =>
    mapParts(value, (part) => {
      const component = components.get(part);
      return component === undefined ? part : loaded(call(stage, component, point), part);
    });
}

/** Whether data, such as a hash, can take a coordinate past the 32 bits that a stage's variables hold. */
function isOffGrid(coordinate: Expr): boolean {
  const limit = 1.5 * 2 ** 31;
  const reach = folder<number>(
    ({ op }, [a, b, c]) => (op === "mul" ? a * b : op === "div" ? a : op === "select" ? Math.max(b, c) : a + (b ?? 0)),
    (node) => {
      if (node.op === "var" || node.op === "param" || node.op === "pick") return 1;
      return INDEX_ARITHMETIC.has(node.op) && magnitude(node.range) > 2 ** 16 ? undefined : magnitude(node.range);
    },
  );
  return magnitude(coordinate.range) > limit && reach(coordinate) > limit;
}

const INDEX_ARITHMETIC: ReadonlySet<string> = new Set([
  "add",
  "sub",
  "mul",
  "div",
  "neg",
  "abs",
  "min",
  "max",
  "select",
]);
