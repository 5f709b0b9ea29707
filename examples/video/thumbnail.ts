"use calotype";
import { type Func, f32, frame, func, i32, pipeline, range, scalar, sum, toImage, u8 } from "calotype";

/** Keys' cubic with a = -0.6. */
function cubic(distance: number): number {
  const t = Math.abs(distance);
  return t < 1 ? (1.4 * t - 2.4) * t * t + 1 : t < 2 ? ((3 - 0.6 * t) * t - 4.8) * t + 2.4 : 0;
}

/** Returns an antialiased filter that maps `from` samples along one axis to `to` samples. */
function resampler(from: number, to: number): (i: number, at: Func) => number {
  const scale = from / to;
  const stretch = Math.max(scale, 1);
  const taps = range(Math.ceil(4 * stretch));
  const centre = (i: number): number => (i + 0.5) * scale - 0.5;
  const first = func((i) => Math.floor(centre(i) - 2 * stretch) + 1);
  const raw = func((i, k) => cubic((first(i) + k - centre(i)) / stretch));
  const total = func((i) => sum(taps, (k) => raw(i, k)));
  const weight = func((i, k) => raw(i, k) / total(i));
  return (i, at) => sum(taps, (k) => weight(i, k) * at(first(i) + k));
}

function resized(plane: Func & { width: number; height: number }, width: number, height: number): Func {
  const [vertical, horizontal] = [resampler(plane.height, height), resampler(plane.width, width)];
  const rows = func((x, y, ...c) => vertical(y, (j) => plane(x, j, ...c)));
  return func((x, y, ...c) => horizontal(x, (i) => rows(i, y, ...c)));
}

const binomial = (at: Func): number => (at(-2) + at(2) + 4 * (at(-1) + at(1)) + 6 * at(0)) / 16;

/** Resizes a 4:2:0 frame plane by plane, sharpens its luma, and converts it to RGBA. */
export default pipeline(
  { src: frame(["NV12", "I420", "P010"]), width: scalar(i32), height: scalar(i32), amount: scalar(f32, 1) },
  ({ src, width, height, amount }) => {
    const luma = resized(src.y, width, height);
    const chroma = resized(src.uv, (width + 1) >> 1, (height + 1) >> 1);
    const down = func((x, y) => binomial((k) => luma(x, y + k)));
    const sharp = func((x, y) => luma(x, y) + amount * (luma(x, y) - binomial((k) => down(x + k, y))));
    return toImage(
      u8,
      [width, height, 4],
      (x, y) => {
        const rgb = src.toRgb([sharp(x, y), chroma(x >> 1, y >> 1, 0), chroma(x >> 1, y >> 1, 1)]);
        return [...rgb.map((value) => 255 * value), 255];
      },
      { tolerance: 1 },
    );
  },
);
