"use calotype";
import { type Func, func, image, mix, pipeline, range, scatter, toImage, u8 } from "calotype";

const CELL = 8;
const BAND = 16;

/** Blurs a grid of [sum, count] pairs along one axis. */
const blurAlong = (axis: number, grid: Func<number[]>): Func<number[]> =>
  func((x, y, z) => {
    const at = (k: number): number[] => grid(...[x, y, z].map((v, i) => (i === axis ? v + k : v)));
    return [0, 1].map((n) => at(-2)[n] + at(2)[n] + 4 * (at(-1)[n] + at(1)[n]) + 6 * at(0)[n]);
  });

/** Edge-preserving smoothing on a bilateral grid (Chen, Paris and Durand, 2007). */
export default pipeline({ src: image(u8) }, ({ src }) => {
  const cell = range(-CELL / 2, CELL / 2);
  const splat = scatter([cell, cell], (gx, gy, i, j) => {
    const value = src(gx * CELL + i, gy * CELL + j);
    return { at: [Math.floor((value + BAND / 2) / BAND)], add: [value / 255, 1] };
  });
  const grid = blurAlong(1, blurAlong(0, blurAlong(2, splat)));

  return toImage(u8, [src.width, src.height], (x, y) => {
    const between = (v: number, step: number, at: Func): number =>
      mix(at(Math.floor(v / step)), at(Math.floor(v / step) + 1), (v % step) / step);
    const slice = (n: number): number =>
      between(src(x, y), BAND, (gz) => between(y, CELL, (gy) => between(x, CELL, (gx) => grid(gx, gy, gz)[n])));
    return (255 * slice(0)) / slice(1);
  });
});
