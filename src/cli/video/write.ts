import progress from "cli-progress";
import { type ColorSpace, completeColorSpace, type FullColorSpace } from "../../formats/color.ts";
import { FRAME_FORMATS, type FrameFormatName, lossesBetween, nearestFormat } from "../../formats/frames.ts";
import type { VideoSink } from "../../io/video/files.ts";
import type { VideoStream } from "../../io/video/video.ts";
import { refuse } from "../../runtime/refusals.ts";
import { warn } from "../report.ts";
import type { Sources } from "../sources.ts";
import { type Conversions, colorsLike, type Kind, pictureTypeFor, type Still } from "./conversions.ts";

export interface VideoJob {
  readonly sources: Sources;
  readonly conversions: Conversions;
  /** Runs the pipeline on the sources' current frames. */
  compute(): Promise<Still>;
  readonly kind: Kind;
}

export function checkOutputFormat({ formats }: VideoSink, format: FrameFormatName | undefined): void {
  if (format === undefined || formats.includes(format)) return;
  refuse(
    "bad-option",
    `The output cannot hold ${format}.`,
    `Choose one of ${formats.join(", ")}, or write raw frames.`,
  );
}

/** A frame keeps its format where it can. RGB goes back to the input's. */
function formatFor(kind: Kind, { formats, keepsRgb }: VideoSink, input: VideoStream | undefined): FrameFormatName {
  if (typeof kind === "string" && (keepsRgb || FRAME_FORMATS[kind].model === "yuv")) {
    const format = nearestFormat(kind, formats);
    const losses = lossesBetween(kind, format);
    if (losses.length > 0) warn(`The output cannot hold ${kind}, and loses ${losses.join(" and ")} as ${format}.`);
    return format;
  }
  const isGray = typeof kind !== "string" && kind.channels < 3;
  const own = input && FRAME_FORMATS[input.format];
  const suits = input && (own?.model === "rgb" ? keepsRgb : isGray || pictureTypeFor(input.format).channels > 2);
  return nearestFormat(suits ? input.format : "I420", formats);
}

/** Shown on a terminal only. */
function progressBar(total: number | undefined): { advance(): void; stop(): void } {
  const format = total
    ? "{bar} {percentage}%  frame {value} of {total}, {fps} a second, {eta_formatted} left"
    : "frame {value}, {fps} a second";
  const bar = new progress.SingleBar({ format, clearOnComplete: true, linewrap: true, etaBuffer: 100 });
  const start = performance.now();
  let count = 0;
  bar.start(total ?? Infinity, 0, { fps: 0 });
  return {
    advance: () => bar.update(++count, { fps: Math.round((1000 * count) / (performance.now() - start)) }),
    stop: () => bar.stop(),
  };
}

/** Runs the pipeline on every frame. One is read and one is written while it works, so memory stays level. */
export async function writeVideo(
  { sources, conversions, compute, kind }: VideoJob,
  sink: VideoSink,
  wanted?: FrameFormatName,
): Promise<void> {
  const [first] = sources.videos;
  const input = first?.reader.stream;
  const format = wanted ?? formatFor(kind, sink, input);
  if (input?.container?.hasAudio && !sink.holdsAudio) warn("The output cannot hold audio, so that is left out.");

  const result = await compute();
  const { width, height } = result;
  const own = typeof kind === "string" ? result.colorSpace : undefined;
  const colors = { ...colorsLike(input?.colorSpace, result), ...(own?.matrix === "rgb" ? lightOf(own) : own) };
  const convert = await conversions.between(kind, format, colors);
  let frame = await convert({ ...result, ...(own && { colorSpace: colors }) });
  const colorSpace = completeColorSpace(FRAME_FORMATS[format], frame.colorSpace as Partial<FullColorSpace>);
  // Fields do not survive a change of height.
  const keepsFields = height === input?.height;
  const writer = await sink.open({
    ...input,
    format,
    width,
    height,
    colorSpace,
    ...(!keepsFields && { interlacing: "p" }),
  });

  const bar = progressBar(first?.reader.frameCount);
  try {
    for (let isLast = false; !isLast; bar.advance()) {
      const writing = writer.write({ data: frame.data, tags: keepsFields ? first.tags : undefined });
      const next = async (): Promise<Still | undefined> =>
        (await sources.advance()) ? convert(await compute()) : undefined;
      const [following] = await Promise.all([next(), writing]);
      isLast = !following;
      frame = following ?? frame;
    }
    await writer.finish();
  } catch (error) {
    await writer.abandon();
    throw error;
  } finally {
    bar.stop();
  }
}

const lightOf = ({ transfer, primaries }: ColorSpace): ColorSpace => ({
  ...(transfer && { transfer }),
  ...(primaries && { primaries }),
});
