import type { Box } from "../analyze/regions.ts";
import { add, constant, rangeOfSpan, select, variable } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import type { Scatter, Span, Stage } from "../ir/graph.ts";
import { block, type Statement, serialLoop } from "../ir/statement.ts";
import { simplify } from "../simplify/simplify.ts";
import type { Memory } from "./memory.ts";
import { loadFrom, storeTo } from "./storage.ts";

/** What lies inside all of a stage's loops. `isFirst` tells a scan that it stands at the start of its line. */
export function computePoint(stage: Stage, box: Box, at: readonly Expr[], isFirst: Expr, memory: Memory): Statement {
  const storage = memory.storageOf(stage);
  const values = new Map(at.map((coordinate, axis) => [stage.variables[axis], coordinate]));
  if (stage.kind === "scatter") return fillBins(stage, box, at, values, memory);
  if (stage.kind === "scan") {
    const before = at.with(stage.axis, add(at[stage.axis], stage.reverse ? 1 : -1));
    for (const [component, each] of stage.previous.entries()) values.set(each, loadFrom(storage, component, before));
  }
  const flatten = memory.flattener(values);
  const stores = stage.values.map((value, component) =>
    storeTo(
      storage,
      component,
      at,
      flatten(stage.kind === "scan" ? select(isFirst, stage.first[component], value) : value),
    ),
  );
  return block(stores);
}

function fillBins(
  stage: Scatter,
  box: Box,
  outer: readonly Expr[],
  values: Map<Variable, Expr>,
  memory: Memory,
): Statement {
  const storage = memory.storageOf(stage);
  const bins = box.slice(outer.length).map((interval, index): Span => {
    const [from, to] = [interval.min, simplify(add(interval.max, 1))];
    return { variable: variable(`${stage.name}.bin${index}`, "int", rangeOfSpan(from, to)), from, to };
  });
  const everyBin = [...outer, ...bins.map((span) => span.variable)];
  const clear = stage.values.map(({ type }, component) => storeTo(storage, component, everyBin, constant(type, 0)));

  // Loops get newer variables than the ones around them, which is the order that index arithmetic hoists in.
  for (const { variable: old } of stage.domain.toReversed())
    values.set(old, variable(`${stage.name}.${old.name}`, "int", old.range));
  const flatten = memory.flattener(values);
  const domain = stage.domain.map(({ variable: old, from, to }) => ({
    variable: values.get(old) as Variable,
    from: flatten(from),
    to: flatten(to),
  }));
  const bin = [...outer, ...stage.at.map(flatten)];
  const update = stage.values.map((value, component) =>
    storeTo(storage, component, bin, add(loadFrom(storage, component, bin), flatten(value))),
  );
  return block([loopOver(bins, block(clear)), loopOver(domain, block(update))]);
}

/** The first span is innermost. */
function loopOver(spans: readonly Span[], inner: Statement): Statement {
  return spans.reduce((body: Statement, { variable: counter, from, to }) => serialLoop(counter, from, to, body), inner);
}
