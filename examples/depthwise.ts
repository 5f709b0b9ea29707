"use calotype";
import { array, clamp, f32, pipeline, range, sum, toArray } from "calotype";

/** A 3×3 depthwise convolution with zero padding, bias and ReLU6, channels last. */
export default pipeline(
  { src: array(f32, ["h", "w", 32]), filter: array(f32, [3, 3, 32]), bias: array(f32, [32]) },
  ({ src, filter, bias }) => {
    const [height, width] = src.shape;
    const padded = (y: number, x: number, c: number): number =>
      y >= 0 && y < height && x >= 0 && x < width ? src(y, x, c) : 0;
    return toArray(f32, src.shape, (y, x, c) =>
      clamp(bias(c) + sum([range(3), range(3)], (j, i) => filter(j, i, c) * padded(y + j - 1, x + i - 1, c)), 0, 6),
    );
  },
);
