import { expect, test } from "vitest";
import * as ir from "../../src/ir/build.ts";
import type { Expr } from "../../src/ir/expr.ts";
import type { Scan, Scatter } from "../../src/ir/graph.ts";
import { Printer, printExpr, printGraph } from "../../src/ir/print.ts";
import { between } from "../../src/ir/range.ts";
import { func, row, rowGraph } from "../support/stages.ts";

const [x, y, z] = ["x", "y", "z"].map((name) => ir.variable(name));
const [single, double] = [ir.variable("s", "f32"), ir.variable("d", "f64")];
const vector = ir.variable("v", "int", undefined, 4);
const pixels = ir.variable("pixels", "address");
const width = ir.parameter("width", 0, "extent", "int", between(1, 100));
const long = ir.mod(ir.max(ir.mul(x, 1000), y), 77);

test.each<[string, Expr]>([
  ["x + y * z", ir.add(x, ir.mul(y, z))],
  ["(x + y) * z", ir.mul(ir.add(x, y), z)],
  ["x - y - z", ir.sub(ir.sub(x, y), z)],
  ["x - (y - z)", ir.sub(x, ir.sub(y, z))],
  ["-(-x) * -3", ir.mul(ir.neg(ir.neg(x)), -3)],
  ["(x & 1) == 0 || !(x < y)", ir.or(ir.eq(ir.bitAnd(x, 1), 0), ir.not(ir.lt(x, y)))],
  ["(x < y) == (y <= z)", ir.eq(ir.lt(x, y), ir.le(y, z))],
  ["(x < y ? x : y < z ? y : z) + $width", ir.add(ir.select(ir.lt(x, y), x, ir.select(ir.lt(y, z), y, z)), width)],
  ["s * 0.1f / 2.0f", ir.divide(ir.mul(single, 0.1), 2)],
  ["min(d + -0.0, Infinity)", ir.min(ir.add(double, -0), Infinity)],
  ["div(x, 4611686018427387904)", ir.div(x, 2 ** 62)],
  ["x + x_1", ir.add(x, ir.variable("x"))],
  ["pair(y)[1] + table[x]", ir.add(ir.call(func("pair", [x], x, x), 1, [y]), ir.read(row("table", "u8", 0), [x]))],
  ["within(x, 0, 9)", ir.within(x, 0, 9, { code: "outside", message: "", remedy: "" })],
  ["sum(x in 0..y: x * z)", ir.reduce("add", x, ir.int(0), y, [ir.mul(x, z)])[0]],
  ["maximum(x in 0..y: x, z)[1]", ir.reduce("max", x, ir.int(0), y, [x, z])[1]],
  [
    "loop(x = 0, y = 1; x < z; x = y, y = x + y)[0]",
    ir.loop([x, y], [0, 1].map(ir.int), ir.lt(x, z), [y, ir.add(x, y)])[0],
  ],
  ["pixels<u8x16>[x]", ir.load([pixels, x], "u8", "int", 16)],
  ["pixels<f32>[x, v]", ir.load([pixels, x, vector], "f32", "f32")],
  ["shuffle<0 x8>(x)", ir.broadcast(x, 8)],
  ["shuffle<3 2 … 0>(v)", ir.shuffle([vector], [3, 2, 1, 0])],
  ["shuffle<0 4 1>(v, x)", ir.shuffle([vector, x], [0, 4, 1])],
  ["extract<2>(v)", ir.instruction("extract", "b32", [vector], [2], 1)],
  ["let t1 = mod(max(x * 1000, y), 77)\nt1 * t1", ir.mul(long, long)],
])("prints %s", (text, node) => expect(printExpr(node)).toBe(text));

test("text grows with the DAG, however deep and shared", () => {
  let [shared, chain]: Expr[] = [x, x];
  for (let step = 0; step < 10_000; step++) [shared, chain] = [ir.bitXor(shared, ir.neg(shared)), ir.add(chain, y)];
  const lines = printExpr(ir.add(shared, chain)).split("\n");
  expect(lines.length).toBeLessThan(11_000);
  expect(lines.filter((line) => line.length > 250)).toEqual([]);
});

test("a printer reuses its names until their block ends", () => {
  const printer = new Printer();
  const definition = "mod(max(x * 1000, y), 77)";
  printer.block(() => {
    expect(printer.print([long, ir.neg(long)])).toEqual({ bindings: [`let t1 = ${definition}`], texts: ["t1", "-t1"] });
    expect(printer.print([ir.abs(long)])).toEqual({ bindings: [], texts: ["abs(t1)"] });
  });
  expect(printer.print([long]).texts).toEqual([definition]);
  expect([x, ir.variable("x"), ir.variable("t1")].map((each) => printer.nameOf(each))).toEqual(["x", "x_1", "t1_1"]);
});

test("prints each kind of stage, producers first", () => {
  const bins: Scatter = {
    ...func("bins", [x], ir.int(1)),
    ...{ kind: "scatter", domain: [{ variable: y, from: ir.int(0), to: width }], at: [ir.mod(y, 4)] },
  };
  const totals: Scan = {
    ...func("totals", [x], ir.add(z, ir.call(bins, 0, [x]))),
    ...{ kind: "scan", axis: 0, from: ir.int(0), to: ir.int(4), reverse: true, first: [ir.int(0)], previous: [z] },
  };
  expect(printGraph(rowGraph("i32", ir.int(4), (at) => ir.call(totals, 0, [at]))).split("\n")).toEqual([
    "scatter bins(x):",
    "  over y in 0..$width",
    "  at mod(y, 4)",
    "  add 1",
    "scan totals(x):",
    "  over x in 0..4 reversed",
    "  first 0",
    "  next(z) z + bins(x)",
    "func result(x) = totals(x)",
    "output out: i32[4] = result",
  ]);
});
