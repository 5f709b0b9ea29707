import { compileTraced } from "../api/compile.ts";
import type { OutputTree } from "../base/signature.ts";
import type { FrameFormatName } from "../formats/frames.ts";
import { convertPicture, hasAlpha, isOpaque, type Picture } from "../io/picture.ts";
import { isVideoName, sinkFor } from "../io/video/files.ts";
import { isPictureName, pictureWriter } from "../io/write-picture.ts";
import { loadProgram } from "./load-pipeline.ts";
import { argumentsFrom } from "./operands.ts";
import { pictureTypeOf } from "./picture-type.ts";
import { warn } from "./report.ts";
import { type CompileFlags, settingsFromFlags } from "./settings.ts";
import { Sources } from "./sources.ts";
import { Conversions, type Kind, pictureTypeFor, reusing } from "./video/conversions.ts";
import { chromaFrom, overridesFrom, parseFormat, type VideoFlags } from "./video/flags.ts";
import { checkOutputFormat, type VideoJob, writeVideo } from "./video/write.ts";

export interface RunOptions extends CompileFlags, VideoFlags {
  readonly output: string;
}

const kindOf = (output: OutputTree): Kind =>
  output.kind === "frame" ? (output.format as FrameFormatName) : pictureTypeOf(output, "The result");

export async function runCommand(file: string, operands: string[], { output, ...flags }: RunOptions): Promise<void> {
  const settings = await settingsFromFlags(flags);
  const format = parseFormat("output-format", flags.outputFormat);
  const conversions = new Conversions(settings, chromaFrom(flags));
  const overrides = overridesFrom(flags);
  const { traced, tracedFor } = await loadProgram(file);
  const sources = new Sources(traced.signature, overrides, conversions);
  try {
    const args = await argumentsFrom(operands, traced.signature.inputs, sources.load);
    const variant = tracedFor(args);
    const kind = kindOf(variant.signature.output);
    let write: (job: VideoJob) => Promise<void>;
    if (!isPictureName(output) && (sources.videos.length > 0 || isVideoName(output) || flags.raw)) {
      const sink = sinkFor(output, { raw: flags.raw, ffmpegOptions: flags.ffmpeg?.match(/\S+/g) ?? [] }, warn);
      checkOutputFormat(sink, format);
      write = (job) => writeVideo(job, sink, format);
    } else {
      const writePicture = pictureWriter(output, warn);
      write = async (job) => writePicture(await pictureOf(job));
    }
    const run = reusing(await compileTraced(variant, settings));
    await write({ sources, conversions, kind, compute: () => run(args) });
  } finally {
    sources.close();
  }
}

async function pictureOf({ sources, conversions, kind, compute }: VideoJob): Promise<Picture> {
  const result = await compute();
  const type = typeof kind === "string" ? pictureTypeFor(kind) : kind;
  const { data, width, height } =
    typeof kind === "string" ? await (await conversions.between(kind, type))(result) : result;
  if (await sources.advance()) warn("An image file holds only the video's first frame.");
  return withAlphaOf(sources.unseenAlpha, { element: type.element, channels: type.channels, data, width, height });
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
