"use calotype";
import { type Func, f32, func, image, pipeline, range, sum, toImage } from "calotype";

const window = [range(-1, 2), range(-1, 2)];

/** Harris corner response of an image whose values lie between 0 and 1. */
export default pipeline({ src: image(f32) }, ({ src }) => {
  const sobel = (at: Func): number => (at(1, -1) - at(-1, -1) + 2 * (at(1, 0) - at(-1, 0)) + at(1, 1) - at(-1, 1)) / 12;
  const gx = func((x, y) => sobel((along, side) => src(x + along, y + side)));
  const gy = func((x, y) => sobel((along, side) => src(x + side, y + along)));
  const moment = (a: Func, b: Func): Func => func((x, y) => sum(window, (i, j) => a(x + i, y + j) * b(x + i, y + j)));
  const xx = moment(gx, gx);
  const yy = moment(gy, gy);
  const xy = moment(gx, gy);
  return toImage(
    f32,
    [src.width, src.height],
    (x, y) => xx(x, y) * yy(x, y) - xy(x, y) ** 2 - 0.04 * (xx(x, y) + yy(x, y)) ** 2,
  );
});
