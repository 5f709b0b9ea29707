/** `blur: { … }` becomes `mark = 1; blur: { … }; mark = 0`, and each allocation records its size. See probe.ts. */
import { getOrInsert } from "../base/collections.ts";
import { ELEMENTS } from "../base/elements.ts";
import { add, constant, int, load, max, mod, mul, variable } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import type { Buffer } from "../ir/graph.ts";
import { between } from "../ir/range.ts";
import { block, mapChildren, type Program, type Statement } from "../ir/statement.ts";
import { MARK_SPACING, SIZES_START, TASK_MARKS } from "./probe.ts";

export interface Instrumented {
  readonly program: Program;
  /** The program treats it as a table. */
  readonly probe: Float64Array;
  /** By their numbers, less one. */
  readonly stages: readonly string[];
  /** In the order of their sizes in the probe. */
  readonly allocations: readonly { readonly stage: number; readonly perThread: boolean }[];
}

/** Takes a lowered program, which has one level of parallel loops. */
export function instrument({ body, addresses }: Program): Instrumented {
  const address = variable("probe", "address", between(0, Infinity));
  const numbers = new Map<string, number>();
  /** The stage whose loops store to each address. */
  const writers = new Map<Variable, number>();
  const allocations = new Map<Variable, { perThread: boolean; index: Expr }>();
  const write = (index: Expr, value: Expr): Statement => ({
    kind: "store",
    address,
    element: "f64",
    index,
    value,
    volatile: true,
  });
  const outsideTasks = int(0);

  function visit(statement: Statement, mark: Expr, stage: number): Statement {
    const set = (index: Expr, number: number): Statement => write(index, constant("f64", number));
    if (statement.kind === "block" && statement.label !== undefined) {
      const own = getOrInsert(numbers, statement.label, () => numbers.size + 1);
      return block([set(mark, own), mapChildren(statement, (child) => visit(child, mark, own)), set(mark, stage)]);
    }
    if (statement.kind === "for" && statement.mode === "parallel") {
      const own = mul(add(mod(statement.variable, TASK_MARKS), 1), MARK_SPACING);
      const task = block([set(own, stage), visit(statement.body, own, stage), set(own, 0)]);
      return block([set(mark, 0), { ...statement, body: task }, set(mark, stage)]);
    }
    if (statement.kind === "store") writers.set(statement.address, stage);
    const visited = mapChildren(statement, (child) => visit(child, mark, stage));
    if (statement.kind !== "allocate") return visited;
    const { index } = getOrInsert(allocations, statement.address, () => ({
      perThread: mark !== outsideTasks,
      index: int(SIZES_START + allocations.size),
    }));
    const bytes = mul(statement.count, ELEMENTS[statement.element].bytes);
    return block([write(index, max(load([address, index], "f64", "f64"), bytes)), visited]);
  }

  const marked = visit(body, outsideTasks, 0);
  const probe = new Float64Array(
    new SharedArrayBuffer(Float64Array.BYTES_PER_ELEMENT * (SIZES_START + allocations.size)),
  );
  const buffer: Buffer = {
    name: "probe",
    element: "f64",
    range: address.range,
    extents: [int(probe.length)],
    strides: [int(1)],
    source: probe,
  };
  return {
    program: { body: marked, addresses: new Map([...addresses, [buffer, address]]) },
    probe,
    stages: [...numbers.keys()],
    allocations: [...allocations].map(([each, { perThread }]) => ({ stage: writers.get(each) ?? 0, perThread })),
  };
}
