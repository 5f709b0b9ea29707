"use calotype";
import { image, pipeline, toImage, u8 } from "calotype";

/** Lays one RGBA image over another. Neither is premultiplied. */
export default pipeline({ top: image(u8, 4), bottom: image(u8, 4) }, ({ top, bottom }) =>
  toImage(u8, [top.width, top.height, 4], (x, y) => {
    const [over, under] = [top(x, y), bottom(x, y)];
    const cover = over[3] / 255;
    const through = (under[3] / 255) * (1 - cover);
    const alpha = cover + through;
    if (alpha === 0) return [0, 0, 0, 0];
    return [...[0, 1, 2].map((c) => (over[c] * cover + under[c] * through) / alpha), 255 * alpha];
  }),
);
