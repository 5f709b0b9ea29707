// Native OpenCV from conda-forge, through opencv.cpp. By default the work is shared out in bands of rows where
// that is faster; the variant `whole` gives each call the whole image, as a user of JavaScript bindings would.
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import koffi from "koffi";
import { BT709, isEven, normalizer, toneCurve } from "./constants.js";
import { cache } from "./toolbox.js";

const lib = join(cache, "conda", "lib");

// OpenCV needs a newer C++ runtime than the one that Node has loaded, so start again with that one.
// The two OpenBLAS settings would keep gemm from choosing its own kernel.
const runtime = join(lib, "libstdc++.so.6");
if (process.env.LD_PRELOAD !== runtime) {
  const { OPENBLAS_CORETYPE, OPENBLAS_L2_SIZE, ...env } = process.env;
  const command = [...process.execArgv, ...process.argv.slice(1)];
  process.exit(
    spawnSync(process.execPath, command, { stdio: "inherit", env: { ...env, LD_PRELOAD: runtime } }).status ?? 1,
  );
}

const source = fileURLToPath(new URL("opencv.cpp", import.meta.url));
const built = join(lib, `shim-${createHash("sha1").update(readFileSync(source)).digest("hex").slice(0, 12)}.so`);
if (!existsSync(built)) {
  const link = [
    `-L${lib}`,
    `-Wl,-rpath,${lib}`,
    ...["core", "imgproc", "photo", "dnn"].map((name) => `-lopencv_${name}`),
  ];
  execFileSync("g++", [
    "-std=c++17",
    "-O2",
    "-shared",
    "-fPIC",
    `-I${lib}/../include/opencv5`,
    source,
    ...link,
    "-o",
    built,
  ]);
}
const shim = koffi.load(built);

const floats = (...values) => Float32Array.from(values.flat(2));

// For each workload: the main input, and what its function takes after (input, output, width, height).
// There is no resize: OpenCV's Lanczos does not antialias, and INTER_AREA is a much smaller filter.
const CALLS = {
  blur: ({ src }) => [src],
  gaussian: ({ src }) => [src],
  unsharp: ({ src, amount }) => [src, floats(amount)],
  harris: ({ src }) => [src],
  median: ({ src }) => [src],
  dilate: ({ src }) => [src],
  equalize: ({ src }) => [src],
  nl_means: ({ src, strength }) => [src, floats(strength)],
  iir_blur: ({ src, rate }) => [src, floats(rate)],
  develop: ({ raw, camera }) => [raw, floats(camera.matrix).map((k) => k / 256), toneCurve(camera.gamma)],
  nv12_to_rgba: ({ src }) => isEven(src) && [src],
  preprocess({ src, side, ...statistics }) {
    const { gain, offset } = normalizer(statistics);
    return isEven(src) && [src, side, floats(BT709), floats(gain), floats(offset)];
  },
  conv_layer: ({ src, filter, bias }) => [src, filter.data, bias.data],
  matmul: ({ a, b }) => [a, b.data, b.shape[1]],
};

const APPROXIMATE = {
  unsharp: "OpenCV's luma weights, and 8-bit intermediates",
  harris: "repeats the gradients at the border, not the pixels",
  equalize: "maps the darkest level to zero",
  nl_means: "quantized weights and a mirrored border",
  develop: "its own rounding and border in demosaicing",
  nv12_to_rgba: "BT.601 only: the same arithmetic with other constants",
  preprocess: "8-bit intermediates",
};

export function prepare({ name, args, output }, variant) {
  const [input, ...rest] = CALLS[name]?.(args) || [];
  if (!input) return undefined;
  const [height, width] = input.shape ?? [input.height, input.width];
  const result = new output.Storage(output.length);
  const operands = [input.data, result, width, height, ...rest];
  const call = shim.func(
    `run_${name}`,
    "void",
    operands.map((operand) => (typeof operand === "number" ? "int" : "void *")),
  );
  shim.func("void set_banded(int)")(Number(variant !== "whole"));
  return { run: () => call(...operands), data: () => result, approximate: name in APPROXIMATE };
}
