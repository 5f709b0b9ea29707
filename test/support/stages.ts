import type { PublicElement, Samples } from "../../src/base/elements.ts";
import { MAX_EXTENT } from "../../src/base/limits.ts";
import { int, variable } from "../../src/ir/build.ts";
import type { Expr, Variable } from "../../src/ir/expr.ts";
import type { Buffer, Func, Graph } from "../../src/ir/graph.ts";
import { between, rangeOfElement } from "../../src/ir/range.ts";

/** A stage's variable, as the front end makes it. */
export function coordinate(name: string): Variable {
  return variable(name, "int", between(-(2 ** 31), 2 ** 31));
}

export function func(name: string, variables: readonly Variable[], ...values: Expr[]): Func {
  return { kind: "func", name, variables, values };
}

/** A buffer of one dimension. */
export function row(name: string, element: PublicElement, source: number | Samples): Buffer {
  const extents = [int(typeof source === "number" ? MAX_EXTENT : source.length)];
  return { name, element, range: rangeOfElement(element), extents, strides: [int(1)], source };
}

/** A graph that fills the row in buffer 0 with `define(x)`. */
export function rowGraph(element: PublicElement, extent: Expr, define: (x: Variable) => Expr): Graph {
  const x = coordinate("x");
  const output = { stage: func("result", [x], define(x)), buffer: row("out", element, 0), extents: [extent] };
  return { outputs: [output], sizes: [extent] };
}
