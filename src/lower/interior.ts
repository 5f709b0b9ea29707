import { boundsIn, byRange, type Interval } from "../analyze/bounds.ts";
import { innerVariablesOf } from "../analyze/inner-variables.ts";
import { withSpans } from "../analyze/regions.ts";
import { add, bool, div, mul, neg, sub } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import type { Span } from "../ir/graph.ts";
import { expressionsOf, rewriteStatement, type Statement, statementsIn } from "../ir/statement.ts";
import { nodesOf, readsMemory, rewriter, uses } from "../ir/traverse.ts";
import { fromLinear, linearOf, partition } from "../simplify/linear.ts";
import { simplify } from "../simplify/simplify.ts";

/** A loop's body as it stands where its variable is at least all of `lows` and at most all of `highs`. */
export interface Interior {
  readonly body: Statement;
  readonly lows: readonly Expr[];
  readonly highs: readonly Expr[];
}

/**
 * Finds where no edge rule bites: `src[min(x + 1, last)]` is `src[x + 1]` while `x <= last - 1`.
 * The limits hold for every iteration of the loops `others` and of the body's reductions. Only the clamps in
 * `indices` count.
 */
export function interiorOf(
  body: Statement,
  x: Variable,
  others: readonly Span[],
  indices: readonly Expr[] = loadIndicesIn(body),
): Interior {
  const roots = statementsIn(body).flatMap(expressionsOf);
  // A reduction's ends may depend on `x`, and the limits of `x` must not.
  const bound = boundsIn(withSpans(new Map([[x, byRange(x)]]), [...others, ...innerVariablesOf(roots).spans]));
  const outside = new Set(roots.flatMap((root) => root.free));
  const inIndex = new Set(nodesOf(indices, (node) => node.op !== "load"));
  const [lows, highs] = [new Set<Expr>(), new Set<Expr>()];

  /** Limits `x` so that `excess <= 0`, if that is a matter of one end. */
  const assume = (excess: Expr): boolean => {
    const limit = readsMemory(excess) ? undefined : solve(simplify(excess), x, bound);
    if (!limit?.value.free.every((each) => outside.has(each))) return false;
    (limit.isUpper ? highs : lows).add(limit.value);
    return true;
  };

  const rewrite = rewriter((node, original) => {
    if (!uses(node, x)) return node;
    if (node.op === "likely") {
      const { op, args } = node.args[0];
      const compares = (op === "le" || op === "lt") && args[0].type === "int";
      return compares && assume(add(sub(args[0], args[1]), op === "lt" ? 1 : 0)) ? bool(true) : node;
    }
    if ((node.op !== "min" && node.op !== "max") || node.type !== "int" || !inIndex.has(original)) return node;
    const [moving, fixed] = uses(node.args[0], x) ? node.args : node.args.toReversed();
    return !uses(fixed, x) && assume(node.op === "min" ? sub(moving, fixed) : sub(fixed, moving)) ? moving : node;
  });
  return { body: rewriteStatement(body, (root) => simplify(rewrite(root))), lows: [...lows], highs: [...highs] };
}

export function loadIndicesIn(body: Statement): Expr[] {
  return nodesOf(statementsIn(body).flatMap(expressionsOf)).flatMap((node) =>
    node.op === "load" ? [node.args[1]] : [],
  );
}

/** Solves `excess <= 0` for `x`, which may occur once, under constant factors and divisors. */
function solve(
  excess: Expr,
  x: Variable,
  bound: (node: Expr) => Interval,
): { isUpper: boolean; value: Expr } | undefined {
  const [moving, fixed] = partition(linearOf(excess), ([atom]) => uses(atom, x));
  if (moving.terms.length !== 1) return undefined;
  const [[atom, factor]] = moving.terms;
  const rest = bound(fromLinear(fixed)).max;
  const isUpper = factor > 0;
  const value = simplify(isUpper ? div(neg(rest), factor) : neg(div(neg(rest), -factor)));
  if (atom === x) return { isUpper, value };
  const [dividend, divisor] = atom.args;
  if (atom.op !== "div" || divisor.op !== "const" || divisor.value <= 0) return undefined;
  const start = mul(value, divisor);
  return solve(simplify(isUpper ? sub(dividend, add(start, divisor.value - 1)) : sub(start, dividend)), x, bound);
}
