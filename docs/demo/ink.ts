"use calotype";
import { f32, func, image, pipeline, scalar, toImage, u8 } from "calotype";

export default pipeline({ src: image(u8, 3), ink: scalar(f32, 1) }, ({ src, ink }) => {
  const gray = func((x, y) => src(x, y, 0) + 2 * src(x, y, 1) + src(x, y, 2));
  const edge = func((x, y) => Math.hypot(gray(x + 1, y) - gray(x - 1, y), gray(x, y + 1) - gray(x, y - 1)));
  const wash = func((x, y, c) => 90 + 0.65 * src(x, y, c));
  return toImage(u8, [src.width, src.height, 3], (x, y, c) => wash(x, y, c) - ink * Math.max(edge(x, y) - 20, 0));
});
