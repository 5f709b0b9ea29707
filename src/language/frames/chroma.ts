import { type FullColorSpace, SITINGS } from "../../formats/color.ts";
import type { FrameFormat } from "../../formats/frames.ts";
import * as ir from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import { choose } from "../../trace/merge.ts";
import { type Numeric, recordTruth, VARYING } from "../../trace/values.ts";
import { over, weightedSum } from "../formulas.ts";

// Between chroma at its own resolution and chroma at every pixel.

export type ChromaFilter = "nearest" | "linear";

type Grid = (at: readonly Expr[]) => Numeric;

/** Integer samples are added exactly along both axes, and divided once. */
function mean(sum: Numeric, weights: readonly (readonly number[])[]): Numeric {
  const total = weights.reduce((product, each) => product * each.reduce((a, b) => a + b), 1);
  return total === 1 ? sum : over(sum, total);
}

const isCentred = ({ siting }: FullColorSpace, axis: number): boolean => SITINGS[siting][axis] > 0;

const held = (position: Expr, extent: Expr): Expr => ir.clamp(position, 0, ir.sub(extent, 1));

/** The chroma of the pixel `at`, from a plane of `size` samples. */
export function reconstructed(
  plane: Grid,
  size: readonly Expr[],
  at: readonly Expr[],
  { chroma }: FrameFormat,
  colorSpace: FullColorSpace,
  kind: ChromaFilter,
): Numeric {
  const own = at.map((position, axis) => (chroma[axis] === 1 ? position : ir.div(position, 2)));
  if (kind === "nearest") return plane(own);
  const weightsAlong = (axis: number): number[] =>
    chroma[axis] === 1 ? [1] : [isCentred(colorSpace, axis) ? 3 : 1, 1];
  const along = (axis: number, read: (position: Expr) => Numeric): Numeric => {
    if (chroma[axis] === 1) return read(own[axis]);
    const beside = (step: Expr): Numeric => read(held(ir.add(own[axis], step), size[axis]));
    const isOdd = ir.eq(ir.mod(at[axis], 2), 1);
    const [after, before] = [ir.int(1), ir.int(isCentred(colorSpace, axis) ? -1 : 0)];
    // Across a row, reading both neighbours keeps loads regular, where a computed position would gather.
    const other =
      axis === 0
        ? choose(recordTruth(isOdd, VARYING), beside(after), beside(before))
        : beside(ir.select(isOdd, after, before));
    return weightedSum(weightsAlong(axis), [beside(ir.int(0)), other]);
  };
  return mean(
    along(0, (x) => along(1, (y) => plane([x, y]))),
    [0, 1].map(weightsAlong),
  );
}

/** The chroma sample `at`, from a grid of `size` pixels: the block's mean if it is centred, and [1 2 1] / 4 if not. */
export function decimated(
  pixels: Grid,
  size: readonly Expr[],
  at: readonly Expr[],
  { chroma }: FrameFormat,
  colorSpace: FullColorSpace,
): Numeric {
  const weights = chroma.map((step, axis) => (step === 1 ? [1] : isCentred(colorSpace, axis) ? [1, 1] : [1, 2, 1]));
  const along = (axis: number, read: (position: Expr) => Numeric): Numeric => {
    if (chroma[axis] === 1) return read(at[axis]);
    const first = 2 - weights[axis].length;
    const taps = weights[axis].map((_, index) => held(ir.add(ir.mul(at[axis], 2), first + index), size[axis]));
    return weightedSum(weights[axis], taps.map(read));
  };
  return mean(
    along(1, (y) => along(0, (x) => pixels([x, y]))),
    weights,
  );
}
