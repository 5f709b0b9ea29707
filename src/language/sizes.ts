import * as ir from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import { magnitude } from "../ir/range.ts";
import { mayFail, nodesOf, rewriter } from "../ir/traverse.ts";
import { coordinateOf } from "../trace/coordinates.ts";
import { refuse } from "../trace/session.ts";
import { requireExtent } from "./checks.ts";

// An output's sizes, which are computed before a call has any memory and before it can be rejected.

/** A size may come from a table this long, such as a list of presets that a scalar picks from. */
const LONGEST_TABLE = 256;

const UNKNOWN_ON_ENTRY: readonly string[] = ["var", "read", "call", "reduce", "loop"];

export function sizesOf(given: readonly unknown[]): Expr[] {
  const withoutTables = rewriter((node) => {
    const source = node.op === "read" && node.buffer.source;
    if (typeof source !== "object" || source.length > LONGEST_TABLE) return node;
    const entries = Array.from(source, (entry) => ir.constant(node.type, entry));
    return ir.mux(node.args[0], entries);
  });
  return given.map((each) => {
    const size = withoutTables(coordinateOf(each, "An output's size"));
    if (size.op === "const") requireExtent(size.value, "An output's size");
    if (!nodesOf([size]).some(({ op }) => UNKNOWN_ON_ENTRY.includes(op))) return size;
    return refuse(
      "size-depends-on-data",
      "An output's size depends on pixels, a long table or a run-time loop, so it is not known when a call starts.",
      "Compute it from constants, scalars and the inputs' sizes.",
    );
  });
}

/** The size with each checked index clamped instead. */
export function uncheckedSize(size: Expr): Expr {
  return rewriter((node) => (node.op === "within" ? ir.clamp(node.args[0], node.args[1], node.args[2]) : node))(size);
}

/** The size as a call reports it. One whose arithmetic might wrap comes out too large, and so is refused. */
export function reportedSize(checked: Expr): Expr {
  const size = uncheckedSize(checked);
  const limit = Number.MAX_SAFE_INTEGER;
  const products = nodesOf([size]).filter(
    ({ op, type, range }) => op === "mul" && type === "int" && magnitude(range) > limit,
  );
  const fits = products.map(({ args: [a, b] }) =>
    ir.le(ir.abs(ir.mul(ir.toReal("f64", a), ir.toReal("f64", b))), limit),
  );
  return ir.select(fits.reduce(ir.and, ir.bool(true)), size, limit);
}

/** `value`, which also makes the checks that the sizes have lost. */
export function checkingSizes(sizes: readonly Expr[], value: Expr): Expr {
  return sizes.filter(mayFail).reduce((result, size) => ir.select(ir.eq(size, size), result, result), value);
}

/** The extents of a plane whose samples each cover several pixels. */
export function subsampled(size: readonly Expr[], steps: readonly number[]): Expr[] {
  return size.map((extent, axis) =>
    steps[axis] === 1 ? extent : ir.div(ir.add(extent, steps[axis] - 1), steps[axis]),
  );
}
