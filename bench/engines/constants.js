// Constants that several peers need in order to express the workloads.

/** BT.709 limited range to 8-bit RGB: each row holds the weights of Y, U and V, then an offset. */
export const BT709 = [
  [0, 1.5748],
  [-0.187324, -0.468124],
  [1.8556, 0],
].map(([cb, cr]) => {
  const [y, u, v] = [255 / 219, (cb * 255) / 224, (cr * 255) / 224];
  return [y, u, v, -16 * y - 128 * (u + v)];
});

/** The gain and offset per channel that take 8-bit RGB to preprocess's output. */
export const normalizer = ({ mean, deviation }) => ({
  gain: Array.from(deviation.data, (d) => 1 / (255 * d)),
  offset: Array.from(deviation.data, (d, c) => -mean.data[c] / d),
});

/** develop's tone curve, for every 16-bit value. */
export const toneCurve = (gamma) =>
  Uint8Array.from({ length: 65536 }, (_, v) => 0.5 + 255 * Math.min(v / 1023, 1) ** (1 / gamma));

export const isEven = ({ width, height }) => width % 2 === 0 && height % 2 === 0;
