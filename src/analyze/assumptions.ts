import type { Variant } from "../base/call-block.ts";
import { getOrInsert } from "../base/collections.ts";
import { MAX_EXTENT } from "../base/limits.ts";
import { and, bool, clamp, le, parameter, read } from "../ir/build.ts";
import type { Expr, Parameter } from "../ir/expr.ts";
import type { Buffer, Graph, Span } from "../ir/graph.ts";
import { between, clampRange, contains, isFiniteRange, type Range } from "../ir/range.ts";
import { rewriteGraph, rootsOf, stagesOf } from "../ir/stages.ts";
import { nodesOf, readsMemory, rewriter, uses } from "../ir/traverse.ts";
import type { Type } from "../ir/types.ts";
import { isAccess } from "./cost.ts";
import { innerVariablesOf } from "./inner-variables.ts";

/** With these, a product of two coordinates or scalars fits 32 bits. */
const USUAL_EXTENT = between(1, 2 ** 14);
const USUAL_SCALAR = between(-(2 ** 15), 2 ** 15 - 1);

/** With this, a window's sum of bytes fits 16 bits along a row, and an f32 in all. */
const USUAL_RADIUS = between(-64, 64);

/** With this, a pixel times a scalar is a number, and converts to 32 bits without a clamp. */
const USUAL_REAL = between(-(2 ** 20), 2 ** 20);

/** Room for the widest usual row of four channels, and padding. An offset into such an image fits 32 bits. */
const USUAL_STRIDE = between(1, 2 ** 16 + 2 ** 15);

export interface Assumptions {
  readonly graph: Graph;
  /** The test on entry: the assumptions themselves, and further conditions on the narrowed parameters. */
  entryTest(conditions: readonly Expr[]): Expr;
}

/** Replaces parameters with narrower ones in the same slots. */
export function assume(graph: Graph, variant: Variant): Assumptions {
  const sizes = new Set(
    graph.outputs.flatMap(({ extents }) => extents.flatMap((each) => (each.op === "param" ? [each.slot] : []))),
  );
  const radii = variant === "fast" ? radiiOf(graph) : new Set<number>();
  const bySlot = new Map<number, Parameter>();
  const originals = new Map<Expr, Parameter>();
  const assumed: Expr[] = [];

  function narrowed(original: Parameter): Parameter {
    const { name, slot, role, type } = original;
    const known = sizes.has(slot) ? clampRange(original.range, between(1, MAX_EXTENT)) : original.range;
    const range = variant === "general" ? known : usualRange(role, type, known, radii.has(slot) && !sizes.has(slot));
    if (contains(range, original.range)) return original;
    if (range.min > known.min || known.nan) assumed.push(le(range.min, original));
    if (range.max < known.max) assumed.push(le(original, range.max));
    const result = parameter(name, slot, role, type, range);
    originals.set(result, original);
    return result;
  }

  const narrow = rewriter((node) =>
    node.op === "param" && node.type !== "bool" ? getOrInsert(bySlot, node.slot, () => narrowed(node)) : node,
  );
  // The clamp keeps a condition's arithmetic in range for the calls that break the assumptions.
  const restore = rewriter((node) => {
    const original = originals.get(node);
    return original ? clamp(original, node.range.min, node.range.max) : node;
  });
  const buffers = new Map<Buffer, Buffer>();
  const narrowBuffer = (buffer: Buffer): Buffer =>
    getOrInsert(buffers, buffer, () => ({
      ...buffer,
      extents: buffer.extents.map(narrow),
      strides: buffer.strides.map(narrow),
    }));
  const narrowNode = (node: Expr): Expr =>
    node.op === "read" ? read(narrowBuffer(node.buffer), node.args) : node.op === "param" ? narrow(node) : node;
  const outputs = rewriteGraph(graph, narrowNode).outputs.map((output) => ({
    stage: output.stage,
    buffer: narrowBuffer(output.buffer),
    extents: output.extents.map(narrow),
  }));
  return {
    graph: { outputs, sizes: graph.sizes.map(narrow) },
    entryTest: (conditions) =>
      [...assumed, ...conditions.map(restore)].reduce((all, each) => and(all, each), bool(true)),
  };
}

export function hasWideVariant(graph: Graph): boolean {
  return radiiOf(graph).size > 0;
}

/** The slots of the scalars that say how far a window reaches. */
function radiiOf(graph: Graph): Set<number> {
  const ends = stagesOf(graph).flatMap((stage) => {
    const coordinates = nodesOf(rootsOf(stage), readsMemory).flatMap((node) => (isAccess(node) ? node.args : []));
    const isWindow = ({ variable }: Span): boolean =>
      coordinates.some((at) => uses(at, variable) && stage.variables.some((each) => uses(at, each)));
    return innerVariablesOf(rootsOf(stage))
      .spans.filter(isWindow)
      .flatMap(({ from, to }) => [from, to]);
  });
  const isRadius = (node: Expr): node is Parameter => node.op === "param" && node.role === "scalar";
  return new Set(
    nodesOf(ends, ({ type }) => type === "int")
      .filter(isRadius)
      .map(({ slot }) => slot),
  );
}

function usualRange(role: Parameter["role"], type: Type, range: Range, isRadius: boolean): Range {
  if (type !== "int")
    return isFiniteRange(range) || !overlaps(range, USUAL_REAL)
      ? range
      : clampRange({ ...range, nan: false }, USUAL_REAL);
  if (role === "stride") return clampRange(range, USUAL_STRIDE);
  if (role === "extent") return range.min > USUAL_EXTENT.max ? range : clampRange(range, USUAL_EXTENT);
  if (isRadius && overlaps(range, USUAL_RADIUS)) return clampRange(range, USUAL_RADIUS);
  const isNarrow = range.max - range.min < 2 ** 16;
  return isNarrow || !overlaps(range, USUAL_SCALAR) ? range : clampRange(range, USUAL_SCALAR);
}

const overlaps = (a: Range, b: Range): boolean => a.min <= b.max && b.min <= a.max;
