"use calotype";
import { clamp, f32, func, i16, image, pipeline, type ScalarInput, scalar, toImage, u8, u16 } from "calotype";

const WHITE = 1023;
const row = (): ScalarInput<undefined>[] => [scalar(i16), scalar(i16), scalar(i16)];

/** Develops a 10-bit RGGB raw: hot-pixel removal, demosaicing, a colour matrix in 1/256ths and a tone curve. */
export default pipeline(
  { raw: image(u16), camera: { matrix: [row(), row(), row()], gamma: scalar(f32, 2.2) } },
  ({ raw, camera }) => {
    const mirrored = raw.edge("mirror");
    const sensor = func((x, y) => Math.min(mirrored(x, y), WHITE));
    const clean = func((x, y) =>
      Math.min(sensor(x, y), Math.max(sensor(x - 2, y), sensor(x + 2, y), sensor(x, y - 2), sensor(x, y + 2))),
    );
    const rgb = func((x, y) => {
      const here = clean(x, y);
      const beside = (clean(x - 1, y) + clean(x + 1, y) + 1) >> 1;
      const above = (clean(x, y - 1) + clean(x, y + 1) + 1) >> 1;
      const cross = (beside + above + 1) >> 1;
      const corners = (clean(x - 1, y - 1) + clean(x + 1, y - 1) + clean(x - 1, y + 1) + clean(x + 1, y + 1) + 2) >> 2;
      if (y % 2 === 0) return x % 2 === 0 ? [here, cross, corners] : [beside, here, above];
      return x % 2 === 0 ? [above, here, beside] : [corners, cross, here];
    });
    const tone = func((v) => u8(255 * (v / WHITE) ** (1 / camera.gamma)));
    return toImage(u8, [raw.width, raw.height, 3], (x, y) => {
      const [r, g, b] = rgb(x, y);
      return camera.matrix.map(([kr, kg, kb]) => tone(clamp((kr * r + kg * g + kb * b + 128) >> 8, 0, WHITE)));
    });
  },
);
