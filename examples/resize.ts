"use calotype";
import { type Func, func, i32, image, pipeline, range, scalar, sum, toImage, u8 } from "calotype";

function lanczos(t: number): number {
  if (Math.abs(t) >= 3) return 0;
  if (Math.abs(t) < 1e-4) return 1;
  const angle = Math.PI * t;
  return (3 * Math.sin(angle) * Math.sin(angle / 3)) / angle ** 2;
}

/** Returns a filter that maps `from` samples along one axis to `to` samples. */
function resampler(from: number, to: number): (i: number, at: Func) => number {
  const scale = from / to;
  const stretch = Math.max(scale, 1);
  const taps = range(Math.ceil(6 * stretch));
  const centre = (i: number): number => (i + 0.5) * scale - 0.5;
  const first = func((i) => Math.floor(centre(i) - 3 * stretch) + 1);
  const raw = func((i, k) => lanczos((first(i) + k - centre(i)) / stretch));
  const total = func((i) => sum(taps, (k) => raw(i, k)));
  const weight = func((i, k) => raw(i, k) / total(i));
  return (i, at) => sum(taps, (k) => weight(i, k) * at(first(i) + k));
}

/** Antialiased Lanczos resize to a size chosen at run time. */
export default pipeline({ src: image(u8, 3), width: scalar(i32), height: scalar(i32) }, ({ src, width, height }) => {
  const vertical = resampler(src.height, height);
  const horizontal = resampler(src.width, width);
  const rows = func((x, y, c) => vertical(y, (j) => src(x, j, c)));
  const resized = func((x, y, c) => horizontal(x, (i) => rows(i, y, c)));
  return toImage(u8, [width, height, 3], resized, { tolerance: 1 });
});
