"use calotype";
import { array, f32, func, maximum, pipeline, range, sum, toArray } from "calotype";

/** Softmax along each row. */
export default pipeline({ logits: array(f32, ["h", "w"]) }, ({ logits }) => {
  const row = range(logits.shape[1]);
  const peak = func((i) => maximum(row, (j) => logits(i, j)));
  const raised = func((i, j) => Math.exp(logits(i, j) - peak(i)));
  const total = func((i) => sum(row, (j) => raised(i, j)));
  return toArray(f32, logits.shape, (i, j) => raised(i, j) / total(i));
});
