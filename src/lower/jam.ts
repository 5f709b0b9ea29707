import { times } from "../base/collections.ts";
import { add, le, min, variable } from "../ir/build.ts";
import { between } from "../ir/range.ts";
import { block, branch, type For, rewriteStatement, type Statement, serialLoop } from "../ir/statement.ts";
import { substituter } from "../ir/traverse.ts";
import { largestDifference } from "../simplify/prove.ts";
import { simplify } from "../simplify/simplify.ts";

/** Cuts a jammed loop into pieces of at most its lanes, and has `cover` make the loops for one piece. */
export function inPieces(loop: For, cover: (piece: For) => Statement): Statement {
  const { from, to, step } = loop;
  if (largestDifference(to, from) <= step) return cover(loop);
  const first = variable(loop.variable.name, "int", loop.variable.range);
  return serialLoop(first, from, to, cover({ ...loop, from: first, to: simplify(min(add(first, step), to)) }), step);
}

/**
 * Puts a copy of `body` for each step of a whole piece inside the loops that `around` makes. Equal nodes are one, so
 * the copies share whatever they have in common. A short piece takes its steps one at a time.
 */
export function jam(
  { variable: row, from, to, step }: For,
  body: Statement,
  around: (inner: Statement) => Statement,
): Statement {
  const first = variable(row.name, "int", between(row.range.min, Math.max(row.range.max + 1 - step, row.range.min)));
  const copies = times(step, (index) => {
    const place = substituter(new Map([[row, add(first, index)]]));
    return rewriteStatement(body, (root) => simplify(place(root)));
  });
  const whole: Statement = { kind: "let", variable: first, value: from, body: around(block(copies)) };
  return branch(simplify(le(add(from, step), to)), whole, serialLoop(row, from, to, around(body)));
}
