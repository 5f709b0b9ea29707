/** Any container, read through ffmpeg. */
import { stat } from "node:fs/promises";
import { json } from "node:stream/consumers";
import { type FullColorSpace, MATRICES, SITINGS } from "../../formats/color.ts";
import { FRAME_FORMAT_NAMES, FRAME_FORMATS, type FrameFormatName } from "../../formats/frames.ts";
import { ByteReader } from "./bytes.ts";
import { FIELD_ORDERS, fromFfmpegName, inputFile, start } from "./ffmpeg.ts";
import {
  imported,
  type Overrides,
  parseRatio,
  type Ratio,
  refuseAccess,
  refuseVideo,
  type VideoReader,
  type VideoStream,
  type Warn,
} from "./video.ts";

type Probed = Readonly<Record<string, string | undefined>> & {
  readonly width: number;
  readonly height: number;
  readonly disposition?: { readonly attached_pic?: number };
  readonly tags?: Readonly<Record<string, string>>;
  readonly side_data_list?: readonly { readonly rotation?: number }[];
};

async function probe(path: string): Promise<{ video: Probed; hasAudio: boolean; container: Probed }> {
  const status = await stat(path).catch((cause) => refuseAccess("read", path, cause));
  const remedy = "Give an image, a .y4m or .yuv file, or a complete file that ffmpeg can read.";
  const refuse = (reason: string): never => refuseVideo("unreadable-file", `Cannot read ${path}: ${reason}.`, remedy);
  if (!status.isFile()) refuse("it is not a regular file");
  const { child, ended } = await start(
    "ffprobe",
    ["-of", "json", "-show_streams", "-show_format", ...inputFile(path)],
    path,
  );
  const report = (await json(child.stdout).catch(() => ({}))) as { streams?: Probed[]; format: Probed };
  const { succeeded, complaint } = await ended;
  if (!succeeded || !report.streams) return refuse(complaint || "ffprobe failed");
  const video = report.streams.find((each) => each.codec_type === "video" && !each.disposition?.attached_pic);
  if (!video?.width || !video.pix_fmt) return refuse(complaint || "it holds no video");
  return { video, hasAudio: report.streams.some((each) => each.codec_type === "audio"), container: report.format };
}

/** The format that holds a decoder's own, and ffmpeg's name for it. The "j" forms differ only in range. */
function formatFor(native: string, path: string, warn: Warn): [FrameFormatName, string] {
  const exact = FRAME_FORMAT_NAMES.find((name) => FRAME_FORMATS[name].ffmpeg === native.replace("yuvj", "yuv"));
  if (exact) return [exact, native];
  const depth = Number(/(\d\d)[bl]e$/.exec(native)?.[1] ?? 8);
  const isRgb = /rgb|bgr|gbr|pal|bayer|xyz/.test(native);
  const name = (
    isRgb
      ? /a|pal/.test(native)
        ? "RGBA"
        : "RGBX"
      : `I444${/^(yuva|ya|ay)/.test(native) ? "A" : ""}${depth > 8 ? "P12" : ""}`
  ) as FrameFormatName;
  const { bitDepth, ffmpeg } = FRAME_FORMATS[name];
  if (depth > bitDepth) warn(`${path} is ${native}, which is read as ${bitDepth}-bit ${name}.`);
  return [name, ffmpeg as string];
}

function colorSpaceOf(video: Probed, path: string, overrides: Overrides): Partial<FullColorSpace> {
  const tag = (key: string): string | undefined => {
    const value = video[key];
    return value && !/^(unknown|unspecified|reserved)$/.test(value) ? fromFfmpegName(value) : undefined;
  };
  const matrix = tag("color_space")?.replace("gbr", "rgb");
  if (matrix && !Object.hasOwn(MATRICES, matrix) && !overrides.colorSpace.matrix) {
    refuseVideo(
      "bad-color-space",
      `${path} has the matrix ${matrix}, which is not supported.`,
      "Convert it, or name the nearest with --matrix.",
    );
  }
  const [range, siting] = [/^yuvj/.test(video.pix_fmt as string) ? "pc" : tag("color_range"), tag("chroma_location")];
  const fields = {
    matrix,
    fullRange: range ? range === "pc" : /^(gray|ya|mono)/.test(video.pix_fmt as string) || undefined,
    siting: siting && Object.hasOwn(SITINGS, siting) ? siting : undefined,
    transfer: tag("color_transfer"),
    primaries: tag("color_primaries"),
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

/** What a reader will take a file's frames for. */
export async function appearanceOf(path: string): Promise<VideoStream> {
  const { video } = await probe(path);
  const [format] = formatFor(video.pix_fmt as string, path, () => undefined);
  const none = { colorSpace: {} };
  return imported(
    { format, width: video.width, height: video.height, colorSpace: colorSpaceOf(video, path, none) },
    none,
  ).stream;
}

const quotientOf = ([numerator, denominator]: Ratio): number => numerator / denominator;

/** The nominal rate, unless the frames come far more seldom than it says. */
function rateOf(video: Probed): Ratio | undefined {
  const [nominal, average] = [video.r_frame_rate, video.avg_frame_rate].map(parseRatio);
  return nominal && average && quotientOf(nominal) > 1.5 * quotientOf(average) ? average : (nominal ?? average);
}

/** What ffmpeg says of a file that stops early, though it may go on to succeed. */
const CUT_SHORT = /ended prematurely|partial file|truncat|incomplete/i;

export async function readEncoded(path: string, overrides: Overrides, warn: Warn): Promise<VideoReader> {
  const { video, hasAudio, container } = await probe(path);
  const [format, pixels] = formatFor(video.pix_fmt as string, path, warn);
  const hasSideAlpha = Object.entries(video.tags ?? {}).some(
    ([key, value]) => /^alpha_mode$/i.test(key) && value === "1",
  );
  if (hasSideAlpha && !FRAME_FORMATS[format].components.a) {
    warn(`ffmpeg's own decoder leaves out the transparency of ${path}.`);
  }
  if (hasAudio && overrides.rate) warn("--rate does not change the speed of the audio.");
  // ffmpeg turns the frames upright.
  const isTurned = video.side_data_list?.some(({ rotation = 0 }) => Math.abs(Math.round(rotation)) % 180 === 90);
  const upright = (pair: Ratio): Ratio => (isTurned ? [pair[1], pair[0]] : pair);
  const [[width, height], aspect, rate] = [
    upright([video.width, video.height]),
    parseRatio(video.sample_aspect_ratio),
    rateOf(video),
  ];
  if (rate && rate.join("/") !== video.r_frame_rate && !video.field_order?.match(/^[tb]/)) {
    warn(
      `${path} has a varying rate, so frames are dropped or repeated to make ${quotientOf(rate).toFixed(2)} a second.`,
    );
  }
  const colorSpace = colorSpaceOf(video, path, overrides);
  const opened = imported(
    {
      format,
      width,
      height,
      colorSpace,
      rate,
      pixelAspect: aspect && upright(aspect),
      interlacing: Object.keys(FIELD_ORDERS).find((key) => FIELD_ORDERS[key].includes(video.field_order as string)),
      container: { path, hasAudio, videoStart: Number(video.start_time) - Number(container.start_time) || 0 },
    },
    overrides,
  );

  // With one range on both sides, the scaler leaves codes alone. It acts only if the format or the size changes.
  const range = colorSpace.fullRange || FRAME_FORMATS[format].model === "rgb" ? "pc" : "tv";
  const filters = `setpts=PTS-STARTPTS,scale=${width}:${height}:in_range=${range}:out_range=${range}`;
  const output = [
    "-vf",
    filters,
    ...(rate ? ["-r", rate.join("/")] : []),
    "-f",
    "rawvideo",
    "-pix_fmt",
    pixels,
    "pipe:1",
  ];
  const { child, ended } = await start(
    "ffmpeg",
    ["-xerror", ...inputFile(path), "-map", `0:${video.index}`, ...output],
    path,
  );
  // Node throws away the output of a child that exits while nothing listens.
  child.stdout.on("readable", () => undefined);
  const bytes = new ByteReader(child.stdout, path);
  const estimate = Number(video.nb_frames) || (rate && Math.round(Number(container.duration) * quotientOf(rate)));
  let number = 0;
  return {
    ...opened,
    frameCount: estimate || undefined,
    async read(data) {
      number++;
      const count = await bytes.fill(data);
      if (count === data.length) return { data };
      const { succeeded, complaint } = await ended;
      if (!succeeded || count > 0 || CUT_SHORT.test(complaint)) {
        const message = `ffmpeg stopped at frame ${number} of ${path}: ${complaint || "it gave no reason"}.`;
        refuseVideo(
          CUT_SHORT.test(complaint) ? "truncated-video" : "bad-video",
          message,
          "The file is cut short or damaged. `ffmpeg -i IN -c copy OUT` may save its good part.",
        );
      }
      if (complaint) warn(`ffmpeg says of ${path}: ${complaint}.`);
      return undefined;
    },
    close() {
      bytes.close();
      child.kill("SIGKILL");
    },
  };
}
