import { describe, expect, test } from "vitest";
import { evaluate, interpret, measureSizes } from "../../src/interpreter/interpret.ts";
import * as ir from "../../src/ir/build.ts";
import type { Expr } from "../../src/ir/expr.ts";
import type { Buffer, Scan, Scatter, Stage } from "../../src/ir/graph.ts";
import { between } from "../../src/ir/range.ts";
import { coordinate, func, row, rowGraph } from "../support/stages.ts";

const [x, y, r] = ["x", "y", "r"].map(coordinate);
const fault = { code: "index-out-of-range", message: "Out of range.", remedy: "Clamp it." };
const at = (root: Expr, value: number) => evaluate(root, [[x, value]], { checking: true });
const callAt = (stage: Stage, component: number, ...point: number[]) =>
  evaluate(ir.call(stage, component, point.map(ir.int)), [], { checking: true });

/** A table that counts how often it is read. */
function countedTable() {
  const counter = { reads: 0 };
  const source = new Proxy(new Uint8Array([1, 2, 3, 4]), {
    get(target, key) {
      if (key !== "length") counter.reads++;
      return Reflect.get(target, key);
    },
  });
  return { table: row("table", "u8", source), counter };
}

describe("expressions", () => {
  test("take variables and parameters from the bindings, and other parameters from the scalars", () => {
    const [a, b] = [0, 1].map((slot) => ir.parameter("p", slot, "scalar", "int", between(0, 99)));
    const bindings = new Map<Expr, number>().set(x, 2).set(a, 10);
    expect(evaluate(ir.add(ir.mul(x, a), b), bindings, { scalars: [50, 7] })).toBe(27);
    expect(() => evaluate(ir.add(x, y), bindings)).toThrow("the variable y has no value");
    expect(() => evaluate(b)).toThrow("the parameter p has no value");
  });

  test("keep integers exact past 2⁵³", () => {
    expect(at(ir.add(ir.mul(x, x), 1), 2 ** 31)).toBe(2n ** 62n + 1n);
    expect(evaluate(ir.int(2 ** 62))).toBe(2n ** 62n);
  });

  test("need only the operands that decide them", () => {
    const checked = ir.within(x, 0, 9, fault);
    const [inside, odd] = [ir.lt(x, 10), ir.eq(ir.mod(checked, 2), 1)];
    expect(at(ir.select(inside, checked, -1), 20)).toBe(-1);
    expect(at(ir.mux(ir.select(inside, 0, 1), [checked, ir.int(5)]), 20)).toBe(5);
    expect([3, 20].map((value) => at(ir.and(inside, odd), value))).toEqual([1, 0]);
    expect([2, 20].map((value) => at(ir.or(ir.not(inside), odd), value))).toEqual([0, 1]);
    expect(() => at(checked, 10)).toThrow(expect.objectContaining({ name: "CalotypeError", code: fault.code }));
  });

  test("may be very deep, and exponential as trees", () => {
    let value: Expr = x;
    for (let step = 0; step < 20_000; step++) value = ir.select(ir.lt(value, 0), value, ir.add(value, 1));
    expect(at(value, 5)).toBe(20_005);
  });
});

describe("reductions and loops", () => {
  test("reduce each term, and give an identity when empty", () => {
    const terms = [ir.mul(r, r), ir.toReal("f32", ir.sub(r, 5))];
    const results = (reducer: "add" | "min" | "max", to: number) =>
      ir.reduce(reducer, r, ir.int(1), x, terms).map((each) => at(each, to));
    expect(results("add", 4)).toEqual([14, -9]);
    expect(results("min", 4)).toEqual([1, -4]);
    expect(results("max", 4)).toEqual([9, -2]);
    expect(results("add", 0)).toEqual([0, 0]);
    expect([results("min", 1)[1], results("max", 1)[1]]).toEqual([Infinity, -Infinity]);
  });

  test("round a long f32 sum once", () => {
    const [total] = ir.reduce("add", r, ir.int(0), x, [ir.constant("f32", 0.1)]);
    expect(at(total, 200_000)).toBe(Math.fround(200_000 * Math.fround(0.1)));
  });

  test("update a loop's state all at once", () => {
    const [a, b, count] = ["a", "b", "count"].map((name) => ir.variable(name));
    const [fibonacci] = ir.loop([a, b, count], [0, 1, 0].map(ir.int), ir.lt(count, x), [
      b,
      ir.add(a, b),
      ir.add(count, 1),
    ]);
    expect([0, 10, 90].map((value) => at(fibonacci, value))).toEqual([0, 55, 2880067194370816120n]);
  });

  test("let a binder nest inside one with the same variable", () => {
    const square = ir.mul(r, r);
    const [inner] = ir.reduce("add", r, ir.int(0), ir.int(4), [square]);
    const [outer] = ir.reduce("add", r, ir.int(5), ir.int(7), [ir.add(ir.mul(square, inner), square)]);
    expect(evaluate(outer)).toBe((25 + 36) * 15);
  });

  test("compute invariants and tuples once", () => {
    const { table, counter } = countedTable();
    const terms = [ir.mul(ir.read(table, [x]), r), ir.read(table, [r])];
    const [first, second] = ir.reduce("add", r, ir.int(0), ir.int(4), terms);
    expect(at(ir.add(first, second), 2)).toBe(3 * 6 + 10);
    expect(counter.reads).toBe(1 + 4);
  });
});

describe("stages", () => {
  test("are computed once for each point, however long the chain", () => {
    const { table, counter } = countedTable();
    let stage = func("first", [x], ir.read(table, [ir.mod(x, 4)]));
    for (let step = 0; step < 5000; step++) {
      const tap = (where: Expr) => ir.call(stage, 0, [where]);
      stage = func(`step${step}`, [x], ir.max(tap(x), tap(ir.sub(-1, x))));
    }
    expect(callAt(stage, 0, 1)).toBe(3);
    expect(counter.reads).toBe(2);
  });

  test("need only the component that is called", () => {
    expect(callAt(func("pair", [x], ir.within(x, 0, 9, fault), ir.neg(x)), 1, 20)).toBe(-20);
  });

  test("tell apart points that are far out", () => {
    const wide = ir.variable("wide");
    const low = func("low", [wide], ir.mod(wide, 1000));
    const tap = (offset: number) => ir.call(low, 0, [ir.add(ir.mul(x, 2 ** 40), offset)]);
    expect([1, 2 ** 30].map((value) => at(ir.sub(tap(1), tap(0)), value))).toEqual([1, 1]);
  });

  const previous = ir.variable("previous");
  const running = (reverse: boolean, to: number): Scan => ({
    ...func("running", [x, y], ir.add(previous, ir.within(y, -2, to - 2, fault))),
    ...{ kind: "scan", axis: 1, from: ir.int(-2), to: ir.int(to), reverse, first: [x], previous: [previous] },
  });

  test("scan in either direction, and no further than needed", () => {
    expect([-2, -1, 2].map((position) => callAt(running(false, 4), 0, 100, position))).toEqual([100, 99, 102]);
    expect([3, 2, -2].map((position) => callAt(running(true, 4), 0, 100, position))).toEqual([100, 102, 100]);
    expect(() => callAt(running(false, 4), 0, 100, 3)).toThrow(fault.message);
    expect(() => callAt(running(false, 4), 0, 100, 4)).toThrow("outside its range");
    expect(callAt(running(false, 60_000), 0, 1, 50_000)).toBe((50_000 * 50_001) / 2);
  });

  test("scatter into bins for each outer point", () => {
    const bins: Scatter = {
      ...func("bins", [x, y], r, ir.constant("f32", 0.1)),
      ...{ kind: "scatter", domain: [{ variable: r, from: ir.int(0), to: x }], at: [ir.mod(r, 2)] },
    };
    expect([0, 1, 2, -1].map((bin) => callAt(bins, 0, 6, bin))).toEqual([6, 9, 0, 0]);
    expect(callAt(bins, 0, 0, 0)).toBe(0);
    expect(callAt(bins, 1, 100_000, 1)).toBe(Math.fround(50_000 * Math.fround(0.1)));
  });
});

describe("graphs", () => {
  const width = ir.parameter("width", 0, "extent", "int", between(1, 2 ** 23));

  test("fill their outputs through strides", () => {
    const stride = ir.parameter("stride", 1, "stride", "int", between(1, 2 ** 31));
    const input: Buffer = { ...row("in", "u8", 0), strides: [ir.int(1), stride] };
    const buffer: Buffer = { ...row("out", "i16", 1), strides: [ir.int(1), ir.int(2)] };
    const stage = func("transposed", [x, y], ir.neg(ir.read(input, [y, x])));
    const graph = { outputs: [{ stage, buffer, extents: [ir.int(2), width] }], sizes: [ir.int(2), width] };
    const out = new Int16Array(6);
    expect(measureSizes(graph, [3, 4])).toEqual([2, 3]);
    expect(interpret(graph, [3, 4], [new Uint8Array([1, 2, 3, 99, 4, 5, 6]), out])).toBe(0);
    expect([...out]).toEqual([-1, -4, -2, -5, -3, -6]);
  });

  test("return their status", () => {
    const buffer: Buffer = { ...row("status", "i32", 0), strides: [], source: "status" };
    const stage = func("status", [], ir.select(ir.lt(width, 4), 2, 0));
    const graph = { outputs: [{ stage, buffer, extents: [] }], sizes: [] };
    expect([3, 4].map((size) => interpret(graph, [size], []))).toEqual([2, 0]);
  });

  test("never read outside a buffer", () => {
    for (const offset of [-1, 1]) {
      const graph = rowGraph("u8", width, (x) => ir.read(row("in", "u8", 1), [ir.add(x, offset)]));
      expect(() => interpret(graph, [2], [new Uint8Array(2), new Uint8Array(2)])).toThrow("outside the buffer in");
    }
  });

  test("have their ranges checked on request", () => {
    const small = ir.variable("small", "int", between(0, 2));
    const called = rowGraph("i32", width, (x) => ir.call(func("narrow", [small], small), 0, [x]));
    const looped = rowGraph("i32", width, (x) => ir.loop([small], [ir.int(0)], ir.lt(small, x), [ir.add(small, 1)])[0]);
    for (const graph of [called, looped]) {
      const out = new Int32Array(4);
      interpret(graph, [4], [out]);
      expect([...out]).toEqual([0, 1, 2, 3]);
      expect(() => interpret(graph, [4], [out], { checking: true })).toThrow(
        "3 lies outside the range [0, 2] of small",
      );
    }
  });
});
