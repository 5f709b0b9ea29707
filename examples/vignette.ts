"use calotype";
import { clamp, f32, image, pipeline, scalar, toImage, u8 } from "calotype";

function smoothstep(from: number, to: number, v: number): number {
  const t = clamp((v - from) / (to - from), 0, 1);
  return t * t * (3 - 2 * t);
}

/** Darkens an RGBA image towards its corners. */
export default pipeline({ src: image(u8, 4), strength: scalar(f32, 0.7) }, ({ src, strength }) =>
  toImage(u8, [src.width, src.height, 4], (x, y) => {
    const distance = Math.hypot((x + 0.5) / src.width - 0.5, (y + 0.5) / src.height - 0.5);
    const light = 1 - strength * smoothstep(0.25, 0.7, distance);
    const [r, g, b, a] = src(x, y);
    return [r * light, g * light, b * light, a];
  }),
);
