import { boundsIn } from "../../analyze/bounds.ts";
import { times } from "../../base/collections.ts";
import { perWordOf } from "../../base/gpu-signature.ts";
import { add, clamp, div, int, max, mul, sub } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Span } from "../../ir/graph.ts";
import { nodesOf, type Rewrite, readsMemory, rewriter, substituter, uses } from "../../ir/traverse.ts";
import { isAtMost } from "../../simplify/prove.ts";
import { simplify } from "../../simplify/simplify.ts";
import { spanFrom } from "./loops.ts";

const RUN = 4;
/** Copies of a longer formula would cost more in code than they save in loads. */
const MOST_COPIED_NODES = 120;

/** Part of a walk: its span, and for each point of one step, a rewrite that moves formulas of the walk there. */
export interface Stretch {
  readonly span: Span;
  readonly places: readonly Rewrite[];
}

/** Where a walk loads narrow elements, cuts it into runs that take a word at a time, and the few points left over. */
export function inRuns(span: Span, roots: readonly Expr[]): Stretch[] {
  const { variable, from, to } = span;
  const moving = nodesOf(roots, (node) => uses(node, variable));
  const gains = moving.some((node) => node.op === "load" && perWordOf(node.element) > 1);
  const unclamp = withoutIdleClamps(span);
  const unmoved = [unclamp];
  if (!gains || moving.length > MOST_COPIED_NODES) return [{ span, places: unmoved }];
  const runs = spanFrom(`${variable.name}.run`, int(0), simplify(div(max(sub(to, from), 0), RUN)));
  const start = simplify(add(from, mul(runs.variable, RUN)));
  const places = times(RUN, (step): Rewrite => {
    const place = substituter(
      new Map([[variable, simplify(clamp(add(start, step), variable.range.min, variable.range.max))]]),
    );
    return (root) => simplify(place(unclamp(root)));
  });
  return [
    { span: runs, places },
    { span: { variable, from: simplify(add(from, mul(runs.to, RUN))), to }, places: unmoved },
  ];
}

/** A walk over an image stays inside it, so that its edge rule does nothing but hide which loads share a word. */
function withoutIdleClamps({ variable, from, to }: Span): Rewrite {
  const bound = boundsIn(new Map([[variable, { min: from, max: simplify(sub(to, 1)) }]]));
  return rewriter(
    (node) => {
      if ((node.op !== "min" && node.op !== "max") || node.type !== "int" || readsMemory(node)) return node;
      const [moving, fixed] = uses(node.args[0], variable) ? node.args : node.args.toReversed();
      const isIdle =
        !uses(fixed, variable) &&
        (node.op === "min" ? isAtMost(bound(moving).max, fixed) : isAtMost(fixed, bound(moving).min));
      return isIdle ? moving : node;
    },
    (node) => uses(node, variable),
  );
}
