"use calotype";
import { func, image, pipeline, scalar, toImage, u8 } from "calotype";

const KERNEL = [
  [-1, 0, 1],
  [-2, 0, 2],
  [-1, 0, 1],
];

/** The Sobel gradient's magnitude, with weak edges set to black. */
export default pipeline({ src: image(u8), threshold: scalar(u8, 60) }, ({ src, threshold }) => {
  const gradient = func((x, y) => {
    let [gx, gy] = [0, 0];
    for (let j = 0; j < 3; j++) {
      for (let i = 0; i < 3; i++) {
        gx += KERNEL[j][i] * src(x + i - 1, y + j - 1);
        gy += KERNEL[i][j] * src(x + i - 1, y + j - 1);
      }
    }
    return [gx, gy];
  });
  return toImage(u8, [src.width, src.height], (x, y) => {
    const [gx, gy] = gradient(x, y);
    const magnitude = Math.sqrt(gx * gx + gy * gy);
    return magnitude > threshold ? magnitude : 0;
  });
});
