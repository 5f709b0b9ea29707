"use calotype";
import { clamp, f32, image, mix, pipeline, scalar, toImage, u8 } from "calotype";

const chroma = ([r, g, b]: number[]): number[] => [-0.169 * r - 0.331 * g + 0.5 * b, 0.5 * r - 0.419 * g - 0.081 * b];
const [KEY_U, KEY_V] = chroma([0, 177, 64]);

/** Replaces a green screen with a backdrop, with a soft edge and the green spill removed. */
export default pipeline(
  { src: image(u8, 4), backdrop: image(u8, 4), near: scalar(f32, 50), far: scalar(f32, 90) },
  ({ src, backdrop, near, far }) =>
    toImage(u8, [src.width, src.height, 4], (x, y) => {
      const [r, g, b] = src(x, y);
      const [u, v] = chroma([r, g, b]);
      const keep = clamp((Math.sqrt((u - KEY_U) ** 2 + (v - KEY_V) ** 2) - near) / (far - near), 0, 1);
      const subject = [r, Math.min(g, Math.max(r, b)), b];
      return [...subject.map((value, c) => mix(backdrop(x, y, c), value, keep)), 255];
    }),
);
