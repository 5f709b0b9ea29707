import { compileTraced } from "../api/compile.ts";
import { convertPicture, hasAlpha, isOpaque, type Picture } from "../io/picture.ts";
import { readPicture } from "../io/read-picture.ts";
import { pictureWriter } from "../io/write-picture.ts";
import { loadPipeline } from "./load-pipeline.ts";
import { argumentsFrom } from "./operands.ts";
import { pictureTypeOf } from "./picture-type.ts";
import { warn } from "./report.ts";
import { type CompileFlags, settingsFromFlags } from "./settings.ts";

export interface RunOptions extends CompileFlags {
  readonly output: string;
}

export async function runCommand(file: string, operands: string[], { output, ...flags }: RunOptions): Promise<void> {
  const write = pictureWriter(output, warn);
  const settings = await settingsFromFlags(flags);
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

/** Passes the first image's alpha around a pipeline that never saw it. */
function withAlphaOf(source: Picture | undefined, result: Picture): Picture {
  if (source === undefined) return result;
  if (!hasAlpha(result) && source.width === result.width && source.height === result.height) {
    return convertPicture(result, result.element, result.channels + 1, source);
  }
  if (!isOpaque(source)) warn("The input's transparency is lost. Declare the input with an alpha channel to keep it.");
  return result;
}
