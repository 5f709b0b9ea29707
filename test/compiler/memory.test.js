"use calotype";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { image, pipeline, toImage, u8 } from "calotype";
import { expect, test } from "vitest";
import { compileToWasm } from "../../src/compiler/wasm.ts";
import { rootsOf, stagesOf } from "../../src/ir/stages.ts";
import { nodesOf } from "../../src/ir/traverse.ts";
import { tracePipeline } from "../../src/language/trace-pipeline.ts";

/** Compiles a pipeline, and returns weak references to all its nodes but the constants that others may share. */
function compileAndDrop(factor) {
  const { graph, signature } = tracePipeline(
    pipeline({ src: image(u8, 3) }, ({ src }) =>
      toImage(u8, [src.width, src.height, 3], (x, y, c) => (src(x + 1, y, c) * factor + c) % 251),
    ),
  );
  compileToWasm(graph, signature, { reproducible: false, tolerance: 0 });
  const own = nodesOf(stagesOf(graph).flatMap(rootsOf)).filter(({ op, value }) => op !== "const" || value === factor);
  return own.map((node) => new WeakRef(node));
}

test("a program's nodes and constants are collected once it is dropped", async () => {
  setFlagsFromString("--expose-gc");
  const references = [70001, 70002, 70003].flatMap((factor) => compileAndDrop(factor));
  // The latest program may linger in scratch space.
  compileAndDrop(70004);
  await setImmediate();
  runInNewContext("gc")();
  expect(references.length).toBeGreaterThan(30);
  expect(references.flatMap((reference) => reference.deref()?.op ?? [])).toEqual([]);
});
