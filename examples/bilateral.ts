"use calotype";
import { f32, image, pipeline, scalar, toImage, u8 } from "calotype";

const RADIUS = 3;
const SPREAD = 2;

/** Edge-preserving smoothing, directly over a 7×7 window. */
export default pipeline({ src: image(u8), sigma: scalar(f32, 25) }, ({ src, sigma }) =>
  toImage(u8, [src.width, src.height], (x, y) => {
    let [total, weights] = [0, 0];
    for (let dy = -RADIUS; dy <= RADIUS; dy++) {
      for (let dx = -RADIUS; dx <= RADIUS; dx++) {
        const value = src(x + dx, y + dy);
        const nearness = Math.exp(-(dx * dx + dy * dy) / (2 * SPREAD ** 2));
        const likeness = Math.exp(-((value - src(x, y)) ** 2) / (2 * sigma ** 2));
        total += nearness * likeness * value;
        weights += nearness * likeness;
      }
    }
    return total / weights;
  }),
);
