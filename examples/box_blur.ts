"use calotype";
import { func, i32, image, pipeline, scalar, toImage, u8 } from "calotype";

/** A box blur whose radius is chosen at run time. */
export default pipeline({ src: image(u8, 3), radius: scalar(i32, 8, { min: 0, max: 100 }) }, ({ src, radius }) => {
  const across = func((x, y, c) => {
    let total = 0;
    for (let i = -radius; i <= radius; i++) total += src(x + i, y, c);
    return total;
  });
  return toImage(u8, [src.width, src.height, 3], (x, y, c) => {
    let total = 0;
    for (let j = -radius; j <= radius; j++) total += across(x, y + j, c);
    return total / (2 * radius + 1) ** 2;
  });
});
