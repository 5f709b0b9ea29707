"use calotype";
import { i32, image, mix, pipeline, scalar, toImage, u8 } from "calotype";

/** Bilinear resize of an RGBA image to a size chosen at run time. */
export default pipeline({ src: image(u8, 4), width: scalar(i32), height: scalar(i32) }, ({ src, width, height }) =>
  toImage(
    u8,
    [width, height, 4],
    (x, y, c) => {
      const u = ((x + 0.5) * src.width) / width - 0.5;
      const v = ((y + 0.5) * src.height) / height - 0.5;
      const [left, top] = [Math.floor(u), Math.floor(v)];
      const row = (j: number): number => mix(src(left, j, c), src(left + 1, j, c), u - left);
      return mix(row(top), row(top + 1), v - top);
    },
    { tolerance: 1 },
  ),
);
