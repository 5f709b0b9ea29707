import { type FullColorSpace, SITINGS } from "../../formats/color.ts";
import type { FrameFormat } from "../../formats/frames.ts";
import * as ir from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Numeric } from "../../trace/values.ts";
import { over, weightedSum } from "../formulas.ts";

// Between chroma at its own resolution and chroma at every pixel.

export type ChromaFilter = "nearest" | "linear";

/** Where a value is read along one axis, and its whole weight. */
type Tap = readonly [position: Expr, weight: number];

type Grid = (at: readonly Expr[]) => Numeric;

/** Integer samples are added exactly, and divided once. */
function filter(grid: Grid, [across, down]: readonly (readonly Tap[])[]): Numeric {
  const weightsOf = (taps: readonly Tap[]): number[] => taps.map(([, weight]) => weight);
  const column = (x: Expr): Numeric =>
    weightedSum(
      weightsOf(down),
      down.map(([y]) => grid([x, y])),
    );
  const sum = weightedSum(
    weightsOf(across),
    across.map(([x]) => column(x)),
  );
  const total = [across, down].reduce((product, taps) => product * weightsOf(taps).reduce((a, b) => a + b), 1);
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
  const tapsAlong = (position: Expr, axis: number): Tap[] => {
    if (chroma[axis] === 1) return [[position, 1]];
    const own = ir.div(position, 2);
    if (kind === "nearest") return [[own, 1]];
    const parity = ir.mod(position, 2);
    const [other, weight] = isCentred(colorSpace, axis) ? [ir.sub(ir.mul(parity, 2), 1), 3] : [parity, 1];
    return [
      [own, weight],
      [held(ir.add(own, other), size[axis]), 1],
    ];
  };
  return filter(plane, at.map(tapsAlong));
}

/** The chroma sample `at`, from a grid of `size` pixels: the block's mean if it is centred, and [1 2 1] / 4 if not. */
export function decimated(
  pixels: Grid,
  size: readonly Expr[],
  at: readonly Expr[],
  { chroma }: FrameFormat,
  colorSpace: FullColorSpace,
): Numeric {
  const tapsAlong = (position: Expr, axis: number): Tap[] => {
    if (chroma[axis] === 1) return [[position, 1]];
    const [first, weights] = isCentred(colorSpace, axis) ? [0, [1, 1]] : [-1, [1, 2, 1]];
    return weights.map((weight, index) => [held(ir.add(ir.mul(position, 2), first + index), size[axis]), weight]);
  };
  return filter(pixels, at.map(tapsAlong));
}
