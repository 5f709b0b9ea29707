"use calotype";
import { type Func, f32, func, image, pipeline, toImage, u8 } from "calotype";

const bell = Array.from({ length: 11 }, (_, i) => Math.exp(-((i - 5) ** 2) / (2 * 1.5 ** 2)));
const WEIGHTS = bell.map((weight) => weight / bell.reduce((a, b) => a + b));
const [C1, C2] = [(0.01 * 255) ** 2, (0.03 * 255) ** 2];

function localMean(f: Func): Func {
  const down = func((x, y) => WEIGHTS.reduce((total, weight, i) => total + weight * f(x, y + i - 5), 0));
  return func((x, y) => WEIGHTS.reduce((total, weight, i) => total + weight * down(x + i - 5, y), 0));
}

/** The structural similarity of two images at each pixel, over an 11×11 Gaussian window. */
export default pipeline({ a: image(u8), b: image(u8) }, ({ a, b }) => {
  const [meanA, meanB] = [localMean(a), localMean(b)];
  const squareA = localMean((x, y) => a(x, y) ** 2);
  const squareB = localMean((x, y) => b(x, y) ** 2);
  const product = localMean((x, y) => a(x, y) * b(x, y));
  return toImage(f32, [a.width, a.height], (x, y) => {
    const [ma, mb] = [meanA(x, y), meanB(x, y)];
    const variances = squareA(x, y) - ma * ma + (squareB(x, y) - mb * mb);
    const covariance = product(x, y) - ma * mb;
    return ((2 * ma * mb + C1) * (2 * covariance + C2)) / ((ma * ma + mb * mb + C1) * (variances + C2));
  });
});
