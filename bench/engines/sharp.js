// sharp (native libvips), raw in and raw out. It allocates its own output.
import { availableParallelism } from "node:os";
import sharp from "sharp";

sharp.cache(false);
sharp.concurrency(availableParallelism()); // the default under glibc is one thread

// Its dilate is for binary images, normalise only stretches, and sharpen does a larger job, through CIELAB.
const STEPS = {
  blur: (image) => image.blur().pipelineColourspace("b-w").toColourspace("b-w"),
  gaussian: (image) => image.blur({ sigma: 2, minAmplitude: 0.01 }),
  resize: (image, { width, height }) => image.resize(width, height, { fit: "fill", kernel: "lanczos3" }),
  median: (image) => image.median(3),
};

const APPROXIMATE = {
  blur: "truncates where the workload rounds",
  gaussian: "an integer kernel, and colours weighted by alpha",
  resize: "fixed point, with 8 bits between the passes",
};

export function prepare({ name, args }) {
  if (!STEPS[name]) return undefined;
  const { data, ...raw } = args.src;
  if (name === "median" && Math.min(raw.width, raw.height) < 3) return undefined; // the window must fit
  let result;
  return {
    async run() {
      result = await STEPS[name](sharp(data, { raw }), args).raw().toBuffer();
    },
    data: () => result,
    approximate: name in APPROXIMATE,
  };
}
