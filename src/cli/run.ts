import { compileTraced } from "../api/compile.ts";
import { settingsFrom } from "../api/options.ts";
import type { ImageSignature, OutputSignature } from "../base/signature.ts";
import { convertPicture, hasAlpha, isOpaque, isPictureType, type Picture } from "../io/picture.ts";
import { readPicture } from "../io/read-picture.ts";
import { pictureWriter } from "../io/write-picture.ts";
import { refuse } from "../runtime/refusals.ts";
import { loadPipeline } from "./load-pipeline.ts";
import { argumentsFrom } from "./operands.ts";

export interface RunOptions {
  readonly output: string;
  readonly target: string;
}

export async function runCommand(file: string, operands: string[], { output, target }: RunOptions): Promise<void> {
  const write = pictureWriter(output, warn);
  const settings = settingsFrom({ target });
  const traced = await loadPipeline(file);
  const { signature } = traced;
  const { element } = pictureTypeOf(signature.output, "The result");

  const unseenAlphas: (Picture | undefined)[] = [];
  const args = await argumentsFrom(operands, signature.inputs, async (path, input, name) => {
    const type = pictureTypeOf(input, name);
    const picture = await readPicture(path, warn);
    const converted = convertPicture(picture, type.element, type.channels);
    unseenAlphas.push(hasAlpha(picture) && !hasAlpha(converted) ? picture : undefined);
    return converted;
  });

  const run = await compileTraced<unknown, Omit<Picture, "element">>(traced, settings);
  await write(withAlphaOf(unseenAlphas[0], { ...(await run(args)), element }));
}

function warn(message: string): void {
  console.error(`calotype: warning: ${message}`);
}

function pictureTypeOf(type: ImageSignature | OutputSignature, name: string): Pick<Picture, "element" | "channels"> {
  if (type.kind === "image" && isPictureType(type)) return type;
  const given = type.kind === "image" ? `a ${type.channels}-channel ${type.element} image` : `of kind ${type.kind}`;
  refuse(
    "not-a-picture",
    `${name} is ${given}, which no image file holds.`,
    "Use an image of u8, u16, f32 or f64 with 1 to 4 channels, or call the pipeline from code.",
  );
}

/** Passes the first image's alpha around a pipeline that never saw it. */
function withAlphaOf(source: Picture | undefined, result: Picture): Picture {
  if (source === undefined) return result;
  if (!hasAlpha(result) && source.width === result.width && source.height === result.height) {
    return convertPicture(result, result.element, result.channels + 1, source);
  }
  if (!isOpaque(source)) warn("The input's transparency is lost. Declare the input with an alpha channel to keep it.");
  return result;
}
