import { bool } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import {
  branch,
  capturesOf,
  expressionsOf,
  rewriteStatement,
  type Statement,
  statementsIn,
  storesIn,
} from "../ir/statement.ts";
import { nodesOf, readsMemory, rewriter } from "../ir/traverse.ts";
import { simplify } from "../simplify/simplify.ts";

const MOST_COPIES = 4;

/** The share of a loop's work that a branch must save to be worth a copy of the loop. */
const LEAST_SAVING = 0.15;

/**
 * Vectors compute both sides of a select. Where its test is the same for a whole loop, such as a row's parity or a
 * mode that the caller picks, the loop is copied for each outcome instead. `finish` gets each copy.
 */
export function unswitch(loop: Statement, finish: (copy: Statement) => Statement, copies = 1): Statement {
  if (2 * copies > MOST_COPIES) return finish(loop);
  const outside = new Set(capturesOf(loop));
  const isSteady = ({ free }: Expr): boolean => free.every((each) => outside.has(each));
  const workOf = (statement: Statement): Expr[] =>
    nodesOf(statementsIn(statement).flatMap(expressionsOf), (node) => readsMemory(node) && !isSteady(node));
  const work = workOf(loop);
  const written = storesIn(loop).map(({ address }) => address);
  const tests = new Set(work.filter(({ op }) => op === "select").map(({ args }) => args[0]));
  for (const test of [...tests]
    .filter((each) => isSteady(each) && !each.free.some((used) => written.includes(used)))
    .slice(-MOST_COPIES)) {
    const [yes, no] = [true, false].map((outcome) => {
      const decide = rewriter((node) => (node === test ? bool(outcome) : node));
      return rewriteStatement(loop, (root) => simplify(decide(root)));
    });
    if (workOf(yes).length + workOf(no).length > 2 * (1 - LEAST_SAVING) * work.length) continue;
    return branch(test, unswitch(yes, finish, 2 * copies), unswitch(no, finish, 2 * copies));
  }
  return finish(loop);
}
