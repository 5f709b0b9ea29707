"use calotype";
import { func, image, pipeline, toImage, u8 } from "calotype";

const middle = ([a, b, c]: number[]): number => Math.max(Math.min(a, b), Math.min(Math.max(a, b), c));

/** 3×3 median: sort each column, then combine three neighbouring columns. */
export default pipeline({ src: image(u8, 3) }, ({ src }) => {
  const sorted = func((x, y, c) => {
    const column = [-1, 0, 1].map((k) => src(x, y + k, c));
    return [Math.min(...column), middle(column), Math.max(...column)];
  });
  return toImage(u8, [src.width, src.height, 3], (x, y, c) => {
    const rank = (r: number): number[] => [-1, 0, 1].map((k) => sorted(x + k, y, c)[r]);
    return middle([Math.max(...rank(0)), middle(rank(1)), Math.min(...rank(2))]);
  });
});
