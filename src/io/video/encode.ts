/** Any container, written through ffmpeg. */
import type { ChildProcess } from "node:child_process";
import { extname } from "node:path";
import { MATRICES, webCodecsColorSpace } from "../../formats/color.ts";
import { FRAME_FORMAT_NAMES, FRAME_FORMATS, lossesBetween } from "../../formats/frames.ts";
import { send } from "./bytes.ts";
import { appearanceOf } from "./decode.ts";
import { asFile, FIELD_ORDERS, inputFile, start, toFfmpegName } from "./ffmpeg.ts";
import { replacementFor } from "./replacement.ts";
import { refuseAccess, refuseVideo, type VideoStream, type VideoWriter, type Warn } from "./video.ts";

/** ffmpeg would turn RGB into YUV for most encoders, by a matrix of its own. */
export const FFMPEG_FORMATS = FRAME_FORMAT_NAMES.filter(
  (name) => FRAME_FORMATS[name].ffmpeg && FRAME_FORMATS[name].model === "yuv",
);

/** ffmpeg's default qualities lose much of what a filter does. */
const QUALITIES: readonly (readonly [extensions: RegExp, options: readonly string[]])[] = [
  [/^\.(mp4|m4v|mov|mkv|h264)$/, ["-crf", "18"]],
  [/^\.webm$/, ["-crf", "24", "-b:v", "0"]],
  [/^\.(avi|mpe?g|m2ts|mts|ts|nut|flv|wmv|mxf)$/, ["-q:v", "2"]],
];

/** Curves that ffprobe prints and WebCodecs has no name for, as ffmpeg takes them. */
const CURVES = new Map<unknown, string>([
  ["bt470m", "gamma22"],
  ["bt470bg", "gamma28"],
  ["bt2020-10", "bt2020-10"],
  ["bt2020-12", "bt2020-12"],
]);

function colorOptions({ format, colorSpace }: VideoStream): string[] {
  const { matrix, fullRange, siting, transfer, primaries } = webCodecsColorSpace(colorSpace);
  const options = {
    "-colorspace": matrix,
    "-color_range": fullRange ? "pc" : "tv",
    "-chroma_sample_location": FRAME_FORMATS[format].chroma[0] > 1 ? siting : undefined,
    "-color_trc": CURVES.get(colorSpace.transfer) ?? transfer,
    "-color_primaries": primaries,
  };
  return Object.entries(options).flatMap(([option, value]) => (value ? [option, toFfmpegName(value)] : []));
}

/** If the encoder needs another format, this scaler makes it, where ffmpeg's own would assume limited BT.601. */
function filtersFor({ colorSpace: { matrix, fullRange }, pixelAspect }: VideoStream): string {
  const weights = (["bt709", "bt2020"] as const).find((name) => MATRICES[name] === MATRICES[matrix]) ?? "bt601";
  const sides = ["in", "out"].map((side) => `${side}_range=${fullRange ? "pc" : "tv"}:${side}_color_matrix=${weights}`);
  return [`scale=${sides.join(":")}`, ...(pixelAspect ? [`setsar=${pixelAspect.join("/")}:max=65535`] : [])].join();
}

/** What the encoder or the container did not keep. A file that ffprobe cannot read tells nothing. */
async function lossesIn(path: string, sent: VideoStream): Promise<string[]> {
  const kept = await appearanceOf(path).catch(() => sent);
  const [before, after] = [sent.colorSpace, kept.colorSpace];
  const isYuv = [sent, kept].every(({ format }) => FRAME_FORMATS[format].components.u);
  return [
    ...lossesBetween(sent.format, kept.format),
    ...(isYuv && MATRICES[before.matrix] !== MATRICES[after.matrix] ? [`the tag for the matrix ${before.matrix}`] : []),
    ...(isYuv && before.fullRange !== after.fullRange ? ["the tag for its range"] : []),
    ...(/^(pq|hlg)$/.test(before.transfer ?? "") && !after.transfer ? [`the tag for ${before.transfer}`] : []),
  ];
}

/** A smaller lead of the audio is an encoder's priming, which belongs before the start. */
const LONGEST_PRIMING = 0.1;

/** Audio is copied as it is wherever the container takes it, which only a trial can tell. */
async function audioOptions(source: string, trial: string, path: string, warn: Warn): Promise<string[]> {
  const takes = async (options: readonly string[]): Promise<boolean> => {
    const args = ["-y", ...inputFile(source), "-map", "0:a", ...options, "-t", "0.1", asFile(trial)];
    return (await (await start("ffmpeg", args, path)).ended).succeeded;
  };
  if (await takes(["-c:a", "copy"])) return ["-map", "1:a", "-c:a", "copy"];
  const isEncoded = await takes([]);
  warn(`${path} cannot hold the audio as it is, so that is ${isEncoded ? "encoded again" : "left out"}.`);
  return isEncoded ? ["-map", "1:a"] : [];
}

/** `extra` holds the user's own output options, which take the place of our choice of quality. */
export async function writeEncoded(
  path: string,
  stream: VideoStream,
  extra: readonly string[],
  warn: Warn,
): Promise<VideoWriter> {
  const { format, width, height, rate = [25, 1], interlacing = "p", container } = stream;
  if (/\.(m3u8|mpd)$/i.test(path)) {
    refuseVideo("unwritable-file", `${path} stands for several files.`, "Write one video, or pipe `-o -` into ffmpeg.");
  }
  const lead = container?.videoStart ?? 0;
  const [videoOffset, audioOffset] = (lead > LONGEST_PRIMING ? [lead, 0] : [0, -lead]).map((each) => each.toFixed(6));
  let encoder: ChildProcess | undefined;
  const file = await replacementFor(path, () => encoder?.kill("SIGKILL")).catch((cause) =>
    refuseAccess("write", path, cause),
  );
  // They would mislead if the container itself is at fault.
  const warnings: string[] = [];
  const launch = async () => {
    const pixels = FRAME_FORMATS[format].ffmpeg as string;
    const args = [
      ...["-y", "-f", "rawvideo", "-pix_fmt", pixels, "-s", `${width}x${height}`, "-framerate", rate.join("/")],
      ...[...colorOptions(stream), "-itsoffset", videoOffset, "-i", "pipe:0"],
      ...(container ? ["-itsoffset", audioOffset, ...inputFile(container.path), "-map_metadata", "1"] : []),
      ...["-map", "0:v"],
      ...(container?.hasAudio
        ? await audioOptions(container.path, file.path, path, (text) => warnings.push(text))
        : []),
      ...["-vf", filtersFor(stream)],
      ...(Object.hasOwn(FIELD_ORDERS, interlacing) ? ["-field_order", FIELD_ORDERS[interlacing][0]] : []),
      ...colorOptions(stream),
      ...(extra.length > 0 ? extra : (QUALITIES.find(([names]) => names.test(extname(path).toLowerCase()))?.[1] ?? [])),
    ];
    return start("ffmpeg", [...args, asFile(file.path)], path);
  };
  const { child, ended } = await launch().catch((error) => {
    file.discard();
    throw error;
  });
  encoder = child;
  child.stdout.resume();
  const refuse = async (): Promise<never> => {
    const reason = (await ended).complaint.replaceAll(asFile(file.path), path) || "it gave no reason";
    const remedy = /divisible/.test(reason)
      ? "At an odd size, add --output-format I444."
      : "Choose another container or --output-format, or name an encoder with --ffmpeg.";
    refuseVideo("unwritable-file", `ffmpeg could not write ${path}: ${reason}.`, remedy);
  };
  return {
    write({ data }) {
      return send(child.stdin, data).catch(refuse);
    },
    async finish() {
      child.stdin.end();
      if (!(await ended).succeeded) await refuse();
      const losses = await lossesIn(file.path, stream);
      if (losses.length > 0)
        warnings.push(`${path} does not keep ${losses.join(", ")}. Another container or encoder may.`);
      await file.commit().catch((cause) => refuseAccess("write", path, cause));
      for (const warning of warnings) warn(warning);
    },
    async abandon() {
      child.kill("SIGKILL");
      await ended;
      file.discard();
    },
  };
}
