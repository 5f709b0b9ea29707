"use calotype";
import { array, clamp, type Func, f32, frame, func, i32, mix, pipeline, scalar, toArray } from "calotype";

function bilinear(plane: Func, x: number, y: number): number {
  const [left, top] = [Math.floor(x), Math.floor(y)];
  const row = (j: number): number => mix(plane(left, j), plane(left + 1, j), x - left);
  return mix(row(top), row(top + 1), y - top);
}

/** A BT.709 limited-range video frame to the normalized, square, channels-first tensor that a vision model takes. */
export default pipeline(
  { src: frame("NV12"), side: scalar(i32), mean: array(f32, [3]), deviation: array(f32, [3]) },
  ({ src, side, mean, deviation }) => {
    const rgb = func((x, y) => {
      const u = ((x + 0.5) * src.width) / side;
      const v = ((y + 0.5) * src.height) / side;
      const luma = (bilinear(src.y, u - 0.5, v - 0.5) - 16) / 219;
      const [cb, cr] = [src.u, src.v].map((plane) => (bilinear(plane, u / 2 - 0.5, v / 2 - 0.5) - 128) / 224);
      return [luma + 1.5748 * cr, luma - 0.187324 * cb - 0.468124 * cr, luma + 1.8556 * cb];
    });
    return toArray(f32, [3, side, side], (c, y, x) => (clamp(rgb(x, y)[c], 0, 1) - mean(c)) / deviation(c));
  },
);
