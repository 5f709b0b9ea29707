// Debian's libyuv. It has no threads of its own, so a large frame is converted as two halves at once.
import { promisify } from "node:util";
import koffi from "koffi";

const SPLIT_ABOVE = 1_000_000;

export function prepare({ name, args: { src }, output }) {
  if (name !== "nv12_to_rgba") return undefined;
  const yuv = koffi.load("libyuv.so.0");
  // libyuv's ARGB is BGRA in memory. Swapping U with V, in the frame and in the matrix, gives RGBA.
  const convert = yuv.func("int NV21ToARGBMatrix(void *, int, void *, int, void *, int, void *, int, int)");
  const matrix = yuv.symbol("kYvuH709Constants", "void *");
  const { data, width, height } = src;
  const result = new Uint8Array(output.length);
  const stride = width + (width % 2);
  const rows = (from, to) => {
    const [luma, chroma] = [data.subarray(from * width), data.subarray(width * height + (from / 2) * stride)];
    return [luma, width, chroma, stride, result.subarray(4 * from * width), 4 * width, matrix, width, to - from];
  };
  const middle = 2 * (height >> 2);
  const [whole, top, bottom] = [rows(0, height), rows(0, middle), rows(middle, height)];
  const convertElsewhere = promisify(convert.async);
  return {
    run:
      width * height > SPLIT_ABOVE
        ? () => Promise.all([convertElsewhere(...top), convert(...bottom)])
        : () => convert(...whole),
    data: () => result,
    approximate: true, // 6-bit coefficients, with blue's capped at 2 where BT.709 has 2.11
  };
}
