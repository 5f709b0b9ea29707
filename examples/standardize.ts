"use calotype";
import { f32, func, image, pipeline, range, sum, toImage, u8 } from "calotype";

/** Gives each channel zero mean and unit variance. */
export default pipeline({ src: image(u8, 3) }, ({ src }) => {
  const everywhere = [range(src.width), range(src.height)];
  const count = src.width * src.height;
  const mean = func((c) => sum(everywhere, (x, y) => src(x, y, c)) / count);
  const variance = func((c) => sum(everywhere, (x, y) => src(x, y, c) ** 2) / count - mean(c) ** 2);
  return toImage(f32, [src.width, src.height, 3], (x, y, c) => (src(x, y, c) - mean(c)) / Math.sqrt(variance(c) + 1));
});
