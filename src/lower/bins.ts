import type { Box } from "../analyze/regions.ts";
import { nextPowerOfTwo } from "../base/arithmetic.ts";
import { add, constant, int, rangeOfSpan, variable } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import type { Scatter, Span } from "../ir/graph.ts";
import { block, type Statement, serialLoop } from "../ir/statement.ts";
import { uses } from "../ir/traverse.ts";
import { simplify } from "../simplify/simplify.ts";
import type { ScheduledLoop } from "./loops.ts";
import type { Memory } from "./memory.ts";
import { partitionInnermost } from "./partition.ts";
import { loadFrom, storeTo } from "./storage.ts";

/**
 * Clears and fills a scatter's bins at the outer point `outer`.
 *
 * A vector loop over outer points goes inside the domain's loops where it can. The bins are then cleared in vectors,
 * and each addition goes to another point's bins than the last, so that it need not wait for it.
 */
export function fillBins(
  stage: Scatter,
  box: Box,
  outer: readonly Expr[],
  memory: Memory,
  vector?: ScheduledLoop,
): Statement {
  const axis = vector ? outer.indexOf(vector.variable) : -1;
  const sinks =
    axis >= 0 &&
    !stage.domain.some(({ from, to }) => uses(from, stage.variables[axis]) || uses(to, stage.variables[axis]));
  if (vector && !sinks) return loopOver([vector], fillBins(stage, box, outer, memory));

  // Inner loops get newer variables than the ones around them, which is the order that index arithmetic hoists in.
  const renamed = ({ name, range }: Variable): Variable => variable(`${stage.name}.${name}`, "int", range);
  const bins = box.slice(outer.length).map((interval, index): Span => {
    const [from, to] = [interval.min, simplify(add(interval.max, 1))];
    return { variable: variable(`${stage.name}.bin${index}`, "int", rangeOfSpan(from, to)), from, to };
  });
  const bindings = new Map<Variable, Expr>(
    stage.domain.toReversed().map((span) => [span.variable, renamed(span.variable)]),
  );
  const inner = vector && { ...vector, variable: variable(vector.variable.name, "int", vector.variable.range) };
  const point = inner ? outer.with(axis, inner.variable) : outer;
  for (const [index, coordinate] of point.entries()) bindings.set(stage.variables[index], coordinate);

  const [storage, flatten] = [memory.storageOf(stage), memory.flattener(bindings)];
  const everyBin = [...point, ...bins.map((span) => span.variable)];
  let clear = block(
    stage.values.map(({ type }, component) => storeTo(storage, component, everyBin, constant(type, 0))),
  );
  const cleared = inner ? [inner, ...bins] : bins;
  const isDense = ({ variable: counter }: Span): boolean => storage.axes[everyBin.indexOf(counter)].stride === int(1);
  const dense = inner?.kind === "vector" ? (cleared.find(isDense) ?? inner) : undefined;
  if (dense && inner?.kind === "vector") {
    const lanes = Math.min(inner.lanes, nextPowerOfTwo(dense.variable.range.max - dense.variable.range.min + 2) / 2);
    clear = {
      ...serialLoop(dense.variable, dense.from, dense.to, clear, lanes),
      mode: lanes > 1 ? "vector" : "serial",
    };
  }

  const bin = [...point, ...stage.at.map(flatten)];
  const update = stage.values.map((value, component) =>
    storeTo(storage, component, bin, add(loadFrom(storage, component, bin), flatten(value))),
  );
  const domain = stage.domain.map((span) => ({
    variable: bindings.get(span.variable) as Variable,
    from: flatten(span.from),
    to: flatten(span.to),
  }));
  return block([
    loopOver(
      cleared.filter((span) => span !== dense),
      clear,
    ),
    partitionInnermost(loopOver(inner ? [inner, ...domain] : domain, block(update))),
  ]);
}

/** The first span is innermost. */
function loopOver(spans: readonly Span[], inner: Statement): Statement {
  return spans.reduce((body: Statement, { variable: counter, from, to }) => serialLoop(counter, from, to, body), inner);
}
