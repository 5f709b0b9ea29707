"use calotype";
import { f32, image, pipeline, scalar, toImage, u8 } from "calotype";

/** Hue is in sixths of a turn. */
function toHsv([r, g, b]: number[]): number[] {
  const value = Math.max(r, g, b);
  const chroma = value - Math.min(r, g, b);
  if (chroma === 0) return [0, 0, value];
  let hue: number;
  if (value === r) hue = (g - b) / chroma;
  else if (value === g) hue = 2 + (b - r) / chroma;
  else hue = 4 + (r - g) / chroma;
  return [hue, chroma / value, value];
}

function toRgb(hue: number, saturation: number, value: number): number[] {
  const sector = Math.floor(hue);
  const low = value * (1 - saturation);
  const falling = value * (1 - saturation * (hue - sector));
  const rising = value * (1 - saturation * (1 - (hue - sector)));
  switch (sector) {
    case 0:
      return [value, rising, low];
    case 1:
      return [falling, value, low];
    case 2:
      return [low, value, rising];
    case 3:
      return [low, falling, value];
    case 4:
      return [rising, low, value];
    default:
      return [value, low, falling];
  }
}

/** Turns each pixel's hue and scales its saturation. */
export default pipeline(
  { src: image(u8, 3), degrees: scalar(f32, 25), gain: scalar(f32, 1.3) },
  ({ src, degrees, gain }) =>
    toImage(u8, [src.width, src.height, 3], (x, y) => {
      const [hue, saturation, value] = toHsv(src(x, y));
      return toRgb((hue + degrees / 60 + 12) % 6, Math.min(saturation * gain, 1), value);
    }),
);
