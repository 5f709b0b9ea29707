/** Which reader or writer a path gets. */
import { readFileSync, statSync } from "node:fs";
import { extname } from "node:path";
import { FRAME_FORMAT_NAMES, type FrameFormatName } from "../../formats/frames.ts";
import { isPicture } from "../read-picture.ts";
import { ByteReader } from "./bytes.ts";
import { readEncoded } from "./decode.ts";
import { FFMPEG_FORMATS, writeEncoded } from "./encode.ts";
import { readRaw, readY4m, writeRaw, writeY4m } from "./plain.ts";
import {
  type Overrides,
  PIPE,
  refuseVideo,
  type VideoReader,
  type VideoStream,
  type VideoWriter,
  type Warn,
} from "./video.ts";
import { FFMPEG_ONLY_Y4M, Y4M_FORMATS } from "./y4m-header.ts";

const extensionOf = (path: string): string => extname(path).toLowerCase();

const isY4m = (path: string): boolean => path === PIPE || extensionOf(path) === ".y4m";

/** Opens a video, or gives nothing for a picture. */
export async function openVideo(path: string, overrides: Overrides, warn: Warn): Promise<VideoReader | undefined> {
  const isDescribed = Boolean(overrides.format || overrides.size);
  const isRaw =
    extensionOf(path) === ".yuv" || (isDescribed && (isY4m(path) || RAW_EXTENSIONS.test(extensionOf(path))));
  if (!isRaw && !isY4m(path)) {
    if (await isPicture(path)) return undefined;
    if (isDescribed)
      refuseVideo(
        "bad-option",
        `--size and --format describe raw video, and ${path} is not.`,
        "Leave them out, or name it .yuv.",
      );
    return readEncoded(path, overrides, warn);
  }
  const bytes = await ByteReader.open(path);
  if (!isRaw && bytes.length && FFMPEG_ONLY_Y4M.test(await bytes.peek(256))) {
    bytes.close();
    return readEncoded(path, overrides, warn);
  }
  return (isRaw ? readRaw : readY4m)(bytes, overrides).catch((error) => {
    bytes.close();
    throw error;
  });
}

/** Names that tell of no container. */
const RAW_EXTENSIONS = /^(|\.(raw|bin|rgba?|bgra|nv12|i420))$/;

export interface VideoSink {
  /** Those that it can hold. */
  readonly formats: readonly FrameFormatName[];
  readonly holdsAudio: boolean;
  /** Whether RGB is written as it is. Players want YUV. */
  readonly keepsRgb?: boolean;
  open(stream: VideoStream): Promise<VideoWriter>;
}

export interface SinkOptions {
  readonly raw?: boolean | undefined;
  readonly ffmpegOptions: readonly string[];
}

/** Whether a name is surely a video's, even where no input is one. */
export const isVideoName = (path: string): boolean =>
  isY4m(path) || /^\.(yuv|mp4|m4v|mov|mkv|webm|avi|nut)$/.test(extensionOf(path));

/** Source files and transport streams share the extensions .ts and .mts. */
function isSourceFile(path: string): boolean {
  const size = /\.[cm]?[jt]s$/.test(path) ? statSync(path, { throwIfNoEntry: false })?.size : undefined;
  return Boolean(size && size < 2 ** 24 && !readFileSync(path).includes(0));
}

export function sinkFor(path: string, { raw, ffmpegOptions }: SinkOptions, warn: Warn): VideoSink {
  if (isSourceFile(path)) refuseVideo("bad-option", `The output, ${path}, is a source file.`, "Name another.");
  const extension = extensionOf(path);
  const isRaw = raw || extension === ".yuv" || (extension !== "" && RAW_EXTENSIONS.test(extension));
  if (!isRaw && !isY4m(path) && extension !== "") {
    return {
      formats: FFMPEG_FORMATS,
      holdsAudio: true,
      open: (stream) => writeEncoded(path, stream, ffmpegOptions, warn),
    };
  }
  if (ffmpegOptions.length > 0) refuseVideo("bad-option", `${path} is written without ffmpeg.`, "Leave --ffmpeg out.");
  if (isRaw) return { formats: FRAME_FORMAT_NAMES, holdsAudio: false, keepsRgb: true, open: () => writeRaw(path) };
  return { formats: Y4M_FORMATS, holdsAudio: false, open: (stream) => writeY4m(path, stream, warn) };
}
