import { getOrInsert, unique } from "../../base/collections.ts";
import type { Expr } from "../../ir/expr.ts";

/** Roughly how many instructions start while one vector instruction is under way. */
const LATENCY = 10;
const MOST_LOOKED_AT = 64;

/**
 * Reorders `nodes`, which stand operands first, so that independent chains take turns. A processor looks only some
 * hundred instructions ahead, so one long chain after another leaves it waiting. At most `registers` values wait.
 * Scalars and loads are left out, to be computed when they are needed.
 */
export function inIssueOrder(nodes: readonly Expr[], registers: number): Expr[] {
  const isArithmetic = (node: Expr): boolean =>
    node.op === "instruction" && (node.type === "tuple" || (node.lanes > 1 && !/^(load|bitcast)/.test(node.name)));
  const sources = new Map<Expr, readonly Expr[]>();
  const users = new Map<Expr, Expr[]>();
  for (const node of nodes)
    sources.set(
      node,
      unique(node.args.flatMap((arg) => (sources.has(arg) && isArithmetic(arg) ? arg : (sources.get(arg) ?? [])))),
    );
  const all = nodes.filter(isArithmetic);
  const ranks = new Map(all.map((node, rank) => [node, rank]));
  const sourcesOf = (node: Expr): readonly Expr[] => sources.get(node) as Expr[];
  for (const node of all) for (const source of sourcesOf(node)) getOrInsert(users, source, () => []).push(node);

  const issued = new Map<Expr, number>();
  const usesLeft = new Map([...users].map(([node, list]) => [node, list.length]));
  const ready = all.filter((node) => sourcesOf(node).length === 0);
  let live = 0;
  const growthOf = (node: Expr): number =>
    Number(users.has(node)) - sourcesOf(node).filter((source) => usesLeft.get(source) === 1).length;
  const waitOf = (node: Expr): number =>
    Math.max(0, ...sourcesOf(node).map((source) => (issued.get(source) as number) + LATENCY - issued.size));
  while (ready.length > 0) {
    let best = 0;
    for (let at = 1; at < Math.min(ready.length, MOST_LOOKED_AT) && waitOf(ready[best]) > 0; at++) {
      const growth = growthOf(ready[at]);
      if ((growth <= 0 || live + growth <= registers) && waitOf(ready[at]) < waitOf(ready[best])) best = at;
    }
    const [node] = ready.splice(best, 1);
    live += growthOf(node);
    issued.set(node, issued.size);
    for (const source of sourcesOf(node)) usesLeft.set(source, (usesLeft.get(source) as number) - 1);
    for (const user of users.get(node) ?? []) {
      if (!sourcesOf(user).every((source) => issued.has(source))) continue;
      const place = ready.findIndex((other) => (ranks.get(other) as number) > (ranks.get(user) as number));
      ready.splice(place < 0 ? ready.length : place, 0, user);
    }
  }
  return [...issued.keys()];
}
