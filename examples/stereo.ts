"use calotype";
import { func, image, pipeline, range, sum, toImage, u8 } from "calotype";

const DISPARITIES = 32;
const block = range(-3, 4);

/** Block-matching stereo: the shift that gives the least absolute difference over 7×7 pixels. */
export default pipeline({ left: image(u8), right: image(u8) }, ({ left, right }) => {
  const difference = func((x, y, d) => Math.abs(left(x, y) - right(x - d, y)));
  const cost = func((x, y, d) => sum([block, block], (i, j) => difference(x + i, y + j, d)));
  return toImage(u8, [left.width, left.height], (x, y) => {
    let [best, least] = [0, cost(x, y, 0)];
    for (let d = 1; d < DISPARITIES; d++) {
      if (cost(x, y, d) < least) {
        best = d;
        least = cost(x, y, d);
      }
    }
    return best;
  });
});
