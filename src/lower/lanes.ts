import { getOrInsert, times, unique } from "../base/collections.ts";
import { instruction, int, shuffle } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import { substituter } from "../ir/traverse.ts";
import { simplify } from "../simplify/simplify.ts";

/** A set of a grid's axes, as bits. A value has lanes only for the axes that it depends on; 0 is a scalar. */
export type Shape = number;

/** The iterations that one pass through a vectorized body covers. The first axis varies slowest across the lanes. */
export class LaneGrid {
  /** Each runs from 0 to its axis's count. */
  readonly variables: readonly Variable[];
  readonly whole: Shape;
  readonly #points = new Map<Shape, number[][]>();

  constructor(variables: readonly Variable[]) {
    this.variables = variables;
    this.whole = 2 ** variables.length - 1;
  }

  /** For each lane of a shape, its position on every axis. */
  pointsOf(shape: Shape): readonly (readonly number[])[] {
    return getOrInsert(this.#points, shape, () =>
      this.variables.reduce(
        (points: number[][], _, axis) =>
          points.flatMap((point) => times(this.#countOf(shape, axis), (at) => [...point, at])),
        [[]],
      ),
    );
  }

  /** For each lane of `to`, the lane of the smaller shape `from` that it falls in. */
  lanesIn(from: Shape, to: Shape): number[] {
    return this.pointsOf(to).map((point) =>
      point.reduce((lane, at, axis) => (from & (1 << axis) ? lane * this.#countOf(from, axis) + at : lane), 0),
    );
  }

  /** Repeats a value along the axes that it lacks. */
  spread(value: Expr, from: Shape, to: Shape): Expr {
    return from === to ? value : shuffle([value], this.lanesIn(from, to));
  }

  /** A scalar for each lane of `shape`, from a formula of the grid's variables. */
  eachLane(formula: Expr, shape: Shape): Expr[] {
    const own = formula.free.reduce((all, each) => all | this.shapeOfVariable(each), 0);
    const values = this.pointsOf(own).map((point) =>
      simplify(substituter(new Map(this.variables.map((each, axis) => [each, int(point[axis])])))(formula)),
    );
    return this.lanesIn(own, shape).map((lane) => values[lane]);
  }

  shapeOfVariable(wanted: Variable): Shape {
    return this.variables.includes(wanted) ? 1 << this.variables.indexOf(wanted) : 0;
  }

  #countOf(shape: Shape, axis: number): number {
    return shape & (1 << axis) ? this.variables[axis].range.max + 1 : 1;
  }
}

/** Makes a vector that takes each lane from the given lane of the given value. */
export function assemble(lanes: readonly (readonly [source: Expr, lane: number])[]): Expr {
  const sources = unique(lanes.map(([source]) => source));
  const starts = new Map<Expr, number>();
  let count = 0;
  for (const source of sources) {
    starts.set(source, count);
    count += source.lanes;
  }
  return shuffle(
    sources,
    lanes.map(([source, lane]) => (starts.get(source) as number) + lane),
  );
}

/** Whether a test holds in any lane. */
export function anyLane(test: Expr): Expr {
  return test.lanes === 1 ? test : instruction("any", "bool", [test], [], 1);
}
