"use calotype";
import { clamp, f32, image, pipeline, scalar, toImage, u8 } from "calotype";

const filmic = (v: number): number => clamp((v * (2.51 * v + 0.03)) / (v * (2.43 * v + 0.59) + 0.14), 0, 1);
const toSrgb = (v: number): number => (v <= 0.0031308 ? 12.92 * v : 1.055 * v ** (1 / 2.4) - 0.055);

/** Linear high-dynamic-range light to sRGB, through an exposure in stops and a filmic curve. */
export default pipeline({ src: image(f32, 3), stops: scalar(f32, 0.5) }, ({ src, stops }) =>
  toImage(u8, [src.width, src.height, 3], (x, y, c) => 255 * toSrgb(filmic(src(x, y, c) * 2 ** stops))),
);
