// wasm-vips: libvips in WebAssembly, with SIMD and threads. It allocates its own output.
import { availableParallelism } from "node:os";
import { BT709, isEven, normalizer } from "./constants.js";
import { need } from "./toolbox.js";

const vips = await need("wasm-vips")({ dynamicLibraries: [] });
let freeImages;
vips.setAutoDeleteLater(true);
vips.setDelayFunction((flush) => {
  freeImages = flush;
});
vips.Cache.max(0);
vips.concurrency(availableParallelism());

const { Image } = vips;
const INTEGER = { precision: "integer" };
const FORMATS = { Uint8Array: "uchar", Uint16Array: "ushort", Float32Array: "float" };
const load = ({ data, width, height, channels }) =>
  Image.newFromMemory(data, width, height, channels, FORMATS[data.constructor.name]);
const mask = (rows, scale = 1) => Image.newFromArray(rows, scale);

function planes({ data, width, height }) {
  const [luma, chroma] = [data.subarray(0, width * height), data.subarray(width * height)];
  return [
    load({ data: luma, width, height, channels: 1 }),
    load({ data: chroma, width: width / 2, height: height / 2, channels: 2 }),
  ];
}

const toRgb = (yuv) =>
  yuv.recomb(mask(BT709.map((row) => row.slice(0, 3)))).linear(
    [1],
    BT709.map((row) => row[3] + 0.5),
    { uchar: true },
  );

// Each entry returns the image to be written out. Casts truncate, so a half is added before them.
const STEPS = {
  blur: ({ src }) => load(src).conv(mask(Array(3).fill([1, 1, 1]), 9), INTEGER),
  gaussian: ({ src }) => load(src).gaussblur(2, { min_ampl: 0.01 }),
  median: ({ src }) => load(src).rank(3, 3, 4), // median(3) gives another rank in this version
  equalize: ({ src }) => load(src).histEqual(),
  resize: ({ src, width, height }) =>
    load(src).resize(width / src.width, { vscale: height / src.height, kernel: "lanczos3" }),
  dilate({ src }) {
    // The maximum of two shifted copies doubles the reach, and is much faster than `rank`.
    const widen = (image, dx, dy) => {
      const [width, height] = [image.width - dx, image.height - dy];
      return image.crop(0, 0, width, height).maxpair(image.crop(dx, dy, width, height));
    };
    const along = (image, x, y) => [1, 2, 4, 7].reduce((wide, k) => widen(wide, k * x, k * y), image).copyMemory();
    return along(along(load(src).embed(7, 7, src.width + 14, src.height + 14, { extend: "copy" }), 1, 0), 0, 1);
  },
  unsharp({ src, amount }) {
    const image = load(src);
    const luma = image
      .recomb(mask([[77 / 256, 150 / 256, 29 / 256]]))
      .linear([1], [0.5], { uchar: true })
      .copyMemory();
    const soft = luma.convsep(mask([[1, 4, 6, 4, 1]], 16), INTEGER);
    return image.add(luma.subtract(soft).linear([amount], [0.5])).cast("uchar");
  },
  harris({ src }) {
    const image = load(src);
    const sobel = mask(
      [
        [-1, 0, 1],
        [-2, 0, 2],
        [-1, 0, 1],
      ],
      12,
    );
    const [gx, gy] = [sobel, sobel.rot90()].map((kernel) => image.conv(kernel).copyMemory());
    const moment = (a, b) => a.multiply(b).convsep(mask([[1, 1, 1]]));
    const [xx, yy, xy] = [moment(gx, gx), moment(gy, gy), moment(gx, gy)];
    const trace = xx.add(yy);
    return xx.multiply(yy).subtract(xy.multiply(xy)).subtract(trace.multiply(trace).multiply(0.04));
  },
  nv12_to_rgba({ src }) {
    const [luma, chroma] = planes(src);
    return toRgb(luma.bandjoin(chroma.zoom(2, 2))).bandjoin(255);
  },
  preprocess({ src, side, ...statistics }) {
    const { gain, offset } = normalizer(statistics);
    // `resize` would antialias. Plain bilinear sampling is `affine`, moved to pixel centres.
    const [luma, chroma] = planes(src).map((plane) => {
      const [x, y] = [side / plane.width, side / plane.height];
      return plane.affine([x, 0, 0, y], {
        oarea: [0, 0, side, side],
        odx: (x - 1) / 2,
        ody: (y - 1) / 2,
        extend: "copy",
      });
    });
    const rgb = toRgb(luma.bandjoin(chroma)).copyMemory();
    return Image.arrayjoin(
      [0, 1, 2].map((c) => rgb.extractBand(c).linear([gain[c]], [offset[c]])),
      { across: 1 },
    );
  },
};

const APPROXIMATE = {
  blur: "a fixed-point kernel",
  gaussian: "a fixed-point kernel, with 8 bits between the passes",
  resize: "fixed point, with 8 bits between the passes",
  equalize: "truncates the curve",
  unsharp: "8-bit intermediates",
  harris: "repeats the gradients at the border, not the pixels",
  preprocess: "8-bit intermediates",
};

export function prepare({ name, args }) {
  if (!STEPS[name] || (args.src.format && !isEven(args.src))) return undefined;
  if (name === "median" && Math.min(args.src.width, args.src.height) < 3) return undefined; // the window must fit
  let result;
  return {
    run() {
      result = STEPS[name](args).writeToMemory();
      freeImages();
    },
    data: () => result,
    approximate: name in APPROXIMATE,
  };
}
