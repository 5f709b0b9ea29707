import { readdirSync, readFileSync } from "node:fs";
import { transform } from "sucrase";
import * as reference from "./reference.js";

const folder = new URL("../../examples/", import.meta.url);

export const exampleNames = readdirSync(folder).flatMap((file) => /^(.*)\.ts$/.exec(file)?.[1] ?? []);

/** A module's exports as plain JavaScript, on the reference's functions. */
export function plainModule(url) {
  const { code } = transform(readFileSync(url, "utf8"), { transforms: ["typescript", "imports"] });
  const exports = {};
  const load = (name) => (name === "calotype" ? reference : plainModule(new URL(name, url)));
  new Function("exports", "require", code)(exports, load);
  return exports;
}

export const plainPipeline = (name) => plainModule(new URL(`${name}.ts`, folder)).default;

/** The examples whose results no rounding can change. */
export const EXACT_EXAMPLES = [
  "adaptive_threshold",
  "blur",
  "box_blur",
  "dilate",
  "equalize",
  "mandelbrot",
  "median",
  "rotate90",
  "stereo",
];
