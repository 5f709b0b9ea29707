import { describe, expect, test } from "vitest";
import * as ir from "../../src/ir/build.ts";
import {
  add,
  and,
  call,
  clamp,
  div,
  eq,
  int,
  loop,
  lt,
  max,
  mul,
  not,
  reduce,
  select,
  sub,
  variable,
} from "../../src/ir/build.ts";
import { between } from "../../src/ir/range.ts";
import { coordinate, func, row, rowGraph } from "../support/stages.ts";
import {
  clampedRead,
  ends,
  expectSameMeaning,
  extent,
  fits,
  nodesIn,
  prepare,
  runPrepared,
  scalar,
  stageNamed,
} from "./prepared.ts";

const [width, amount] = [extent("width", 0), scalar("amount", 1)];
const pixel = (at) => clampedRead(row("src", "u8", 1), width, at);
const buffers = () => [new Float64Array(5), Uint8Array.of(27, 0, 255, 6, 1)];
const graphOf = (define) => rowGraph("f64", width, (x) => ir.toReal("f64", define(x)));
const stage = (name, define) => {
  const v = coordinate("v");
  return func(name, [v], define(v));
};
const statesOf = ({ graph }) => nodesIn(graph).flatMap((node) => (node.op === "loop" ? node.state : []));
const stateNamed = (prepared, name) => ends(statesOf(prepared).find((each) => each.name === name));

describe("assumptions", () => {
  const graph = graphOf((x) => add(mul(x, x), mul(amount, amount)));

  test("the fast variant keeps products of coordinates and scalars in 32 bits", () => {
    const widest = Math.max(...nodesIn(prepare(graph, "fast").graph).map(({ range }) => range.max));
    expect(widest).toBeLessThan(2 ** 31);
  });

  test.each([
    [[2 ** 14, -(2 ** 15)], true],
    [[2 ** 14 + 1, 0], false],
    [[1, 2 ** 15], false],
    [[1, -(2 ** 15) - 1], false],
  ])("%j fits: %s", (scalars, expected) => {
    expect(fits(prepare(graph, "fast"), scalars)).toBe(expected);
  });

  test("a scalar that is an extent is positive in both variants", () => {
    const sized = rowGraph("i32", amount, (x) => div(x, amount));
    const rangeIn = (variant) => ends(prepare(sized, variant).graph.outputs[0].extents[0]);
    expect([rangeIn("fast"), rangeIn("general")]).toEqual([
      [1, 2 ** 15 - 1],
      [1, 2 ** 23],
    ]);
  });
});

describe("coordinates", () => {
  test("take the ranges of their calls, through values too", () => {
    const tone = stage("tone", (v) => mul(v, v));
    const shifted = stage("shifted", (v) => div(v, 64));
    const graph = graphOf((x) => call(tone, 0, [add(pixel(x), call(shifted, 0, [add(x, 64)]))]));
    const prepared = prepare(graph, "fast").graph;
    expect(ends(stageNamed(prepared, "shifted").variables[0])).toEqual([64, 2 ** 14 + 63]);
    expect(ends(stageNamed(prepared, "tone").variables[0])).toEqual([1, 511]);
    expectSameMeaning(graph, [5], buffers());
  });

  test.each([
    ["a square", (v) => mul(v, v)],
    ["a step", (v) => add(v, 1)],
    ["a half", (v) => div(v, 2)],
    ["a look-up", (v) => pixel(v)],
  ])("of a stage called on its own value: %s", (_, define) => {
    const f = stage("f", define);
    expectSameMeaning(
      graphOf((x) => call(f, 0, [call(f, 0, [pixel(x)])])),
      [5],
      buffers(),
    );
  });

  test("of a stage that a loop feeds with its own value", () => {
    const [f, p, i] = [stage("f", (v) => add(v, 3)), variable("p"), variable("i")];
    const graph = graphOf((x) => loop([p, i], [x, int(0)], lt(i, pixel(x)), [call(f, 0, [p]), add(i, 1)])[0]);
    expect(expectSameMeaning(graph, [5], buffers())[0][2]).toBe(767);
  });

  test("may exceed 32 bits", () => {
    const half = stage("half", (v) => div(v, 2));
    expectSameMeaning(
      graphOf((x) => call(half, 0, [mul(pixel(x), 2 ** 40)])),
      [5],
      buffers(),
    );
  });
});

describe("accumulators", () => {
  const [i, j, total, inner] = ["i", "j", "total", "inner"].map((name) => variable(name));

  test("are bounded by steps times increment", () => {
    const graph = graphOf(() => loop([total, i], [int(0), int(0)], lt(i, 12000), [add(total, i), add(i, 1)])[0]);
    const prepared = prepare(graph, "general");
    expect(stateNamed(prepared, "i")).toEqual([0, 12000]);
    expect(stateNamed(prepared, "total")).toEqual([0, 12000 * 11999]);
    expect(expectSameMeaning(graph, [5], buffers())[0][0]).toBe(71_994_000);
  });

  test("are bounded through inner loops, and when counting down", () => {
    const [sum] = loop([inner, j], [total, int(10)], lt(0, j), [add(inner, pixel(add(i, j))), sub(j, 2)]);
    const graph = graphOf(() => loop([total, i], [int(0), int(0)], lt(i, 20), [sum, add(i, 1)])[0]);
    expect(stateNamed(prepare(graph, "fast"), "total")).toEqual([0, 255 * 100]);
    expectSameMeaning(graph, [5], buffers());
  });

  test.each([
    ["above zero", lt(0, i)],
    ["not zero", not(eq(i, 0))],
  ])("are bounded by halving while %s", (_, going) => {
    const graph = graphOf((x) => loop([total, i], [int(0), pixel(x)], going, [add(total, ir.mod(i, 2)), div(i, 2)])[0]);
    expect(stateNamed(prepare(graph, "fast"), "total")).toEqual([0, 8]);
    expect([...expectSameMeaning(graph, [5], buffers())[0]]).toEqual([4, 0, 8, 2, 1]);
  });

  test("are bounded where a break skips the increment", () => {
    const done = variable("done", "bool");
    const graph = graphOf((x) => {
      const stop = eq(pixel(add(x, i)), 6);
      const next = [add(total, pixel(i)), select(stop, i, add(i, 1)), stop];
      return loop([total, i, done], [int(0), int(0), ir.bool(false)], and(not(done), lt(i, 100)), next)[0];
    });
    expect(stateNamed(prepare(graph, "fast"), "total")).toEqual([0, 255 * 100]);
    expectSameMeaning(graph, [5], buffers());
  });

  test.each([
    ["a running sum", (before, v) => add(before, v), [0, 255 * 2 ** 14]],
    ["a running maximum", (before, v) => max(before, v), [0, 255]],
    ["a recursive filter", (before, v) => div(add(mul(before, 3), v), 4), [0, 255]],
    ["one on 32 bits", (before, v) => div(ir.apply("wrap", [add(mul(before, 3), v), int(32)]), 4), [0, 255]],
    ["a run length", (before, v) => select(lt(0, v), add(before, 1), 0), [0, 254 + 2 ** 14]],
  ])("of %s", (_, next, expected) => {
    const x = coordinate("x");
    const scan = {
      kind: "scan",
      name: "scan",
      variables: [x],
      axis: 0,
      from: int(0),
      to: width,
      reverse: false,
      first: [pixel(x)],
      previous: [total],
      values: [next(total, pixel(x))],
    } as const;
    const graph = graphOf((at) => call(scan, 0, [clamp(at, 0, sub(width, 1))]));
    expect(ends(stageNamed(prepare(graph, "fast").graph, "scan").previous[0])).toEqual(expected);
    expectSameMeaning(graph, [5], buffers());
  });

  test("that cannot be bounded are checked, and refuse nothing that JavaScript holds exactly", () => {
    const graph = graphOf(() => loop([total, i], [int(1), int(1)], ir.le(i, amount), [mul(total, i), add(i, 1)])[0]);
    expect(expectSameMeaning(graph, [5, 20], buffers())[0][0]).toBe(2432902008176640000);
    for (const variant of ["fast", "general"]) {
      expect(runPrepared(prepare(graph, variant), [5, 21], buffers())).toBe("integer-overflow");
    }
  });
});

describe("overflow", () => {
  const power = (base, exponent) =>
    Array(exponent)
      .fill(base)
      .reduce((a, b) => mul(a, b));
  const over = (term) => {
    const k = variable("k", "int", between(0, 2 ** 23));
    return reduce("add", k, int(0), width, [term(k)])[0];
  };

  test("in a pixel's arithmetic is refused, with the stage's name", () => {
    const wide = stage("wide", (v) => power(pixel(v), 9));
    const refusal = expect.objectContaining({ code: "integer-overflow", stage: "wide" });
    expect(() =>
      prepare(
        graphOf((x) => call(wide, 0, [x])),
        "fast",
      ),
    ).toThrow(refusal);
  });

  test("that only unusual arguments can cause is checked", () => {
    const graph = graphOf((x) => mul(power(amount, 3), pixel(x)));
    expect(prepare(graph, "fast").faults).toEqual([]);
    expect(expectSameMeaning(graph, [5, -(2 ** 18)], buffers())[0][2]).toBe(-255 * 2 ** 54);
    expect(runPrepared(prepare(graph, "general"), [5, 2 ** 19], buffers())).toBe("integer-overflow");
  });

  test("is not hidden by a comparison that the check's limits would decide", () => {
    const isHuge = (value) => select(lt(1e20, ir.toReal("f64", value)), 1, 0);
    const [i, total] = [variable("i"), variable("total")];
    const [factorial] = loop([total, i], [int(1), int(1)], ir.le(i, amount), [mul(total, i), add(i, 1)]);
    for (const [value, huge] of [
      [factorial, 25],
      [power(amount, 3), 2 ** 30],
    ]) {
      const graph = graphOf(() => isHuge(call(func("value", [], value), 0, [])));
      expect(expectSameMeaning(graph, [5, 3], buffers())[0][0]).toBe(0);
      expect(runPrepared(prepare(graph, "general"), [5, huge], buffers())).toBe("integer-overflow");
    }
  });

  test("in whole-image values is checked", () => {
    const graph = graphOf(() =>
      sub(
        mul(
          width,
          over((k) => power(pixel(k), 6)),
        ),
        power(
          over((k) => power(pixel(k), 3)),
          2,
        ),
      ),
    );
    expect(prepare(graph, "fast").faults.length).toBe(1);
    expect(expectSameMeaning(graph, [5], buffers())[0][0]).toBeGreaterThan(2 ** 49);
  });

  test("in sums and bins is checked", () => {
    const term = (k) => mul(pixel(k), 2 ** 55);
    const k = variable("k", "int", between(0, 2 ** 23));
    const bins = {
      kind: "scatter",
      name: "bins",
      variables: [coordinate("bin")],
      domain: [{ variable: k, from: int(0), to: width }],
      at: [div(pixel(k), 256 - 1)],
      values: [term(k)],
    } as const;
    for (const graph of [graphOf(() => over(term)), graphOf((x) => call(bins, 0, [x]))]) {
      expect(expectSameMeaning(graph, [2], buffers())[0][0]).toBe(27 * 2 ** 55);
      const bright = [new Float64Array(2), Uint8Array.of(200, 200)];
      expect(runPrepared(prepare(graph, "fast"), [2], bright)).toBe("integer-overflow");
    }
  });
});
