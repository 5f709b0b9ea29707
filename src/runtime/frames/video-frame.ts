/** To and from WebCodecs' `VideoFrame`. */
import { webCodecsColorSpace } from "../../formats/color.ts";
import type { FrameArgument } from "../../formats/frame-data.ts";
import { FRAME_FORMAT_NAMES, FRAME_FORMATS, type FrameFormatName } from "../../formats/frames.ts";
import { nameOf, valueAt } from "../answers.ts";
import { type Fields, tagOf } from "../checks.ts";
import { refuse } from "../refusals.ts";
import { checkFormat, checkFrame } from "./checked-frame.ts";
import { copyOut } from "./copy.ts";

/** A frame input, and the formats that it takes. */
interface Declared {
  readonly path: readonly (string | number)[];
  readonly choices: readonly (string | number)[];
}

export const isVideoFrame = (value: unknown): value is VideoFrame => tagOf(value) === "VideoFrame";

/** The frame's own format if that is declared, or else one that the browser can convert to. */
function formatFor(frame: VideoFrame, { path, choices }: Declared): FrameFormatName {
  if (frame.codedWidth === 0) {
    refuse("closed-frame", `${nameOf(path)} is a VideoFrame that is closed.`, "Close it once the call has settled.");
  }
  const converted = choices.find((name) => FRAME_FORMATS[name as FrameFormatName].model === "rgb");
  const format = choices.includes(frame.format as string) ? frame.format : (converted ?? frame.format);
  return checkFormat(format, `${nameOf(path)}.format`, choices);
}

async function copyOf(frame: VideoFrame, declared: Declared): Promise<FrameArgument> {
  const format = formatFor(frame, declared);
  const isOwn = format === frame.format;
  const options = isOwn ? {} : { format: format as VideoPixelFormat };
  const colorSpace = isOwn ? frame.colorSpace.toJSON() : { transfer: "iec61966-2-1", primaries: "bt709" };
  const { width, height } = frame.visibleRect as DOMRectReadOnly;
  const data = new Uint8Array(frame.allocationSize(options));
  return { format, width, height, data, colorSpace, layout: await frame.copyTo(data, options) };
}

function replaced(tree: unknown, [key, ...rest]: Declared["path"], value: unknown): unknown {
  if (key === undefined) return value;
  const part = replaced((tree as Fields)[key], rest, value);
  return Array.isArray(tree) ? tree.with(key as number, part) : { ...(tree as Fields), [key]: part };
}

/** Makes a function that copies the planes of each `VideoFrame` among the arguments, if there is one. */
export function videoFrameReader(frames: readonly Declared[]): (args: unknown) => Promise<unknown> | undefined {
  return (args) => {
    const given = frames.filter(({ path }) => isVideoFrame(valueAt(args, path)));
    if (given.length === 0) return undefined;
    return Promise.all(given.map((each) => copyOf(valueAt(args, each.path) as VideoFrame, each))).then((copies) =>
      copies.reduce((tree: unknown, copy, index) => replaced(tree, given[index].path, copy), args),
    );
  };
}

export function refuseVideoFrames(frames: readonly Declared[], args: unknown): void {
  for (const { path } of frames) {
    if (!isVideoFrame(valueAt(args, path))) continue;
    refuse(
      "wrong-argument",
      `${nameOf(path)} is a VideoFrame, which cannot be read at once.`,
      "Use `await run(args)`.",
    );
  }
}

/** The DOM's `VideoFrame`, where its types are loaded. */
type BrowserFrame = typeof globalThis extends { VideoFrame: { prototype: infer Frame } } ? Frame : unknown;

export interface VideoFrameTiming {
  /** In microseconds. */
  readonly timestamp: number;
  readonly duration?: number | null | undefined;
}

/** Copies a frame into a new `VideoFrame`, which the caller closes. An earlier `VideoFrame` serves as the timing. */
export function toVideoFrame(frame: FrameArgument, { timestamp, duration }: VideoFrameTiming): BrowserFrame {
  if (typeof VideoFrame === "undefined") {
    refuse("no-webcodecs", "There is no VideoFrame here.", "Call toVideoFrame in a browser that has WebCodecs.");
  }
  const checked = checkFrame(frame, "The frame");
  if (!FRAME_FORMATS[checked.format].webCodecs) {
    const known = FRAME_FORMAT_NAMES.filter((name) => FRAME_FORMATS[name].webCodecs);
    refuse("wrong-format", `A VideoFrame cannot hold ${checked.format}.`, `Write one of ${known.join(", ")}.`);
  }
  const isPacked = ArrayBuffer.isView(frame.data) && !frame.visibleRect;
  const { data, layout } = isPacked ? frame : copyOut(checked);
  return new VideoFrame(data as Uint8Array, {
    format: checked.format as VideoPixelFormat,
    codedWidth: checked.width,
    codedHeight: checked.height,
    colorSpace: webCodecsColorSpace(checked.colorSpace) as VideoColorSpaceInit,
    timestamp,
    ...(layout && { layout: [...layout] }),
    ...(typeof duration === "number" && { duration }),
  });
}
