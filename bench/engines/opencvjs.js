// OpenCV.js, as @techstark/opencv-js ships it: one thread and no SIMD, like the other builds on npm.
import { BT709, isEven, normalizer, toneCurve } from "./constants.js";
import { need } from "./toolbox.js";

const cv = await need("@techstark/opencv-js");
const { BORDER_REPLICATE: CLAMP } = cv;
const CENTRE = new cv.Point(-1, -1);
const square = (side) => new cv.Size(side, side);
const mats = (count) => Array.from({ length: count }, () => new cv.Mat());
const view = (mat) => (mat.depth() === cv.CV_32F ? mat.data32F : mat.depth() === cv.CV_16U ? mat.data16U : mat.data);
const DEPTHS = { Uint8Array: cv.CV_8U, Uint16Array: cv.CV_16U, Float32Array: cv.CV_32F };

function vector(parts) {
  const list = new cv.MatVector();
  for (const part of parts) list.push_back(part);
  return list;
}

function sweepBothWays(mat, rate) {
  const rows = Array.from({ length: mat.rows }, (_, y) => mat.row(y));
  return () => {
    for (let y = 1; y < rows.length; y++) cv.addWeighted(rows[y - 1], 1 - rate, rows[y], rate, 0, rows[y]);
    for (let y = rows.length - 2; y >= 0; y--) cv.addWeighted(rows[y + 1], 1 - rate, rows[y], rate, 0, rows[y]);
  };
}

// Each entry takes the arguments, with images and arrays as Mats, and returns the step that fills `out`.
// This build lacks fastNlMeansDenoising and cannot assemble a network; on resize, see opencv.js.
const STEPS = {
  blur:
    ({ src }, out) =>
    () =>
      cv.blur(src, out, square(3), CENTRE, CLAMP),
  harris:
    ({ src }, out) =>
    () =>
      cv.cornerHarris(src, out, 3, 3, 0.04, CLAMP),
  median:
    ({ src }, out) =>
    () =>
      cv.medianBlur(src, out, 3),
  equalize:
    ({ src }, out) =>
    () =>
      cv.equalizeHist(src, out),
  nv12_to_rgba:
    ({ src }, out) =>
    () =>
      cv.cvtColor(src, out, cv.COLOR_YUV2RGBA_NV12),
  gaussian({ src }, out) {
    // Without SIMD this is faster than GaussianBlur's fixed-point path.
    const bell = cv.matFromArray(
      13,
      1,
      cv.CV_32F,
      Array.from({ length: 13 }, (_, i) => Math.exp(-((i - 6) ** 2) / 8)),
    );
    cv.normalize(bell, bell, 1, 0, cv.NORM_L1);
    return () => cv.sepFilter2D(src, out, -1, bell, bell, CENTRE, 0, CLAMP);
  },
  dilate({ src }, out) {
    const element = cv.getStructuringElement(cv.MORPH_RECT, square(15));
    return () => cv.dilate(src, out, element);
  },
  unsharp({ src, amount }, out) {
    const [luma, soft, spread, everywhere] = mats(4);
    const detail = new cv.Mat(src.rows, src.cols, cv.CV_16S);
    const thrice = vector([detail, detail, detail]);
    return () => {
      cv.cvtColor(src, luma, cv.COLOR_RGB2GRAY);
      cv.GaussianBlur(luma, soft, square(5), 0, 0, CLAMP);
      cv.addWeighted(luma, amount, soft, -amount, 0, detail, cv.CV_16S);
      cv.merge(thrice, spread);
      cv.add(src, spread, out, everywhere, cv.CV_8U);
    };
  },
  iir_blur({ src, rate }, out) {
    const turned = new cv.Mat(src.cols, src.rows, cv.CV_32F);
    const [down, across] = [sweepBothWays(src, rate), sweepBothWays(turned, rate)];
    return () => {
      down();
      cv.transpose(src, turned);
      across();
      cv.transpose(turned, out);
    };
  },
  develop({ raw, camera }, out) {
    const [clean, rgb, graded] = mats(3);
    const neighbours = cv.matFromArray(
      5,
      5,
      cv.CV_8U,
      Array.from({ length: 25 }, (_, i) => Number([2, 10, 14, 22].includes(i))),
    );
    const white = cv.matFromArray(1, 1, cv.CV_64F, [1023]);
    const matrix = cv.matFromArray(
      3,
      3,
      cv.CV_32F,
      camera.matrix.flat().map((k) => k / 256),
    );
    const curve = cv.matFromArray(1, 65536, cv.CV_8U, toneCurve(camera.gamma));
    return () => {
      cv.dilate(raw, clean, neighbours, CENTRE, 1, cv.BORDER_REFLECT_101);
      cv.min(raw, clean, clean);
      cv.min(clean, white, clean);
      cv.demosaicing(clean, rgb, cv.COLOR_BayerRGGB2RGB);
      cv.transform(rgb, graded, matrix);
      cv.LUT(graded, curve, out);
    };
  },
  matmul({ a, b }, out) {
    const none = new cv.Mat();
    return () => cv.gemm(a, b, 1, none, 0, out);
  },
  preprocess({ src, side, ...statistics }, out) {
    const { gain, offset } = normalizer(statistics);
    const height = (2 * src.rows) / 3;
    const luma = src.rowRange(0, height);
    const chroma = new cv.Mat(height / 2, src.cols / 2, cv.CV_8UC2, src.ptr(height).byteOffset, src.cols);
    const matrix = cv.matFromArray(3, 4, cv.CV_32F, BT709.flat());
    const bytes = () => new cv.Mat(side, side, cv.CV_8U);
    const [y, uv, yuv, rgb] = [bytes(), new cv.Mat(side, side, cv.CV_8UC2), ...mats(2)];
    const planes = [bytes(), bytes(), bytes()];
    const [before, after] = [vector([y, uv]), vector(planes)];
    out.create(3 * side, side, cv.CV_32F);
    const results = planes.map((_, c) => out.rowRange(c * side, (c + 1) * side));
    return () => {
      cv.resize(luma, y, square(side));
      cv.resize(chroma, uv, square(side));
      cv.merge(before, yuv);
      cv.transform(yuv, rgb, matrix);
      cv.split(rgb, after);
      for (const [c, plane] of planes.entries()) plane.convertTo(results[c], cv.CV_32F, gain[c], offset[c]);
    };
  },
};

// For the reasons given in opencv.js.
const APPROXIMATE = ["unsharp", "harris", "equalize", "develop", "nv12_to_rgba", "preprocess"];

export function prepare({ name, args, output }) {
  if (!STEPS[name] || (args.src?.format && !isEven(args.src))) return undefined;
  const inputs = [];
  const bind = (value) => {
    const { data, shape, format, width, height, channels = 1 } = value;
    if (!data || shape?.length === 1) return value;
    const [rows, columns] = shape ?? [format ? (3 * height) / 2 : height, width];
    const mat = new cv.Mat(rows, columns, DEPTHS[data.constructor.name] + (channels - 1) * cv.CV_8UC2);
    inputs.push([mat, data]);
    return mat;
  };
  const out = new cv.Mat();
  const step = STEPS[name](Object.fromEntries(Object.entries(args).map(([key, value]) => [key, bind(value)])), out);
  const result = new output.Storage(output.length);
  return {
    run() {
      for (const [mat, data] of inputs) view(mat).set(data);
      step();
      result.set(view(out));
    },
    data: () => result,
    approximate: APPROXIMATE.includes(name),
  };
}
