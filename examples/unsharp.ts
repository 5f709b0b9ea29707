"use calotype";
import { type Func, f32, func, image, pipeline, scalar, toImage, u8 } from "calotype";

const binomial = (at: Func): number => at(-2) + at(2) + 4 * (at(-1) + at(1)) + 6 * at(0);

/** Sharpens luminance and leaves colour alone. */
export default pipeline({ src: image(u8, 3), amount: scalar(f32, 1.5) }, ({ src, amount }) => {
  const luma = func((x, y) => (77 * src(x, y, 0) + 150 * src(x, y, 1) + 29 * src(x, y, 2) + 128) >> 8);
  const down = func((x, y) => binomial((k) => luma(x, y + k)));
  const soft = func((x, y) => binomial((k) => down(x + k, y)));
  const detail = func((x, y) => amount * (luma(x, y) - soft(x, y) / 256));
  return toImage(u8, [src.width, src.height, 3], (x, y, c) => src(x, y, c) + detail(x, y));
});
