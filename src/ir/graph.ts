import type { Element, Samples } from "../base/elements.ts";
import type { Site } from "../base/errors.ts";
import type { SamplerResource, TextureFormat } from "../base/gpu-signature.ts";
import type { Expr, Variable } from "./expr.ts";
import type { Range } from "./range.ts";

/** A whole pipeline: pure stages over the integer grid. They are found by following calls from the outputs. */
export interface Graph {
  readonly outputs: readonly Output[];
  /** The sizes that the `OutputSignature` describes. They depend on parameters alone. */
  readonly sizes: readonly Expr[];
}

/**
 * Fills `buffer` with a `func` of one component that nothing else calls, from 0 up to `extents`. Its values are
 * already converted to the buffer's elements.
 */
export interface Output {
  readonly stage: Stage;
  readonly buffer: Buffer;
  readonly extents: readonly Expr[];
}

/** Memory that comes from outside: an input, an output or a constant table. */
export interface Buffer {
  readonly name: string;
  readonly element: Element;
  /** The values that it can hold. */
  readonly range: Range;
  /** In elements, for each coordinate. Both depend on parameters alone. */
  readonly extents: readonly Expr[];
  readonly strides: readonly Expr[];
  /** Its number in the `Signature`, a table's contents, or the one element that reports a rejected call. */
  readonly source: number | Samples | "status";
  /** On a GPU, the texture that holds it. With an `edge`, it is read through a sampler, at any coordinates. */
  readonly texture?: TextureFormat & { readonly edge?: SamplerResource["edge"] };
}

export type Stage = Func | Scan | Scatter;

interface StageBase {
  /** Unique within a graph. Schedules refer to stages by it. */
  readonly name: string;
  readonly site?: Site;
  /** One for each coordinate. A variable's range holds every coordinate that the stage is called at. */
  readonly variables: readonly Variable[];
  /** The components, which are integers or reals. They use no variables but the stage's own. */
  readonly values: readonly Expr[];
}

/** With no variables, a value for the whole call, such as a reduction over an image. */
export interface Func extends StageBase {
  readonly kind: "func";
  /** Marks the partial results of a reduction, which exist to be stored and computed in vectors along this axis. */
  readonly partialAlong?: number;
  /** Calls of other outputs that are never evaluated. They say which points of those go with each point of this one. */
  readonly companions?: readonly Expr[];
  /** Marks partial results that are long reductions, whose outermost loop a GPU workgroup's invocations should share. */
  readonly isTeamwork?: boolean;
}

/**
 * A recurrence along `variables[axis]`, over `from <= position < to`, which is not empty and uses no variables.
 * The first position, or the last if `reverse`, takes `first`. The others take `values`, where `previous` stands
 * for the components at the position before, and has their ranges. Calls stay inside the range.
 */
export interface Scan extends StageBase {
  readonly kind: "scan";
  readonly axis: number;
  readonly from: Expr;
  readonly to: Expr;
  readonly reverse: boolean;
  readonly first: readonly Expr[];
  readonly previous: readonly Variable[];
}

/**
 * For each outer point, walks `domain` and adds `values` into the bin `at`. The last `at.length` variables stand
 * for the bins and occur in no expression; the ones before them are the outer point. Untouched bins are 0.
 */
export interface Scatter extends StageBase {
  readonly kind: "scatter";
  /** The first is walked innermost. Its ends may use the outer point. */
  readonly domain: readonly Span[];
  readonly at: readonly Expr[];
}

/** `from <= variable < to` */
export interface Span {
  readonly variable: Variable;
  readonly from: Expr;
  readonly to: Expr;
}

/** Every expression of a stage. */
export function rootsOf(stage: Stage): readonly Expr[] {
  switch (stage.kind) {
    case "func":
      return stage.companions ? [...stage.values, ...stage.companions] : stage.values;
    case "scan":
      return [stage.from, stage.to, ...stage.first, ...stage.values];
    case "scatter":
      return [...stage.domain.flatMap(({ from, to }) => [from, to]), ...stage.at, ...stage.values];
  }
}
