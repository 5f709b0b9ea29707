"use calotype";
import { f32, image, mix, pipeline, scalar, toImage, u8 } from "calotype";

/** Corrects a lens's radial distortion, with bilinear taps. */
export default pipeline({ src: image(u8, 3), k1: scalar(f32, -0.12), k2: scalar(f32, 0.03) }, ({ src, k1, k2 }) => {
  const [centreX, centreY] = [(src.width - 1) / 2, (src.height - 1) / 2];
  const corner = Math.hypot(src.width, src.height) / 2;
  return toImage(u8, [src.width, src.height, 3], (x, y, c) => {
    const [dx, dy] = [x - centreX, y - centreY];
    const r2 = (dx * dx + dy * dy) / (corner * corner);
    const stretch = 1 + k1 * r2 + k2 * r2 * r2;
    const [u, v] = [centreX + dx * stretch, centreY + dy * stretch];
    const [left, top] = [Math.floor(u), Math.floor(v)];
    const row = (j: number): number => mix(src(left, j, c), src(left + 1, j, c), u - left);
    return mix(row(top), row(top + 1), v - top);
  });
});
