"use calotype";
import { f32, image, pipeline, range, sum, toImage, u8 } from "calotype";

/** Gives each channel zero mean and unit variance. */
export default pipeline({ src: image(u8, 3) }, ({ src }) => {
  const everywhere = [range(src.width), range(src.height)];
  const count = src.width * src.height;
  const mean = sum(everywhere, (x, y) => src(x, y)).map((total) => total / count);
  const squares = sum(everywhere, (x, y) => src(x, y).map((v) => v * v));
  const deviation = squares.map((total, c) => Math.sqrt(total / count - mean[c] ** 2 + 1));
  return toImage(f32, [src.width, src.height, 3], (x, y, c) => (src(x, y, c) - mean[c]) / deviation[c]);
});
