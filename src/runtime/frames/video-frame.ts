/** To and from WebCodecs' `VideoFrame`. */
import { webCodecsColorSpace } from "../../formats/color.ts";
import type { FrameArgument } from "../../formats/frame-data.ts";
import { FRAME_FORMAT_NAMES, FRAME_FORMATS, type FrameFormatName } from "../../formats/frames.ts";
import { nameOf, valueAt } from "../answers.ts";
import type { Global } from "../call-types.ts";
import { type Fields, refuseKind, tagOf } from "../checks.ts";
import { refuse } from "../refusals.ts";
import { checkFrame } from "./checked-frame.ts";
import { copyOut } from "./copy.ts";

/** A frame input, and the formats that it takes. */
interface Declared {
  readonly path: readonly (string | number)[];
  readonly choices: readonly (string | number)[];
}

/** Whether the value is a `VideoFrame` whose planes the pipeline takes as they are. */
function hasDeclaredPlanes(value: unknown, { choices }: Declared): value is VideoFrame {
  return tagOf(value) === "VideoFrame" && choices.includes((value as VideoFrame).format as string);
}

async function copyOf(frame: VideoFrame): Promise<FrameArgument> {
  const { width, height } = frame.visibleRect as DOMRectReadOnly;
  const [format, colorSpace] = [frame.format as FrameFormatName, frame.colorSpace.toJSON()];
  const data = new Uint8Array(frame.allocationSize());
  return { format, width, height, data, colorSpace, layout: await frame.copyTo(data) };
}

function replaced(tree: unknown, [key, ...rest]: Declared["path"], value: unknown): unknown {
  if (key === undefined) return value;
  const part = replaced((tree as Fields)[key], rest, value);
  return Array.isArray(tree) ? tree.with(key as number, part) : { ...(tree as Fields), [key]: part };
}

/** Makes a function that copies the planes of each `VideoFrame` among the arguments, if there is one. */
export function videoFrameReader(frames: readonly Declared[]): (args: unknown) => Promise<unknown> | undefined {
  return (args) => {
    const given = frames.filter((each) => hasDeclaredPlanes(valueAt(args, each.path), each));
    if (given.length === 0) return undefined;
    return Promise.all(given.map((each) => copyOf(valueAt(args, each.path) as VideoFrame))).then((copies) =>
      copies.reduce((tree: unknown, copy, index) => replaced(tree, given[index].path, copy), args),
    );
  };
}

export function refuseVideoFrames(frames: readonly Declared[], args: unknown): void {
  for (const { path, choices } of frames) {
    if (!hasDeclaredPlanes(valueAt(args, path), { path, choices })) continue;
    refuse(
      "wrong-argument",
      `${nameOf(path)} is a VideoFrame, which cannot be read at once.`,
      "Use `await run(args)`.",
    );
  }
}

export interface VideoFrameTiming {
  /** In microseconds. */
  readonly timestamp: number;
  readonly duration?: number | null | undefined;
}

/** Copies a frame into a new `VideoFrame`, which the caller closes. An earlier `VideoFrame` serves as the timing. */
export function toVideoFrame(frame: FrameArgument, timing: VideoFrameTiming): Global<"VideoFrame"> {
  if (typeof timing?.timestamp !== "number")
    refuseKind(timing, "The timing", "{ timestamp } in microseconds, or a VideoFrame");
  const { timestamp, duration } = timing;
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
