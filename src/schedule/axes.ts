import { ELEMENTS } from "../base/elements.ts";
import { rangeOfComponent } from "../ir/build.ts";
import type { Variable } from "../ir/expr.ts";
import type { Buffer, Stage } from "../ir/graph.ts";
import { narrowestElement, type Range } from "../ir/range.ts";
import { isReal, type Type } from "../ir/types.ts";
import { loopedRank } from "./schedule.ts";

/** How a stage's axes lie in lanes and in memory. */
export interface Layout {
  /** Innermost first. */
  readonly order: readonly number[];
  /** The axis that vectors run along. */
  readonly along?: number;
  readonly lanes: number;
  /** A short axis, such as the channel, that is computed whole in each vector. */
  readonly across?: number;
  /** A second long axis in each vector, where loads and stores run different ways. Blocks are transposed in registers. */
  readonly turned?: { readonly axis: number; readonly lanes: number };
  /** How many rows are jammed into one loop. */
  readonly height?: number;
}

export const MOST_CHANNELS = 4;

export function lengthOf({ range }: Variable): number {
  return range.max - range.min + 1;
}

export function isShortAxis(axis: Variable): boolean {
  return lengthOf(axis) <= MOST_CHANNELS;
}

/** An axis such as a few levels or classes, which can fill whole registers by itself. */
export function isBandAxis(axis: Variable): boolean {
  return lengthOf(axis) === 8 || lengthOf(axis) === 16;
}

export function channelsOf({ variables }: Stage, { across }: Layout): number {
  return across === undefined ? 1 : lengthOf(variables[across]);
}

/** How many steps along `axis` one vector covers. */
export function lanesAlong({ along, lanes, turned }: Layout, axis: number): number {
  return along === axis ? lanes : turned?.axis === axis ? turned.lanes : 1;
}

/** The outermost long axis that has a free loop. */
export function rowsOf(stage: Stage, { order, across }: Layout): number | undefined {
  const isFree = (axis: number): boolean => axis < loopedRank(stage) && (stage.kind !== "scan" || axis !== stage.axis);
  return order.findLast((axis) => isFree(axis) && axis !== across && !isShortAxis(stage.variables[axis]));
}

export function orderOf({ strides }: Buffer): number[] {
  return [...strides.keys()].sort((a, b) => strides[a].range.max - strides[b].range.max);
}

export function bytesOf(type: Type, range: Range): number {
  return ELEMENTS[isReal(type) ? type : narrowestElement(range)].bytes;
}

export function bytesPerPoint(stage: Stage): number {
  return stage.values.reduce(
    (total, { type }, component) => total + bytesOf(type, rangeOfComponent(stage, component)),
    0,
  );
}
