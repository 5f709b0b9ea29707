import { apply, clamp, constant, max, min, neg, sub, withArgs } from "../ir/build.ts";
import type { Call, Expr, Variable } from "../ir/expr.ts";
import type { Operator } from "../ir/operators.ts";
import { contains, includes, type Range } from "../ir/range.ts";
import { finder, folder, readsMemory } from "../ir/traverse.ts";
import { isReal } from "../ir/types.ts";
import { simplify } from "../simplify/simplify.ts";

/** Symbolic limits on a value, both included. They read no memory. */
export interface Interval {
  readonly min: Expr;
  readonly max: Expr;
}

/** The variables that vary. Any other stands for itself. */
export type Scope = ReadonlyMap<Variable, Interval>;

export function point(value: Expr): Interval {
  return { min: value, max: value };
}

export function hull(a: Interval, b: Interval): Interval {
  return { min: simplify(min(a.min, b.min)), max: simplify(max(a.max, b.max)) };
}

/** Tightens an interval with what is known of its values. */
export function heldTo(range: Range, interval: Interval): Interval {
  const hold = (end: Expr): Expr => (contains(range, end.range) ? end : simplify(clamp(end, range.min, range.max)));
  return { min: hold(interval.min), max: hold(interval.max) };
}

/**
 * Makes a function that bounds numbers over a scope. Reals are bounded by the same rounded operations that compute
 * them, which is sound since rounding is monotonic. Where nothing better is known, the ends are the constant range.
 */
export function boundsIn(scope: Scope): (node: Expr) => Interval {
  const bound = folder<Interval>(
    (node, operands) => boundOperation(node, operands) ?? byRange(node),
    (node) => {
      if (!readsMemory(node) && !node.free.some((each) => scope.has(each))) return point(node);
      if (node.op === "var") return scope.get(node);
      if (node.range.nan && node.op !== "select") return byRange(node);
      return node.op === "read" || node.op === "load" || node.op === "pick" || node.type === "bool"
        ? byRange(node)
        : undefined;
    },
  );
  return (node) => {
    const interval = bound(node);
    return { min: simplify(interval.min), max: simplify(interval.max) };
  };
}

export function byRange({ type, range }: Expr): Interval {
  const limit = isReal(type) ? Infinity : 2 ** 63;
  return { min: constant(type, Math.max(range.min, -limit)), max: constant(type, Math.min(range.max, limit)) };
}

function boundOperation(node: Expr, operands: readonly Interval[]): Interval | undefined {
  const [a, b] = operands;
  const rising = (): Interval => ({
    min: withArgs(
      node,
      operands.map((each) => each.min),
    ),
    max: withArgs(
      node,
      operands.map((each) => each.max),
    ),
  });
  if (node.range.nan) return undefined;
  switch (node.op) {
    case "toInt":
      return node.args[0].range.nan ? undefined : rising();
    case "add":
    case "min":
    case "max":
    case "floor":
    case "ceil":
    case "trunc":
    case "round":
    case "nearest":
    case "toF32":
    case "toF64":
      return rising();
    case "within":
      return { min: clamp(a.min, b.min, operands[2].min), max: clamp(a.max, b.max, operands[2].max) };
    case "sub":
      return { min: sub(a.min, b.max), max: sub(a.max, b.min) };
    case "neg":
      return { min: neg(a.max), max: neg(a.min) };
    case "abs":
      return { min: max(max(a.min, neg(a.max)), 0), max: max(a.max, neg(a.min)) };
    case "mul":
      return a.min === a.max ? corners("mul", b, a, node.args[0].range) : corners("mul", a, b, node.args[1].range);
    case "div":
    case "divide": {
      // Any one integer divisor keeps or reverses the order, and so does 0, which gives 0.
      const isOrderly = !includes(node.args[1].range, 0) || (node.op === "div" && b.min === b.max);
      return isOrderly ? corners(node.op, a, b, node.args[1].range) : undefined;
    }
    case "mod":
      return node.args[1].range.min > 0 ? { min: byRange(node).min, max: sub(b.max, 1) } : undefined;
    case "select":
    case "mux":
      return node.args.some((each) => each.range.nan) ? undefined : heldTo(node.range, operands.slice(1).reduce(hull));
    case "call":
      return boundCall(node, operands);
    default:
      return undefined;
  }
}

/** Bounds an operator that is monotonic in each operand, and rises with the first where the second is positive. */
function corners(op: Operator, a: Interval, b: Interval, sign: Range): Interval {
  const against = (factor: Expr): Interval => {
    const [low, high] = [apply(op, [a.min, factor]), apply(op, [a.max, factor])];
    if (sign.min >= 0) return { min: low, max: high };
    return sign.max <= 0 ? { min: high, max: low } : hull(point(low), point(high));
  };
  return b.min === b.max ? against(b.min) : hull(against(b.min), against(b.max));
}

/** Whether a value depends on more than a formula of coordinates and parameters. */
const dependsOnData: (node: Expr) => boolean = finder(
  (node) =>
    node.op === "read" ||
    (node.op === "call" && (node.stage.kind !== "func" || dependsOnData(node.stage.values[node.component]))),
);

/** A stage that only computes coordinates, such as the first tap of a resampling filter, is looked through. */
function boundCall(node: Call, at: readonly Interval[]): Interval | undefined {
  const { variables, values, kind } = node.stage;
  if (kind !== "func" || dependsOnData(values[node.component])) return undefined;
  const scope = new Map(variables.map((each, axis) => [each, heldTo(each.range, at[axis])]));
  return boundsIn(scope)(values[node.component]);
}
