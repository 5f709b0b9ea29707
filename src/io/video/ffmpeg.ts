/** Running the ffmpeg and ffprobe programs, and their names for things. */
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { refuseVideo } from "./video.ts";

export interface Running {
  readonly child: ChildProcessWithoutNullStreams;
  /** Never rejects. `complaint` is the start of what the program wrote to standard error, on one line. */
  readonly ended: Promise<{ succeeded: boolean; complaint: string }>;
}

const LONGEST_COMPLAINT = 2000;

/** `path` is the file that needs the program. No shell sees the arguments. */
export async function start(program: "ffmpeg" | "ffprobe", args: readonly string[], path: string): Promise<Running> {
  const child = spawn(program, ["-v", "error", ...(program === "ffmpeg" ? ["-nostdin"] : []), ...args]);
  await once(child, "spawn").catch((cause) =>
    refuseVideo(
      "ffmpeg-missing",
      `${path} needs the ${program} program, which could not be started.`,
      "Install ffmpeg, for instance with `apt install ffmpeg` or `brew install ffmpeg`. Only .y4m and .yuv work without it.",
      cause,
    ),
  );
  let text = "";
  child.stderr.setEncoding("utf8").on("data", (more: string) => {
    if (text.length < LONGEST_COMPLAINT) text += more;
  });
  // A write that meets a closed pipe reports it.
  child.stdin.on("error", () => undefined);
  const ended = once(child, "close").then(([status]) => {
    const lines = text.split("\n").map((line) => line.replace(/^(\[[^\]]*\] )+|^file:.*: |[.\s]+$/g, "").trim());
    return { succeeded: status === 0, complaint: [...new Set(lines.filter(Boolean))].slice(0, 3).join("; ") };
  });
  return { child, ended };
}

/** A name that ffmpeg cannot take for an option or a protocol. */
export const asFile = (path: string): string => `file:${resolve(path)}`;

/** A playlist may name other files, but nothing on the network. */
export const inputFile = (path: string): string[] => ["-protocol_whitelist", "file", "-i", asFile(path)];

/** Where ffmpeg spells a value otherwise than WebCodecs, as [ours, theirs]. */
const SPELLINGS: readonly (readonly [string, string])[] = [
  ["bt2020-ncl", "bt2020nc"],
  ["pq", "smpte2084"],
  ["hlg", "arib-std-b67"],
];

export const toFfmpegName = (name: string): string => SPELLINGS.find(([ours]) => ours === name)?.[1] ?? name;
export const fromFfmpegName = (name: string): string => SPELLINGS.find(([, theirs]) => theirs === name)?.[0] ?? name;

/** By y4m's letter for each. */
export const FIELD_ORDERS: Readonly<Record<string, readonly string[]>> = { t: ["tt", "tb"], b: ["bb", "bt"] };
