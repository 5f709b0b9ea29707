import { readdirSync, readFileSync } from "node:fs";
import { transform } from "sucrase";
import * as reference from "./reference.js";

const folder = new URL("../../examples/", import.meta.url);

export const exampleNames = readdirSync(folder).flatMap((file) => /^(.*)\.ts$/.exec(file)?.[1] ?? []);

/** The example as plain JavaScript, on the reference's functions. */
export function plainPipeline(name) {
  const { code } = transform(readFileSync(new URL(`${name}.ts`, folder), "utf8"), {
    transforms: ["typescript", "imports"],
  });
  const exports = { default: undefined };
  new Function("exports", "require", code)(exports, () => reference);
  return exports.default;
}
