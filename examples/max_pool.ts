"use calotype";
import { array, f32, maximum, pipeline, range, toArray } from "calotype";

/** 3×3 max pooling with a stride of 2, channels first, without padding. */
export default pipeline({ src: array(f32, [32, "h", "w"]) }, ({ src }) => {
  const [channels, height, width] = src.shape;
  const pooled = (extent: number): number => Math.floor((extent - 1) / 2);
  return toArray(f32, [channels, pooled(height), pooled(width)], (c, y, x) =>
    maximum([range(3), range(3)], (j, i) => src(c, 2 * y + j, 2 * x + i)),
  );
});
