import { add, and, bool, clamp, eq, loop, lt, reduce, select, sub, variable } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Scan, Scatter, Stage } from "../ir/graph.ts";
import { substituter } from "../ir/traverse.ts";

/**
 * A stage's components as expressions of its variables. For a scan or a scatter each point then redoes the whole
 * walk, which is the last resort for one that is read at unbounded coordinates.
 */
export function asFormula(stage: Stage): readonly Expr[] {
  return stage.kind === "func" ? stage.values : stage.kind === "scan" ? walkLine(stage) : searchDomain(stage);
}

function walkLine({ variables, axis, from, to, reverse, first, values, previous }: Scan): Expr[] {
  const target = variables[axis];
  const position = variable(target.name, "int", target.range);
  const [start, last] = [reverse ? sub(to, 1) : from, sub(to, 1)];
  const ahead = clamp(add(position, reverse ? -1 : 1), from, last);
  const at = (place: Expr, roots: readonly Expr[]): Expr[] => roots.map(substituter(new Map([[target, place]])));
  const test = reverse ? lt(target, position) : lt(position, target);
  return loop([...previous, position], [...at(start, first), start], test, [...at(ahead, values), ahead]).slice(0, -1);
}

function searchDomain({ variables, domain, at, values }: Scatter): readonly Expr[] {
  const bins = variables.slice(variables.length - at.length);
  const hits = at.map((each, index) => eq(each, bins[index])).reduce(and, bool(true));
  return domain.reduce(
    (terms, span) => reduce("add", span.variable, span.from, span.to, terms),
    values.map((value) => select(hits, value, 0)),
  );
}
