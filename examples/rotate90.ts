"use calotype";
import { image, pipeline, toImage, u8 } from "calotype";

/** A quarter turn clockwise. */
export default pipeline({ src: image(u8, 4) }, ({ src }) =>
  toImage(u8, [src.height, src.width, 4], (x, y) => src(y, src.height - 1 - x)),
);
