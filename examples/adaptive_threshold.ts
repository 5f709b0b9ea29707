"use calotype";
import { i32, image, pipeline, range, scalar, scan, toImage, u8 } from "calotype";

/** Binarizes a scanned page: black is whatever lies 15% below the mean around it, found with an integral image. */
export default pipeline({ src: image(u8), radius: scalar(i32, 15, { min: 1, max: 500 }) }, ({ src, radius }) => {
  const rows = scan({
    axis: 0,
    over: range(src.width + 1),
    first: () => 0,
    next: (before, x, y) => before + src(x - 1, y),
  });
  const integral = scan({
    axis: 1,
    over: range(src.height + 1),
    first: () => 0,
    next: (above, x, y) => above + rows(x, y - 1),
  });
  return toImage(u8, [src.width, src.height], (x, y) => {
    const [left, right] = [Math.max(x - radius, 0), Math.min(x + radius + 1, src.width)];
    const [top, bottom] = [Math.max(y - radius, 0), Math.min(y + radius + 1, src.height)];
    const total = integral(right, bottom) - integral(left, bottom) - integral(right, top) + integral(left, top);
    return 100 * src(x, y) * (right - left) * (bottom - top) < 85 * total ? 0 : 255;
  });
});
