import { getOrInsert } from "../base/collections.ts";
import type { Samples } from "../base/elements.ts";
import { bug } from "../base/errors.ts";
import type { Scalar } from "../base/meaning.ts";
import type { Expr, Parameter } from "../ir/expr.ts";
import type { Buffer, Graph, Stage } from "../ir/graph.ts";
import { assignAll } from "./cell.ts";
import { pointsOf } from "./grid.ts";
import { asType, type Context, createScope, type Memory, type StageReader } from "./scope.ts";
import { createReader } from "./stage-readers.ts";

export interface InterpreterOptions {
  /** Asserts that every value lies in its node's range. */
  readonly checking?: boolean;
}

export interface EvaluateOptions extends InterpreterOptions {
  /** By slot, for the parameters that are not bound. */
  readonly scalars?: ArrayLike<number>;
  readonly buffers?: readonly Samples[];
}

/** The value of one expression, given the values of its variables and parameters. A boolean is 0 or 1. */
export function evaluate(
  root: Expr,
  bindings: Iterable<readonly [Expr, Scalar]> = [],
  { scalars = [], buffers = [], checking = false }: EvaluateOptions = {},
): Scalar {
  const bound = new Map(bindings);
  const scope = createScope(createContext((node) => bound.get(node) ?? scalars[node.slot], buffers, checking));
  for (const [node, value] of bound) if (node.op === "var") scope(node).assign(asType(node.type, value));
  return scope(root).force();
}

/** The sizes of the output that `interpret` would fill. */
export function measureSizes(graph: Graph, scalars: ArrayLike<number>): number[] {
  return graph.sizes.map((size) => Number(evaluate(size, [], { scalars })));
}

/** Fills the output buffers, which follow the inputs in `buffers`. Returns the number of the fault reported, or 0. */
export function interpret(
  graph: Graph,
  scalars: ArrayLike<number>,
  buffers: readonly Samples[],
  { checking = false }: InterpreterOptions = {},
): number {
  const context = createContext(({ slot }) => scalars[slot], buffers, checking);
  let status = 0;
  for (const { stage, buffer, extents } of graph.outputs) {
    const scope = createScope(context);
    const [variables, value] = [stage.variables.map(scope), scope(stage.values[0])];
    const memory = buffer.source === "status" ? undefined : context.memoryOf(buffer);
    const ends = extents.map((extent) => Number(scope(extent).force()));
    const origin = ends.map(() => 0);
    for (const point of pointsOf(origin, ends)) {
      assignAll(variables, point);
      if (memory) memory.samples[memory.offsetOf(point)] = Number(value.force());
      else status ||= Number(value.force());
    }
  }
  return status;
}

function createContext(
  lookUp: (parameter: Parameter) => Scalar | undefined,
  buffers: readonly Samples[],
  checking: boolean,
): Context {
  const memories = new Map<Buffer, Memory>();
  const readers = new Map<Stage, StageReader>();
  const context: Context = {
    checking,
    argumentFor: (parameter) => lookUp(parameter) ?? bug(`the parameter ${parameter.name} has no value`),
    memoryOf: (buffer) => getOrInsert(memories, buffer, () => openMemory(buffer, buffers, context)),
    readerOf: (stage) => getOrInsert(readers, stage, () => createReader(stage, context)),
  };
  return context;
}

function openMemory({ name, source, strides }: Buffer, buffers: readonly Samples[], context: Context): Memory {
  const samples = typeof source === "number" ? buffers[source] : source;
  if (typeof samples !== "object") return bug(`the buffer ${name} has no contents`);
  const steps = strides.map(createScope(context)).map((cell) => Number(cell.force()));
  return {
    samples,
    offsetOf(point: readonly Scalar[]): number {
      let offset = 0;
      for (let axis = 0; axis < steps.length; axis++) {
        offset += point[axis] < 0 ? Infinity : Number(point[axis]) * steps[axis];
      }
      return offset < samples.length ? offset : bug(`[${point.join(", ")}] lies outside the buffer ${name}`);
    },
  };
}
