import { getOrInsert, times } from "../base/collections.ts";
import { ELEMENTS } from "../base/elements.ts";
import { load, shuffle } from "../ir/build.ts";
import type { Expr, Load } from "../ir/expr.ts";
import { expressionsOf, rewriteStatement, type Statement, statementsIn } from "../ir/statement.ts";
import { nodesOf, rewriter } from "../ir/traverse.ts";
import { fromLinear, linearOf } from "../simplify/linear.ts";

/** A run longer than this is no longer one load for each lane. */
const LONGEST_RUN_BYTES = 16;

/** Makes one gather of gathers whose elements lie side by side, such as a pixel's channels or the two ends of a `mix`. */
export function coalesceGathers(body: Statement): Statement {
  const groups = new Map<string, Load[]>();
  for (const node of nodesOf(statementsIn(body).flatMap(expressionsOf))) {
    if (node.op !== "load" || node.args.length < 3) continue;
    const [address, index, offsets] = node.args;
    const base = fromLinear({ terms: linearOf(index).terms, constant: 0 });
    getOrInsert(groups, [address.id, base.id, offsets.id].join(), () => []).push(node);
  }
  const runs = new Map<Expr, { readonly first: Load; length: number }>();
  for (const group of [...groups.values()].filter((each) => each.length > 1)) {
    let run: { readonly first: Load; length: number } | undefined;
    for (const each of group.sort((a, b) => startOf(a) - startOf(b))) {
      const gap = run ? startOf(each) - startOf(run.first) : 0;
      const joins =
        run && gap <= run.length + 1 && (gap + each.run) * ELEMENTS[each.element].bytes <= LONGEST_RUN_BYTES;
      if (!run || !joins) run = { first: each, length: 0 };
      run.length = Math.max(run.length, startOf(each) - startOf(run.first) + each.run);
      runs.set(each, run);
    }
  }
  if (runs.size === 0) return body;
  const join = rewriter((node, original) => {
    const run = runs.get(original);
    if (!run || node.op !== "load") return node;
    const skipped = startOf(original) - startOf(run.first);
    const { terms, constant } = linearOf(node.args[1]);
    const joined = load(
      node.args.with(1, fromLinear({ terms, constant: constant - skipped })),
      node.element,
      node.type,
      run.length,
    );
    return shuffle(
      [joined],
      times(node.lanes, (lane) => Math.floor(lane / node.run) * run.length + skipped + (lane % node.run)),
    );
  });
  return rewriteStatement(body, join);
}

function startOf({ args }: Expr): number {
  return linearOf(args[1]).constant;
}
