import { expect, test } from "vitest";
import * as ir from "../../src/ir/build.ts";
import type { Expr } from "../../src/ir/expr.ts";
import type { Graph, Output, Scan, Scatter, Stage } from "../../src/ir/graph.ts";
import { validateExpr, validateGraph } from "../../src/ir/validate.ts";
import { func, row, rowGraph } from "../support/stages.ts";

const [x, y, r] = ["x", "y", "r"].map((name) => ir.variable(name));
const real = ir.variable("real", "f32");
const [four, eight] = [4, 8].map((lanes) => ir.variable("vector", "int", undefined, lanes));
const address = ir.variable("address", "address");
const inScope = [address, x, real, four, eight];
const [zero, ten] = [ir.int(0), ir.int(10)];

test("accepts vectors beside scalars, and a binder inside another with the same variable", () => {
  const [inner] = ir.reduce("add", r, zero, x, [r]);
  const [outer] = ir.reduce("add", r, zero, x, [ir.mul(r, inner)]);
  expect(() => validateExpr([ir.add(four, outer), ir.shuffle([four, eight], [11, 0])], inScope)).not.toThrow();
});

test.each<[string, Expr]>([
  ["add does not take (int, f32)", ir.add(x, real)],
  ["neg does not take (int, int)", ir.apply("neg", [x, x])],
  ["div does not take (f32, f32)", ir.div(real, real)],
  ["exp does not take (int)", ir.apply("exp", [x])],
  ["select does not take (int, int, int)", ir.select(x, x, 1)],
  ["mux does not take (int, int, f32)", ir.mux(x, [x, real])],
  ["the operands of add differ in lanes", ir.add(four, eight)],
  ["wrap takes 8, 16 or 32", ir.apply("wrap", [x, ten])],
  ["toInt needs constant limits", ir.apply("toInt", [real, zero, x])],
  ["an integer constant is not whole", ir.int(0.5)],
  ["the variable y is not in scope", ir.add(x, y)],
  ["a reduction rebinds r", ir.reduce("add", r, zero, r, [x])[0]],
  ["a loop rebinds r", ir.loop([r], [r], ir.lt(r, x), [x])[0]],
  ["a loop's values do not match its state", ir.loop([r], [x], ir.lt(r, x), [real])[0]],
  ["a loop's test is not a boolean", ir.loop([r], [x], r, [x])[0]],
  ["a tuple is used as a value", ir.neg(ir.reduce("add", r, zero, x, [r])[0].args[0])],
  ["a call needs an integer for each axis", ir.call(func("f", [x, y], x), 0, [x])],
  ["a read needs an integer for each axis", ir.read(row("table", "u8", 0), [real])],
  ["a load takes one address", ir.load([x, x], "u8", "int")],
  ["a load takes a scalar index", ir.load([address, four], "u8", "int")],
  ["a shuffle names a lane that it is not given", ir.shuffle([four], [4])],
])("finds that %s", (problem, root) => {
  expect(() => validateExpr([root], inScope, "vectorize")).toThrow(`vectorize left invalid IR: ${problem}`);
});

const scan: Scan = {
  ...func("scan", [x], ir.add(r, x)),
  ...{ kind: "scan", axis: 0, from: zero, to: ten, reverse: false, first: [x], previous: [r] },
};
const scatter: Scatter = {
  ...func("scatter", [x], r),
  ...{ kind: "scatter", domain: [{ variable: r, from: zero, to: ten }], at: [r] },
};
const calling = (...stages: Stage[]) =>
  rowGraph("i32", ten, (at) => stages.reduce((total: Expr, stage) => ir.add(total, ir.call(stage, 0, [at])), at));
const plain = calling();
const withOutput = (changes: Partial<Output>): Graph => ({ ...plain, outputs: [{ ...plain.outputs[0], ...changes }] });

test("accepts scans and scatters", () => {
  expect(() => validateGraph(calling(scan, scatter))).not.toThrow();
});

test.each<[string, Graph]>([
  ["two stages are named f", calling(func("f", [x], x), func("f", [y], y))],
  ["in the stage f, the variable y is not in scope", calling(func("f", [x], y))],
  ["in the stage f, the components are not numbers", calling(func("f", [x], x, ir.lt(x, 0)))],
  ["in the stage f, a node belongs to lowered code", calling(func("f", [x], ir.broadcast(x, 4)))],
  ["in the stage scan, there is no axis 1", calling({ ...scan, axis: 1 })],
  ["in the stage scan, the variable x is not in scope", calling({ ...scan, to: x })],
  ["in the stage scan, the variable r is not in scope", calling({ ...scan, first: [r] })],
  ["in the stage scan, the first, previous and next values do not match", calling({ ...scan, first: [x, x] })],
  ["in the stage scatter, the variable x is not in scope", calling({ ...scatter, values: [x] })],
  ["in the output out, the values are not converted to f32", withOutput({ buffer: row("out", "f32", 0) })],
  ["in the output out, the stage, extents and strides differ in rank", withOutput({ extents: [ten, ten] })],
  ["in the output out, the stage is not a func of one component", withOutput({ stage: scan })],
  ["in the output out, an extent depends on more than parameters", withOutput({ extents: [x] })],
  ["a size depends on more than parameters", { ...plain, sizes: [ir.read(row("in", "u8", 1), [zero])] }],
  ["two outputs fill one buffer", { ...plain, outputs: [...plain.outputs, ...plain.outputs] }],
])("finds that %s", (problem, graph) => {
  expect(() => validateGraph(graph, "inline")).toThrow(`inline left invalid IR: ${problem}`);
});

test("finds an output that is also called", () => {
  const stage = func("both", [x], x);
  const graph = calling(stage);
  const outputs = [...graph.outputs, { stage, buffer: row("second", "i32", 1), extents: [ten] }];
  expect(() => validateGraph({ ...graph, outputs })).toThrow("in the output second, the stage is also called");
});
