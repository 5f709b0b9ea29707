import { expect, test } from "vitest";
import * as ir from "../../src/ir/build.ts";
import { printStatement } from "../../src/ir/print-statement.ts";
import { between } from "../../src/ir/range.ts";
import { buildLoops } from "../../src/lower/lower.ts";
import { func, row } from "../support/stages.ts";

const [x, y, u, v] = ["x", "y", "x", "y"].map((name, index) =>
  ir.variable(name, "int", between(index < 2 ? 0 : -1, 100)),
);
const near = func("near", [u, v], ir.add(u, v));
const out = func("out", [x, y], ir.add(ir.call(near, 0, [x, ir.sub(y, 1)]), ir.call(near, 0, [x, ir.add(y, 1)])));
const extents = [ir.int(10), ir.int(20)];
const graph = {
  sizes: extents,
  outputs: [{ stage: out, extents, buffer: { ...row("out", "i32", 0), extents, strides: [ir.int(1), ir.int(10)] } }],
};

const loops = (...names) => names.map((name) => (typeof name === "string" ? { name, kind: "serial" } : name));
const plain = { computeAt: "root", storeAt: "root", steps: [], loops: loops("y", "x"), storage: ["x", "y"] };
const at = (loop) => ({ stage: "out", loop });
const lower = (ofOut, ofNear) =>
  printStatement(
    buildLoops(
      graph,
      { wrappers: [], stages: { out: { ...plain, ...ofOut }, near: { ...plain, ...ofNear } } },
      ir.int(2),
    ).body,
  );

test("a window that slides computes one new row each time, in a ring", () => {
  expect(lower({}, { computeAt: at("y"), fold: "y" })).toMatchInlineSnapshot(`
    "allocate near: i16[40.0]
    compute out:
      for out.y in 0..20:
        if (out.y == 0 ? out.y + -1 : out.y + 1) <= out.y + 1:
          compute near:
            for near.y in out.y == 0 ? out.y + -1 : out.y + 1..out.y + 2:
              for near.x in 0..10:
                near[mod(near.y, 4) * 10 + near.x] = near.y + near.x
        for out.x in 0..10:
          out[out.y * 10 + out.x] = near<i16>[mod(out.y + 3, 4) * 10 + out.x] + near<i16>[mod(out.y + 1, 4) * 10 + out.x]"
  `);
});

test("a split's last piece is shorter, and a producer covers just that piece", () => {
  const steps = [{ split: "y", outer: "strip", inner: "row", factor: 8 }];
  const level = at("strip");
  expect(
    lower(
      { steps, loops: loops({ name: "strip", kind: "parallel" }, "row", "x") },
      { computeAt: level, storeAt: level },
    ),
  ).toMatchInlineSnapshot(`
    "compute out:
      parallel out.strip in 0..3:
        allocate near: i16[100.0]
        compute near:
          for near.y in out.strip * 8 + -1..min(out.strip * 8 + 8, 20) + 1:
            for near.x in 0..10:
              near[-(out.strip * 80) + near.y * 10 + near.x + 10] = near.y + near.x
        for out.row in out.strip * 8..min(out.strip * 8 + 8, 20):
          for out.x in 0..10:
            let t1 = out.row * 10 - out.strip * 80 + out.x
            out[out.row * 10 + out.x] = near<i16>[t1] + near<i16>[t1 + 20]"
  `);
});

test.each([
  ["its loops are", { loops: loops("y") }, {}],
  ["vector loops come last", { loops: loops({ name: "y", kind: "vector", lanes: 4 }, "x") }, {}],
  ["z cannot be split", { steps: [{ split: "z", outer: "a", inner: "b", factor: 2 }] }, {}],
  ["a factor is a whole number", { steps: [{ split: "x", outer: "a", inner: "b", factor: 0 }] }, {}],
  ["has no loop z", {}, { computeAt: at("z") }],
  ["stored at or outside", {}, { computeAt: at("y"), storeAt: at("x") }],
  ["threads would share", { loops: loops({ name: "y", kind: "parallel" }, "x") }, { computeAt: at("x") }],
  ["its axes are", {}, { fold: "c" }],
])("an illegal schedule is refused: %s", (reason, ofOut, ofNear) => {
  expect(() => lower(ofOut, ofNear)).toThrow(
    expect.objectContaining({ code: "illegal-schedule", message: expect.stringContaining(reason) }),
  );
});
