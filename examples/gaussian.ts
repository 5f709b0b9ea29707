"use calotype";
import { type Func, func, image, pipeline, toImage, u8 } from "calotype";

const SIGMA = 2;
const RADIUS = 6;
const bell = Array.from({ length: 2 * RADIUS + 1 }, (_, i) => Math.exp(-((i - RADIUS) ** 2) / (2 * SIGMA ** 2)));
const area = bell.reduce((a, b) => a + b);
const smooth = (at: Func): number => bell.reduce((total, w, i) => total + (w / area) * at(i - RADIUS), 0);

/** Separable 13-tap Gaussian blur of an RGBA image. */
export default pipeline({ src: image(u8, 4) }, ({ src }) => {
  const down = func((x, y, c) => smooth((k) => src(x, y + k, c)));
  const across = func((x, y, c) => smooth((k) => down(x + k, y, c)));
  return toImage(u8, [src.width, src.height, 4], across, { tolerance: 1 });
});
