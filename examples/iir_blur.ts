"use calotype";
import { type Func, f32, image, mix, pipeline, range, scalar, scan, toImage } from "calotype";

/** A wide blur at constant cost: a first-order recursive filter run down, up, right and left. */
export default pipeline({ src: image(f32), rate: scalar(f32, 0.1) }, ({ src, rate }) => {
  const sweep = (f: Func, axis: number, length: number, reverse: boolean): Func =>
    scan({ axis, over: range(length), reverse, first: f, next: (previous, x, y) => mix(previous, f(x, y), rate) });
  const bothWays = (f: Func, axis: number, length: number): Func =>
    sweep(sweep(f, axis, length, false), axis, length, true);
  return toImage(f32, [src.width, src.height], bothWays(bothWays(src, 1, src.height), 0, src.width));
});
