"use calotype";
import { clamp, type Func, f32, func, image, mix, pipeline, scalar, toImage, u8 } from "calotype";

const LEVELS = 6;
const TONES = 8;

function halve(f: Func): Func {
  const taps = (at: Func): number => (at(-1) + at(2) + 3 * (at(0) + at(1))) / 8;
  const rows = func((x, y, ...rest) => taps((k) => f(x, 2 * y + k, ...rest)));
  return func((x, y, ...rest) => taps((k) => rows(2 * x + k, y, ...rest)));
}

function double(f: Func): Func {
  const taps = (i: number, at: Func): number => mix(at((i - 1) >> 1), at((i + 1) >> 1), i & 1 ? 0.25 : 0.75);
  const columns = func((x, y, ...rest) => taps(x, (i) => f(i, y, ...rest)));
  return func((x, y, ...rest) => taps(y, (j) => columns(x, j, ...rest)));
}

function pyramid(base: Func): Func[] {
  const levels = [base];
  while (levels.length < LEVELS) levels.push(halve(levels[levels.length - 1]));
  return levels;
}

/** Local contrast enhancement with fast local Laplacian filters (Aubry et al., 2014). */
export default pipeline({ src: image(u8, 3), boost: scalar(f32, 1) }, ({ src, boost }) => {
  const luma = func((x, y) => (77 * src(x, y, 0) + 150 * src(x, y, 1) + 29 * src(x, y, 2) + 128) >> 8);
  const curve = func((value, tone) => {
    const distance = (value / 255) * (TONES - 1) - tone;
    return value / 255 + (boost / (TONES - 1)) * distance * Math.exp(-(distance ** 2) / 2);
  });
  const guide = pyramid(func((x, y) => luma(x, y) / 255));
  const toned = pyramid(func((x, y, tone) => curve(luma(x, y), tone)));

  const rebuild = (level: number): Func => {
    const top = level === LEVELS - 1;
    const blurred: Func = top ? () => 0 : double(toned[level + 1]);
    const coarser: Func = top ? () => 0 : double(rebuild(level + 1));
    return func((x, y) => {
      const position = guide[level](x, y) * (TONES - 1);
      const tone = clamp(Math.floor(position), 0, TONES - 2);
      const detail = (t: number): number => toned[level](x, y, t) - blurred(x, y, t);
      return coarser(x, y) + mix(detail(tone), detail(tone + 1), position - tone);
    });
  };
  const result = rebuild(0);
  const gain = func((x, y) => (result(x, y) + 0.01) / (guide[0](x, y) + 0.01));
  return toImage(u8, [src.width, src.height, 3], (x, y, c) => src(x, y, c) * gain(x, y));
});
