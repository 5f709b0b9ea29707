// Where the peers' packages and builds live.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

export const cache = resolve(process.env.CALOTYPE_PEERS ?? join(homedir(), ".cache", "calotype-peers"));
export const need = createRequire(join(cache, "index.js"));

/** A path that `setup` makes, for each engine that is no dependency of calotype. */
const PROOFS = {
  halide: process.env.HALIDE_ROOT ?? "/usr/include/halide14",
  libyuv: "/usr/share/doc/libyuv0",
  ffmpeg: "/usr/bin/ffmpeg",
  opencv: "conda/include/opencv5",
  blas: "conda/lib/libopenblas.so.0",
  opencvjs: "node_modules/@techstark/opencv-js",
  wasmvips: "node_modules/wasm-vips",
  tfjs: "node_modules/@tensorflow/tfjs-backend-wasm",
};

export const isInstalled = (engine) => !(engine in PROOFS) || existsSync(resolve(cache, PROOFS[engine]));
