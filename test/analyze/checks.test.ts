import { describe, expect, test } from "vitest";
import * as ir from "../../src/ir/build.ts";
import {
  add,
  and,
  call,
  div,
  eq,
  int,
  le,
  loop,
  lt,
  mod,
  mul,
  not,
  or,
  reduce,
  select,
  sub,
  variable,
} from "../../src/ir/build.ts";
import { between } from "../../src/ir/range.ts";
import { coordinate, func, row, rowGraph } from "../support/stages.ts";
import {
  checkedRead,
  clampedRead,
  expectSameMeaning,
  extent,
  fits,
  nodesIn,
  OUT_OF_RANGE,
  prepare,
  scalar,
} from "./prepared.ts";

const [width, length, offset] = [extent("width", 0), extent("length", 1), scalar("offset", 2)];
const pixel = (at) => clampedRead(row("src", "u8", 1), width, at);
const item = (at) => checkedRead(row("items", "i16", 2), length, at);
const graphOf = (define) => rowGraph("f64", width, (x) => ir.toReal("f64", define(x)));
const walker = () => variable("k", "int", between(0, 2 ** 23));
const stage = (name, define) => {
  const v = coordinate("v");
  return func(name, [v], ...[define(v)].flat());
};

/** Runs on the given pixels and the items 7, 0, −3, 1. Returns the output, or the code of the refusal. */
function run(graph, pixels, shift = 0) {
  const buffers = [new Float64Array(pixels.length), Uint8Array.from(pixels), Int16Array.of(7, 0, -3, 1)];
  const result = expectSameMeaning(graph, [pixels.length, 4, shift], buffers);
  return typeof result === "string" ? result : [...result[0]];
}

const REJECTED = OUT_OF_RANGE.code;

describe("checks that sizes settle", () => {
  test("leave plain indices and no test where they always hold", () => {
    const k = walker();
    const graph = graphOf(() => reduce("add", k, int(0), length, [item(k)])[0]);
    for (const variant of ["fast", "general"]) {
      const prepared = prepare(graph, variant);
      expect(prepared.faults).toEqual([]);
      expect(nodesIn(prepared.graph).find(({ op }) => op === "read").args[0].op).toBe("var");
    }
    expect(run(graph, [0])).toEqual([5]);
  });

  test("move to the test on entry", () => {
    const graph = graphOf((x) => item(add(x, offset)));
    const prepared = prepare(graph, "fast");
    expect(prepared.faults).toEqual([]);
    const calls = [
      [3, 4, 1],
      [3, 4, 2],
      [3, 4, -1],
      [2 ** 23, 2 ** 23, 2 ** 31 - 1],
    ];
    expect(calls.map((scalars) => fits(prepared, scalars))).toEqual([true, false, false, false]);
    expect([1, 2, -1].map((shift) => run(graph, [0, 0, 0], shift))).toEqual([[0, -3, 1], REJECTED, REJECTED]);
  });

  test("include an array indexed by a byte, but not by anything much wider", () => {
    const byByte = prepare(
      graphOf((x) => item(pixel(x))),
      "fast",
    );
    expect([byByte.faults, fits(byByte, [9, 256]), fits(byByte, [9, 255])]).toEqual([[], true, false]);
    const byWord = prepare(
      graphOf((x) => item(mul(pixel(x), pixel(add(x, 1))))),
      "fast",
    );
    expect([byWord.faults, fits(byWord, [9, 4])]).toEqual([[OUT_OF_RANGE], true]);
  });

  test("are not assumed under a branch, even in another stage", () => {
    const f = stage("f", item);
    const graph = graphOf((x) => select(lt(x, length), call(f, 0, [x]), 9));
    expect(fits(prepare(graph, "fast"), [6, 4])).toBe(true);
    expect(run(graph, [0, 0, 0, 0, 0, 0])).toEqual([7, 0, -3, 1, 9, 9]);
  });
});

describe("checks that a condition protects", () => {
  const [i, total] = [variable("i"), variable("total")];
  test.each([
    ["&&", (at) => select(and(le(0, at), lt(at, length)), item(at), 9)],
    ["||", (at) => select(or(lt(at, 0), le(length, at)), 9, item(at))],
    ["early returns", (at) => select(lt(at, 0), 9, select(not(lt(at, length)), 9, item(at)))],
    ["a shifted test", (at) => select(and(lt(-2, at), lt(add(at, 1), length)), item(add(at, 1)), 9)],
    ["a loop's test", (at) => loop([total, i], [at, int(0)], lt(i, length), [add(total, item(i)), add(i, 1)])[0]],
  ])("need no fault and no assumption: %s", (_, define) => {
    const graph = graphOf((x) => define(sub(pixel(x), 2)));
    for (const variant of ["fast", "general"]) {
      const prepared = prepare(graph, variant);
      expect([prepared.faults, fits(prepared, [4, 4])]).toEqual([[], true]);
    }
    expect(run(graph, [0, 2, 5, 6, 255])).toHaveLength(5);
  });
});

describe("other checks reject a call only where the read is needed", () => {
  const risky = (x) => item(sub(pixel(x), 1));
  const isOdd = (x) => eq(mod(pixel(x), 2), 1);
  const [i, total, k] = [variable("i"), variable("total"), walker()];
  const scan = (first, next) => {
    const v = coordinate("v");
    return {
      kind: "scan",
      name: "scan",
      variables: [v],
      axis: 0,
      from: int(0),
      to: int(8),
      reverse: false,
      first: [first(v)],
      previous: [total],
      values: [next(v)],
    } as const;
  };
  const bins = {
    kind: "scatter",
    name: "bins",
    variables: [coordinate("bin")],
    domain: [{ variable: k, from: int(0), to: width }],
    at: [select(isOdd(k), risky(k), 0)],
    values: [int(1)],
  } as const;
  const lazy = (x) => select(isOdd(x), risky(x), 0);

  test.each([
    ["select", lazy],
    ["mux", (x) => ir.mux(mod(pixel(x), 2), [int(0), risky(x)])],
    ["and", (x) => select(and(isOdd(x), lt(0, risky(x))), 1, 0)],
    ["or", (x) => select(or(not(isOdd(x)), lt(0, risky(x))), 1, 0)],
    ["a call", (x) => select(isOdd(x), call(stage("f", risky), 0, [x]), 0)],
    [
      "a component",
      (x) =>
        call(
          stage("f", (v) => [risky(v), lazy(v)]),
          1,
          [x],
        ),
    ],
    ["an empty reduction", (x) => reduce("add", k, int(0), mod(pixel(x), 2), [add(risky(x), k)])[0]],
    ["a loop's step", (x) => loop([i], [int(0)], lt(i, mod(pixel(x), 2)), [add(i, ir.max(risky(x), 1))])[0]],
    ["a loop's test", (x) => loop([i], [int(0)], and(lt(i, 3), lt(-9, lazy(add(x, i)))), [add(i, 1)])[0]],
    [
      "a scan",
      (x) =>
        call(
          scan(lazy, (v) => add(total, lazy(v))),
          0,
          [ir.clamp(x, 0, 7)],
        ),
    ],
    ["a scatter", (x) => call(bins, 0, [x])],
  ])("%s", (_, define) => {
    const graph = graphOf(define);
    expect(run(graph, [0, 1, 200, 3])).toHaveLength(4);
    expect(run(graph, [0, 1, 201, 3])).toBe(REJECTED);
  });
});

describe("a loop that may never end runs only where the program runs it", () => {
  function collatz(start) {
    const [n, steps] = [variable("n"), variable("steps")];
    const next = select(eq(mod(n, 2), 0), div(n, 2), add(mul(n, 3), 1));
    return loop([steps, n], [int(0), start], not(eq(n, 1)), [add(steps, 1), next])[0];
  }
  const loopsIn = (graph) => nodesIn(prepare(graph, "fast").graph).filter(({ op }) => op === "loop");

  test("under a branch", () => {
    const graph = graphOf((x) => select(lt(0, pixel(x)), collatz(pixel(x)), -1));
    expect(run(graph, [27, 0, 1, 6])).toEqual([111, -1, 0, 8]);
  });

  test("in a stage called under a branch, or not at every point", () => {
    const steps = stage("steps", collatz);
    const through = stage("through", (v) => add(call(steps, 0, [v]), 1));
    expect(
      run(
        graphOf((x) => select(lt(0, x), call(through, 0, [x]), -1)),
        [0, 0, 0, 0],
      ),
    ).toEqual([-1, 1, 2, 8]);
    expect(
      run(
        graphOf((x) => call(steps, 0, [call(through, 0, [add(x, 1)])])),
        [0, 0, 0],
      ),
    ).toEqual([0, 1, 3]);
  });

  test("after a failed check", () => {
    expect(
      run(
        graphOf((x) => collatz(item(sub(pixel(x), 1)))),
        [1, 4],
      ),
    ).toEqual([16, 0]);
    const shifted = graphOf((x) => collatz(sub(item(sub(pixel(x), 1)), 1)));
    expect(run(shifted, [1, 9])).toBe(REJECTED);
  });

  test("in a step that is never taken", () => {
    const i = variable("i");
    const graph = graphOf((x) => loop([i], [int(0)], lt(i, pixel(x)), [add(i, add(collatz(pixel(x)), 1))])[0]);
    expect(run(graph, [0, 6])).toEqual([0, 9]);
  });

  test("and so does a reduction whose length comes from a pixel", () => {
    const k = variable("k", "int", between(0, 2 ** 48));
    const graph = graphOf((x) => {
      const [total] = reduce("add", k, int(0), mul(div(pixel(x), 128), 2 ** 48), [pixel(k)]);
      return select(lt(pixel(x), 128), total, -1);
    });
    expect(run(graph, [1, 200])).toEqual([0, -1]);
  });

  test("but once for the whole call if it walks an image", () => {
    const [k, level] = [walker(), variable("level")];
    const [above] = reduce("add", k, int(0), width, [select(lt(level, pixel(k)), 1, 0)]);
    const [threshold] = loop([level], [int(0)], le(offset, above), [add(level, 1)]);
    const graph = graphOf((x) => select(and(lt(0, offset), lt(0, pixel(x))), threshold, -1));
    expect(loopsIn(graph).map(({ free }) => free.length)).toEqual([0]);
    expect([2, 0].map((count) => run(graph, [0, 5, 9], count))).toEqual([
      [-1, 5, 5],
      [-1, -1, -1],
    ]);
  });

  test("without being copied for each later branch", () => {
    const graph = graphOf((x) => {
      let value = select(lt(0, pixel(x)), ir.min(collatz(pixel(x)), 999), 0);
      for (let step = 0; step < 300; step++) value = select(lt(step, pixel(add(x, 1))), add(value, 1), value);
      return value;
    });
    expect(loopsIn(graph).length).toBeLessThanOrEqual(2);
    expect(run(graph, [0, 6])).toEqual([6, 14]);
  });
});
