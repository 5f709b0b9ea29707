/** Any container, written through ffmpeg. */
import type { ChildProcess } from "node:child_process";
import { extname } from "node:path";
import { webCodecsColorSpace } from "../../formats/color.ts";
import { FRAME_FORMAT_NAMES, FRAME_FORMATS } from "../../formats/frames.ts";
import { send } from "./bytes.ts";
import { asFile, FIELD_ORDERS, inputFile, start, toFfmpegName } from "./ffmpeg.ts";
import { replacementFor } from "./replacement.ts";
import { refuseAccess, refuseVideo, type VideoStream, type VideoWriter, type Warn } from "./video.ts";

export const FFMPEG_FORMATS = FRAME_FORMAT_NAMES.filter((name) => FRAME_FORMATS[name].ffmpeg);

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
  const { format, width, height, rate = [25, 1], pixelAspect, interlacing = "p", container } = stream;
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
      ...[...colorOptions(stream), "-i", "pipe:0"],
      ...(container
        ? ["-itsoffset", (-container.videoStart).toFixed(6), ...inputFile(container.path), "-map_metadata", "1"]
        : []),
      ...["-map", "0:v"],
      ...(container?.hasAudio
        ? await audioOptions(container.path, file.path, path, (text) => warnings.push(text))
        : []),
      ...(pixelAspect ? ["-vf", `setsar=${pixelAspect.join("/")}:max=65535`] : []),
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
    const remedy = "Choose another container or --output-format, or name an encoder with --ffmpeg.";
    refuseVideo("unwritable-file", `ffmpeg could not write ${path}: ${reason}.`, remedy);
  };
  return {
    write({ data }) {
      return send(child.stdin, data).catch(refuse);
    },
    async finish() {
      child.stdin.end();
      if (!(await ended).succeeded) await refuse();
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
