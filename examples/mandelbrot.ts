"use calotype";
import { f64, i32, pipeline, scalar, toImage, u8 } from "calotype";

/** How many steps each point of the Mandelbrot set's plane takes to escape, in double precision. */
export default pipeline(
  { width: scalar(i32), height: scalar(i32), limit: scalar(u8, 64) },
  ({ width, height, limit }) =>
    toImage(u8, [width, height], (x, y) => {
      const re = -2.2 + (3.2 * f64(x)) / width;
      const im = -1.2 + (2.4 * f64(y)) / height;
      let [a, b, steps] = [0, 0, 0];
      while (steps < limit && a * a + b * b <= 4) {
        [a, b] = [a * a - b * b + re, 2 * a * b + im];
        steps++;
      }
      return steps;
    }),
);
