"use calotype";
import { f32, image, mix, pipeline, scalar, toImage, u8 } from "calotype";

/** Turns an RGBA image about its centre by any angle, with bilinear taps and clear corners. */
export default pipeline({ src: image(u8, 4), degrees: scalar(f32, 7) }, ({ src, degrees }) => {
  const padded = src.edge(0);
  const angle = (degrees * Math.PI) / 180;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const [centreX, centreY] = [(src.width - 1) / 2, (src.height - 1) / 2];
  return toImage(u8, [src.width, src.height, 4], (x, y, c) => {
    const u = centreX + (x - centreX) * cos - (y - centreY) * sin;
    const v = centreY + (x - centreX) * sin + (y - centreY) * cos;
    const [left, top] = [Math.floor(u), Math.floor(v)];
    const row = (j: number): number => mix(padded(left, j, c), padded(left + 1, j, c), u - left);
    return mix(row(top), row(top + 1), v - top);
  });
});
