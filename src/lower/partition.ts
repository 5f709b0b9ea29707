import { add, clamp, max, min } from "../ir/build.ts";
import { block, type For, mapChildren, type Statement, statementsIn } from "../ir/statement.ts";
import { simplify } from "../simplify/simplify.ts";
import { interiorOf } from "./interior.ts";

/** Cuts each innermost serial loop into its interior, which needs no clamps, and the borders on either side, in order. */
export function partitionInnermost(statement: Statement): Statement {
  const isInnermost = (each: Statement): each is For =>
    each.kind === "for" && each.mode === "serial" && statementsIn(each.body).every(({ kind }) => kind !== "for");
  if (!isInnermost(statement)) return mapChildren(statement, partitionInnermost);
  const { variable, from, to, body } = statement;
  const interior = interiorOf(body, variable, []);
  if (interior.lows.length + interior.highs.length === 0) return statement;
  const start = simplify(min(interior.lows.reduce(max, from), max(to, from)));
  const end = simplify(clamp(interior.highs.map((each) => add(each, 1)).reduce(min, to), start, max(to, start)));
  const parts = [
    { ...statement, to: start },
    { ...statement, from: start, to: end, body: interior.body },
    { ...statement, from: end },
  ];
  return block(parts.filter((part) => part.from !== part.to));
}
