import { add, select } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Func, Scan } from "../ir/graph.ts";
import { block, type Statement } from "../ir/statement.ts";
import type { LoopNest } from "./loops.ts";
import type { Memory } from "./memory.ts";
import { loadFrom, storeTo } from "./storage.ts";

/** What lies inside all of a stage's loops. `isFirst` tells a scan that it stands at the start of its line. */
export function computePoint(
  stage: Func | Scan,
  { coordinates: at, places }: LoopNest,
  isFirst: Expr,
  memory: Memory,
): Statement {
  const storage = memory.storageOf(stage);
  const bindings = new Map(at.map((coordinate, axis) => [stage.variables[axis], coordinate]));
  let { values } = stage;
  if (stage.kind === "scan") {
    const before = at.with(stage.axis, add(at[stage.axis], stage.reverse ? 1 : -1));
    for (const [component, each] of stage.previous.entries()) bindings.set(each, loadFrom(storage, component, before));
    values = values.map((next, component) => select(isFirst, stage.first[component], next));
  }
  const flatten = memory.flattener(bindings);
  return block(values.map((value, component) => storeTo(storage, component, places, flatten(value))));
}
