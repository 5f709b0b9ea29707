"use calotype";
import { array, f32, func, pipeline, range, sum, toArray } from "calotype";

/** Layer normalization along each row, with a learned gain and bias. */
export default pipeline(
  { src: array(f32, ["h", "w"]), gain: array(f32, ["w"]), bias: array(f32, ["w"]) },
  ({ src, gain, bias }) => {
    const length = src.shape[1];
    const mean = func((i) => sum(range(length), (j) => src(i, j)) / length);
    const variance = func((i) => sum(range(length), (j) => (src(i, j) - mean(i)) ** 2) / length);
    return toArray(
      f32,
      src.shape,
      (i, j) => ((src(i, j) - mean(i)) / Math.sqrt(variance(i) + 1e-5)) * gain(j) + bias(j),
    );
  },
);
