import { expect } from "vitest";
import { isTooWide } from "../../src/analyze/overflow.ts";
import { regionsOf } from "../../src/analyze/regions.ts";
import { type PreparedVariant, prepareVariant } from "../../src/analyze/variant.ts";
import { CalotypeError } from "../../src/base/errors.ts";
import { pointsOf } from "../../src/interpreter/grid.ts";
import { evaluate, interpret } from "../../src/interpreter/interpret.ts";
import { parameter, read, sub, within } from "../../src/ir/build.ts";
import { applyEdgeRule } from "../../src/ir/edges.ts";
import { between, magnitude } from "../../src/ir/range.ts";
import { rootsOf, stagesOf } from "../../src/ir/stages.ts";
import { nodesOf } from "../../src/ir/traverse.ts";
import { validateGraph } from "../../src/ir/validate.ts";

export const OUT_OF_RANGE = { code: "index-out-of-range", message: "Out of range.", remedy: "Clamp it." };

export const extent = (name, slot) => parameter(name, slot, "extent", "int", between(1, 2 ** 23));
export const scalar = (name, slot) => parameter(name, slot, "scalar", "int", between(-(2 ** 31), 2 ** 31 - 1));
export const clampedRead = (buffer, length, at) => read(buffer, [applyEdgeRule("clamp", at, length)]);
export const checkedRead = (buffer, length, at) => read(buffer, [within(at, 0, sub(length, 1), OUT_OF_RANGE)]);

export const nodesIn = (graph) => nodesOf(stagesOf(graph).flatMap(rootsOf));
export const stageNamed = (graph, name) => stagesOf(graph).find((stage) => stage.name === name);
export const ends = ({ range }) => [range.min, range.max];

/** Prepares a variant, and checks what must hold of every one. */
export function prepare(graph, variant): PreparedVariant {
  const prepared = prepareVariant(graph, variant);
  validateGraph(prepared.graph, "prepareVariant");
  const nodes = nodesIn(prepared.graph);
  expect(nodes.filter(({ op }) => op === "within").length).toBe(0);
  // A result that is too wide may only wait beneath the select and the clamp that check it.
  const usesWide = nodes.filter(({ args }) => args.some((arg) => arg.type === "int" && magnitude(arg.range) > 2 ** 63));
  expect(usesWide.map(({ op }) => op).filter((op) => !["select", "min", "max", "le"].includes(op))).toEqual([]);
  expect(nodesOf([prepared.fits]).some(isTooWide)).toBe(false);
  expect(prepared.graph.outputs.length - graph.outputs.length).toBe(Math.min(prepared.faults.length, 1));
  return prepared;
}

export const fits = (prepared, scalars) => evaluate(prepared.fits, [], { scalars, checking: true }) === 1;

/** What the traced graph gives: its buffers, or the code that rejects the call. */
export function runTraced(graph, scalars, buffers) {
  const copies = buffers.map((buffer) => buffer.slice());
  try {
    interpret(graph, scalars, copies);
    return copies;
  } catch (error) {
    if (error instanceof CalotypeError && error.code !== "internal") return error.code;
    throw error;
  }
}

export function runPrepared({ graph, faults }, scalars, buffers) {
  const copies = buffers.map((buffer) => buffer.slice());
  const status = interpret(graph, scalars, copies, { checking: true });
  return status === 0 ? copies : faults[status - 1].code;
}

/** Computes every func's loops and reads over its whole box and under untaken branches, as compiled code does. */
export function speculate({ graph }, scalars, buffers) {
  for (const [stage, box] of regionsOf(graph)) {
    if (stage.kind !== "func") continue;
    const risky = nodesOf(stage.values).filter(
      ({ op, free }) => (op === "pick" || op === "read") && free.every((each) => stage.variables.includes(each)),
    );
    const at = (end) => Number(evaluate(end, [], { scalars }));
    const from = box.map(({ min }) => at(min));
    const to = box.map(({ max }, axis) => Math.min(at(max) + 1, from[axis] + 12));
    for (const point of pointsOf(from, to)) {
      const bindings = stage.variables.map((each, axis) => [each, point[axis]] as const);
      for (const node of risky) evaluate(node, bindings, { scalars, buffers });
    }
  }
}

/** Runs a call on each variant that serves it, and expects what the traced graph gives. Returns that. */
export function expectSameMeaning(graph, scalars, buffers) {
  const expected = runTraced(graph, scalars, buffers);
  for (const variant of ["fast", "general"]) {
    const prepared = prepare(graph, variant);
    if (variant === "general") expect(fits(prepared, scalars)).toBe(true);
    if (!fits(prepared, scalars)) continue;
    expect(runPrepared(prepared, scalars, buffers)).toEqual(expected);
    speculate(prepared, scalars, buffers);
  }
  return expected;
}
