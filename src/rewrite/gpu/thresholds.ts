import { isPowerOfTwo } from "../../base/arithmetic.ts";
import { add, and, apply, constant, divide, eq, le, lt, mul, select, toInt, toReal } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Graph } from "../../ir/graph.ts";
import { magnitude } from "../../ir/range.ts";
import { rewriteGraph } from "../../ir/stages.ts";

/** An estimate of a threshold, from a rounded product, is within this many steps of it. */
const STEPS = [0, 1, 2, 3];

/**
 * `pixel / 255 < limit` compares in f64, as JavaScript does. Where the divisor and the limit are the same for the whole
 * call, it becomes a comparison of `pixel` with the first integer whose quotient reaches the limit, which the host finds.
 */
export function compareWithThresholds(graph: Graph): Graph {
  return rewriteGraph(graph, (node) => {
    const { op, args } = node;
    if ((op !== "lt" && op !== "le" && op !== "eq") || args[0].type !== "f64" || node.free.length === 0) return node;
    const isSwapped = args[0].free.length === 0;
    const [quotient, limit] = isSwapped ? args.toReversed() : args;
    const [top, divisor] = partsOf(quotient);
    const whole = top.op === "toF64" ? top.args[0] : top;
    const fits = whole.type === "int" && magnitude(whole.range) < 2 ** 50;
    if (
      !fits ||
      limit.free.length + divisor.free.length > 0 ||
      divisor.range.min < 1 ||
      divisor.range.max > 2 ** 63 ||
      divisor.range.nan
    )
      return node;

    const start = add(toInt(apply("floor", [mul(limit, divisor)]), whole.range.min - 2, whole.range.max + 2), -1);
    const firstNot = (test: (a: Expr, b: Expr) => Expr): Expr =>
      STEPS.reduce(
        (first, step) => add(first, select(test(divide(toReal("f64", add(start, step)), divisor), limit), 1, 0)),
        start,
      );
    const [reaches, passes] = [firstNot(lt), firstNot(le)];
    const below = lt(whole, op === "lt" ? reaches : passes);
    const above = le(op === "lt" ? passes : reaches, whole);
    return and(op === "eq" ? and(above, below) : isSwapped ? above : below, eq(limit, limit));
  });
}

function partsOf(quotient: Expr): readonly Expr[] {
  const [top, factor] = quotient.args;
  if (quotient.op === "divide") return quotient.args;
  const isScaled = quotient.op === "mul" && factor.op === "const" && isPowerOfTwo(1 / factor.value);
  return isScaled ? [top, divide(1, factor)] : [quotient, constant("f64", 1)];
}
