import type { Interval } from "../analyze/bounds.ts";
import { type Box, extentOf } from "../analyze/regions.ts";
import { getOrInsert } from "../base/collections.ts";
import { add, div, int, max, min, mod, mul, rangeOfSpan, sub, variable } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import type { Span, Stage } from "../ir/graph.ts";
import { between, clampRange, type Range } from "../ir/range.ts";
import { refuseSchedule } from "../schedule/check.ts";
import { axisNames, type LoopSchedule, loopedRank, type Split, type StageSchedule } from "../schedule/schedule.ts";
import { largestDifference } from "../simplify/prove.ts";
import { simplify } from "../simplify/simplify.ts";

export type ScheduledLoop = Span & LoopSchedule;

export interface LoopNest {
  /** Outermost first. */
  readonly loops: readonly ScheduledLoop[];
  /** The stage's coordinates in terms of the loops' variables. They never leave the box. */
  readonly coordinates: readonly Expr[];
  /** Where each point is stored: its coordinates, but that padded splits run on past the box. */
  readonly places: readonly Expr[];
  /** What the loops inside the one at `depth` cover of an axis, where that is just one piece of a split. */
  pieceInside(axis: number, depth: number): Interval | undefined;
}

interface Extent {
  readonly from: Expr;
  readonly to: Expr;
  /** What is known of the values beside their ends. */
  readonly limits?: Range;
}

const LONGEST_UNROLLED = 256;

/**
 * Works out the loops that cover `box` from a schedule's splits and fuses.
 *
 * Where a split's inner loop lies inside its outer one, it runs over its own piece of the original coordinate, and
 * the last piece is shorter. Otherwise it counts from 0, and points past the end repeat the last one.
 */
export function loopNestOf(stage: Stage, { steps, loops }: StageSchedule, box: Box, threads: Expr): LoopNest {
  const axes = axisNames(stage);
  const variables = new Map<string, Variable>();
  const extents = new Map<string, Extent>();

  const depthsOf = (name: string): number[] => {
    const step = steps.find((each) => ("split" in each ? each.split === name : each.fuse.includes(name)));
    if (!step) return [loops.findIndex((loop) => loop.name === name)];
    return "split" in step ? [...depthsOf(step.outer), ...depthsOf(step.inner)] : depthsOf(step.into);
  };

  const isNested = ({ outer, inner }: Split): boolean => {
    const [outside, inside] = [depthsOf(outer), depthsOf(inner)];
    const counted =
      (loops[outside[0]].kind !== "block" && inside.some((depth) => loops[depth].kind === "unrolled")) ||
      outside.some((depth) => loops[depth].kind === "vector");
    const nested = !counted && Math.max(...outside) < Math.min(...inside);
    if (!nested && stage.kind === "scatter" && inside.some((depth) => loops[depth].kind === "parallel")) {
      refuseSchedule(stage, `two threads of ${inner} could fill the same bins`);
    }
    return nested;
  };

  const lengthOf = (name: string): Expr => simplify(max(sub(extentFor(name).to, extentFor(name).from), 1));

  const factorOf = ({ split, factor, piecesPerThread, within }: Split): Expr => {
    if (!piecesPerThread) return int(factor);
    const pieces = mul(threads, piecesPerThread);
    return max(divideUp(lengthOf(split), within === undefined ? pieces : divideUp(pieces, lengthOf(within))), factor);
  };

  const startOf = (step: Split): Expr => add(extentFor(step.split).from, mul(valueFor(step.outer), factorOf(step)));

  const extentFor = (name: string): Extent =>
    getOrInsert(extents, name, () => {
      const step = steps.find((each) =>
        "split" in each ? each.outer === name || each.inner === name : each.into === name,
      );
      if (!step) {
        const axis = axes.indexOf(name);
        return {
          from: box[axis].min,
          to: add(box[axis].min, extentOf(box[axis])),
          limits: stage.variables[axis].range,
        };
      }
      if (!("split" in step)) return { from: int(0), to: mul(lengthOf(step.fuse[0]), lengthOf(step.fuse[1])) };
      if (name === step.outer) {
        const { from, to } = extentFor(step.split);
        const isThreads = loops[depthsOf(name)[0]].kind === "thread";
        const most = isThreads ? Math.ceil(largestDifference(simplify(to), simplify(from)) / step.factor) : Infinity;
        return {
          from: int(0),
          to: divideUp(lengthOf(step.split), factorOf(step)),
          limits: between(0, Math.max(most, 1) - 1),
        };
      }
      if (!isNested(step)) return { from: int(0), to: factorOf(step) };
      const whole = extentFor(step.split);
      const limits = rangeOfExtent(whole);
      const from = step.least ? min(startOf(step), max(sub(whole.to, step.least), whole.from)) : startOf(step);
      return { from, to: min(add(startOf(step), factorOf(step)), whole.to), limits };
    });

  const valueFor = (name: string, isPlace = false): Expr => {
    const { from, to } = extentFor(name);
    const step = steps.find((each) => ("split" in each ? each.split === name : each.fuse.includes(name)));
    if (!step) {
      const counter = variables.get(name) as Variable;
      return loops[depthsOf(name)[0]].kind === "unrolled" ? min(add(from, counter), sub(to, 1)) : counter;
    }
    if (!("split" in step))
      return add(from, (name === step.fuse[0] ? div : mod)(valueFor(step.into), lengthOf(step.fuse[1])));
    if (isNested(step)) return valueFor(step.inner, isPlace);
    const value = add(startOf(step), valueFor(step.inner));
    return isPlace && step.pads ? value : min(value, sub(to, 1));
  };

  const pieceOf = (name: string, depth: number): Interval | undefined => {
    const step = steps.find((each): each is Split => "split" in each && each.split === name);
    if (!step || !isNested(step) || Math.max(...depthsOf(step.outer)) > depth) return undefined;
    if (Math.min(...depthsOf(step.inner)) <= depth) return pieceOf(step.inner, depth);
    return { min: simplify(extentFor(step.inner).from), max: simplify(sub(extentFor(step.inner).to, 1)) };
  };

  const spans = loops.map((loop): ScheduledLoop => {
    const extent =
      loop.kind === "unrolled" ? countedExtent(stage, loop.name, extentFor(loop.name)) : extentFor(loop.name);
    const counter = variable(`${stage.name}.${loop.name}`, "int", rangeOfExtent(extent));
    variables.set(loop.name, counter);
    return { ...loop, variable: counter, from: simplify(extent.from), to: simplify(extent.to) };
  });
  const coordinates = axes.slice(0, loopedRank(stage)).map((name, axis) => {
    const backwards = stage.kind === "scan" && stage.reverse && axis === stage.axis;
    return simplify(backwards ? sub(add(box[axis].min, box[axis].max), valueFor(name)) : valueFor(name));
  });
  const isPadded = steps.some((step) => "split" in step && step.pads);
  return {
    loops: spans,
    coordinates,
    places: isPadded ? coordinates.map((_, axis) => simplify(valueFor(axes[axis], true))) : coordinates,
    pieceInside: (axis, depth) => pieceOf(axes[axis], depth),
  };
}

function rangeOfExtent({ from, to, limits }: Extent): Range {
  return clampRange(rangeOfSpan(simplify(from), simplify(to)), limits ?? between(0, Infinity));
}

function countedExtent(stage: Stage, name: string, extent: Extent): Extent {
  const { min: first, max: last } = rangeOfExtent(extent);
  const count = Math.min(largestDifference(simplify(extent.to), simplify(extent.from)), last - first + 1);
  if (count > LONGEST_UNROLLED) refuseSchedule(stage, `${name} is not known to be short enough to unroll`);
  return { from: int(0), to: int(count) };
}

function divideUp(dividend: Expr, divisor: Expr): Expr {
  return add(div(sub(dividend, 1), divisor), 1);
}
