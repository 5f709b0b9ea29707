import type { Interval } from "../analyze/bounds.ts";
import { getOrInsert } from "../base/collections.ts";
import { add, bool, clamp, int, lt, mul, or, sub, withArgs } from "../ir/build.ts";
import { isInside } from "../ir/edges.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import { expressionsOf, rewriteStatement, type Statement, statementsIn } from "../ir/statement.ts";
import { nodesOf, rewriter, uses } from "../ir/traverse.ts";
import { fromLinear, linearOf } from "../simplify/linear.ts";
import { largestDifference } from "../simplify/prove.ts";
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
 * A warp's taps go through their edge rule one by one, at coordinates that no loop bound predicts. Where none of a vector's lanes
 * `strays` near an edge they need none, and so lie side by side and share one gather. `inside` is that body.
 */
export function unclampWarps(body: Statement, lane: Variable): { strays: Expr; inside: Statement } | undefined {
  const roots = statementsIn(body).flatMap(expressionsOf);
  const outside = new Set(roots.flatMap(({ free }) => free));
  const indices = nodesOf(roots).flatMap((node) => (node.op === "load" ? [node.args[1]] : []));
  const groups = new Map<string, Taps>();
  for (const node of nodesOf(indices, (each) => uses(each, lane) && each.op !== "load")) {
    const { at, low, high } = edgeRuleOf(node) ?? {};
    if (!at || !high) continue;
    const { terms, constant } = linearOf(at);
    if (!at.free.every((each) => outside.has(each)) || terms.some(([atom]) => atom === lane)) continue;
    const base = fromLinear({ terms, constant: 0 });
    const taps = getOrInsert(groups, `${base.id} ${high.id}`, () => ({
      base,
      first: base.range.min,
      high,
      offsets: new Map(),
    }));
    taps.first = Math.max(taps.first, (low as number) - constant);
    taps.offsets.set(node, constant);
  }
  const shared = [...groups.values()].filter(({ offsets }) => offsets.size > 1);
  if (shared.length === 0) return undefined;

  const plain = new Map<Expr, readonly [held: Expr, offset: number]>();
  const limits = new Map<Expr, Interval>();
  const tests = shared.map(({ base, first, high, offsets }) => {
    const last = sub(high, Math.max(...offsets.values()));
    // These limits never bite. They only keep the range narrow.
    const held = clamp(base, first, Math.max(last.range.max, first));
    for (const [node, offset] of offsets) plain.set(node, [held, offset]);
    limits.set(base, { min: int(first), max: last });
    return or(lt(base, first), lt(last, base));
  });
  const unclamp = rewriter((node, original) => {
    const own = plain.get(original);
    if (own) return add(...own);
    if (original.op === "likely" && holds(original.args[0], limits)) return bool(true);
    // The next row is then a scalar step away, and needs no offsets of its own.
    const row = original.op === "mul" ? original.args.findIndex((arg) => plain.has(arg)) : -1;
    if (row < 0) return node;
    const [held, offset] = plain.get(original.args[row]) as readonly [Expr, number];
    return add(withArgs(node, node.args.with(row, held)), mul(node.args[1 - row], offset));
  });
  return { strays: simplify(tests.reduce(or)), inside: rewriteStatement(body, (root) => simplify(unclamp(root))) };
}

/** A coordinate under an edge rule, which leaves it alone from `low` to `high`. */
function edgeRuleOf({ op, type, args }: Expr): { at: Expr; low: number; high: Expr } | undefined {
  if (op === "min" && type === "int" && args[1].free.length === 0) {
    const [inner, high] = args;
    // Ranges may have shown that some of the taps need no lower limit.
    const isRaised = inner.op === "max" && inner.args[1].op === "const";
    return { at: isRaised ? inner.args[0] : inner, low: isRaised ? inner.args[1].range.min : -Infinity, high };
  }
  const extent = op === "select" ? args[0].args[1]?.args[0]?.args[1] : undefined;
  const isFolded = extent?.type === "int" && extent.free.length === 0 && args[0] === isInside(args[1], extent);
  return isFolded ? { at: args[1], low: 0, high: simplify(sub(extent, 1)) } : undefined;
}

/** Whether a comparison holds while each base stays within its limits. */
function holds({ op, args: [a, b] }: Expr, limits: ReadonlyMap<Expr, Interval>): boolean {
  if ((op !== "le" && op !== "lt") || a.type !== "int") return false;
  const farthest = (side: Expr, end: keyof Interval): Expr => {
    const { terms, constant } = linearOf(side);
    const limit = limits.get(fromLinear({ terms, constant: 0 }));
    return limit ? add(limit[end], constant) : side;
  };
  return largestDifference(farthest(a, "max"), farthest(b, "min")) <= (op === "lt" ? -1 : 0);
}
