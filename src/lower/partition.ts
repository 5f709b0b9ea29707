import { times } from "../base/collections.ts";
import { add, clamp, div, max, min, mul, sub } from "../ir/build.ts";
import {
  block,
  expressionsOf,
  type For,
  mapChildren,
  rewriteStatement,
  type Statement,
  statementsIn,
} from "../ir/statement.ts";
import { nodesOf, substituter, uses } from "../ir/traverse.ts";
import { simplify } from "../simplify/simplify.ts";
import { interiorOf } from "./interior.ts";

/** A scatter's step is a few instructions, and a loop's own would double them. */
const STEPS_PER_TURN = 4;
const LONGEST_UNROLLED = 60;

/**
 * Cuts each innermost serial loop into its interior, which needs no clamps and is unrolled, and the rest on either
 * side. The steps keep their order.
 */
export function partitionInnermost(statement: Statement): Statement {
  const isInnermost = (each: Statement): each is For =>
    each.kind === "for" && each.mode === "serial" && statementsIn(each.body).every(({ kind }) => kind !== "for");
  if (!isInnermost(statement)) return mapChildren(statement, partitionInnermost);
  const { variable, from, to, body } = statement;
  const interior = interiorOf(body, variable, []);
  const start = simplify(min(interior.lows.reduce(max, from), max(to, from)));
  const limit = clamp(interior.highs.map((each) => add(each, 1)).reduce(min, to), start, max(to, start));
  const size = nodesOf(statementsIn(interior.body).flatMap(expressionsOf), (node) => uses(node, variable)).length;
  const count = size <= LONGEST_UNROLLED ? STEPS_PER_TURN : 1;
  const end = simplify(add(start, mul(div(sub(limit, start), count), count)));
  const steps = times(count, (step) => {
    const advance = substituter(new Map([[variable, add(variable, step)]]));
    return rewriteStatement(interior.body, (root) => simplify(advance(root)));
  });
  const parts = [
    { ...statement, to: start },
    { ...statement, from: start, to: end, step: count, body: block(steps) },
    { ...statement, from: end },
  ];
  return block(parts.filter((part) => part.from !== part.to));
}
