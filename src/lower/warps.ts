import { getOrInsert } from "../base/collections.ts";
import { add, clamp, lt, mul, or, sub, withArgs } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import { expressionsOf, rewriteStatement, type Statement, statementsIn } from "../ir/statement.ts";
import { nodesOf, rewriter, uses } from "../ir/traverse.ts";
import { fromLinear, linearOf } from "../simplify/linear.ts";
import { simplify } from "../simplify/simplify.ts";

/** Taps at `base + offset`, each clamped between the same limits. */
interface Taps {
  readonly base: Expr;
  /** The least base at which no lower limit bites. */
  first: number;
  readonly high: Expr;
  readonly offsets: Map<Expr, number>;
}

/**
 * A warp's taps are clamped one by one, at coordinates that no loop bound predicts. Where none of a vector's lanes
 * `strays` near an edge they need no clamps, and so lie side by side and share one gather. `inside` is that body.
 */
export function unclampWarps(body: Statement, lane: Variable): { strays: Expr; inside: Statement } | undefined {
  const roots = statementsIn(body).flatMap(expressionsOf);
  const outside = new Set(roots.flatMap(({ free }) => free));
  const indices = nodesOf(roots).flatMap((node) => (node.op === "load" ? [node.args[1]] : []));
  const groups = new Map<string, Taps>();
  const isCap = ({ op, type, args }: Expr): boolean => op === "min" && type === "int" && args[1].free.length === 0;
  for (const node of nodesOf(indices, (each) => uses(each, lane) && each.op !== "load").filter(isCap)) {
    const [inner, high] = node.args;
    // Ranges may have shown that some of the taps need no lower limit.
    const [at, low] = inner.op === "max" && inner.args[1].op === "const" ? inner.args : [inner];
    const { terms, constant } = linearOf(at);
    if (!at.free.every((each) => outside.has(each)) || terms.some(([atom]) => atom === lane)) continue;
    const base = fromLinear({ terms, constant: 0 });
    const taps = getOrInsert(groups, `${base.id} ${high.id}`, () => ({
      base,
      first: base.range.min,
      high,
      offsets: new Map(),
    }));
    taps.first = Math.max(taps.first, (low?.range.min ?? -Infinity) - constant);
    taps.offsets.set(node, constant);
  }
  const shared = [...groups.values()].filter(({ offsets }) => offsets.size > 1);
  if (shared.length === 0) return undefined;

  const plain = new Map<Expr, readonly [held: Expr, offset: number]>();
  const tests = shared.map(({ base, first, high, offsets }) => {
    const last = sub(high, Math.max(...offsets.values()));
    // These limits never bite. They only keep the range narrow.
    const held = clamp(base, first, Math.max(last.range.max, first));
    for (const [node, offset] of offsets) plain.set(node, [held, offset]);
    return or(lt(base, first), lt(last, base));
  });
  const unclamp = rewriter((node, original) => {
    const own = plain.get(original);
    if (own) return add(...own);
    // The next row is then a scalar step away, and needs no offsets of its own.
    const row = original.op === "mul" ? original.args.findIndex((arg) => plain.has(arg)) : -1;
    if (row < 0) return node;
    const [held, offset] = plain.get(original.args[row]) as readonly [Expr, number];
    return add(withArgs(node, node.args.with(row, held)), mul(node.args[1 - row], offset));
  });
  return { strays: simplify(tests.reduce(or)), inside: rewriteStatement(body, (root) => simplify(unclamp(root))) };
}
