"use calotype";
import { func, image, pipeline, toFrame, u8 } from "calotype";

const luma = ([r, g, b]: number[]): number => 0.2126 * r + 0.7152 * g + 0.0722 * b;

/** RGB to BT.709 limited-range video, with chroma averaged over each 2×2 block. */
export default pipeline({ src: image(u8, 3) }, ({ src }) => {
  const block = func((x, y) =>
    [0, 1, 2].map(
      (c) =>
        (src(2 * x, 2 * y, c) + src(2 * x + 1, 2 * y, c) + src(2 * x, 2 * y + 1, c) + src(2 * x + 1, 2 * y + 1, c)) / 4,
    ),
  );
  return toFrame(
    "I420",
    [src.width, src.height],
    {
      y: (x, y) => 16 + (219 / 255) * luma(src(x, y)),
      u: (x, y) => 128 + ((224 / 255) * (block(x, y)[2] - luma(block(x, y)))) / 1.8556,
      v: (x, y) => 128 + ((224 / 255) * (block(x, y)[0] - luma(block(x, y)))) / 1.5748,
      colorSpace: { matrix: "bt709", fullRange: false, siting: "center" },
    },
    { tolerance: 1 },
  );
});
