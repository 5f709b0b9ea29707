import { MAX_ELEMENTS } from "../../base/limits.ts";
import { type FullColorSpace, MATRICES, SITINGS } from "../../formats/color.ts";
import { FRAME_FORMAT_NAMES, FRAME_FORMATS, type FrameFormatName, packedByteLength } from "../../formats/frames.ts";
import { type Overrides, parseRatio, type Ratio } from "../../io/video/video.ts";
import type { ChromaFilter } from "../../language/frames/chroma.ts";
import { checkExtent } from "../../runtime/checks.ts";
import { refuse } from "../../runtime/refusals.ts";

export interface VideoFlags {
  readonly size?: string;
  readonly format?: string;
  readonly rate?: string;
  readonly matrix?: string;
  readonly range?: string;
  readonly siting?: string;
  readonly chroma?: string;
  readonly outputFormat?: string;
  readonly raw?: boolean;
  readonly ffmpeg?: string;
}

function refuseFlag(flag: string, text: string, remedy: string): never {
  refuse("bad-option", `--${flag} is ${JSON.stringify(text)}.`, remedy);
}

function among(flag: string, text: string | undefined, choices: readonly string[]): string | undefined {
  if (text === undefined || choices.includes(text)) return text;
  refuseFlag(flag, text, `Choose one of ${choices.join(", ")}.`);
}

/** Takes our name, a FOURCC or ffmpeg's name, in either case. */
export function parseFormat(flag: string, text: string | undefined): FrameFormatName | undefined {
  if (text === undefined) return undefined;
  const isIt = (name: FrameFormatName): boolean => {
    const { fourcc = [], ffmpeg = name } = FRAME_FORMATS[name];
    return [name, ...fourcc, ffmpeg, ffmpeg.replace(/le$/, "")].some(
      (each) => each.toLowerCase() === text.toLowerCase(),
    );
  };
  return FRAME_FORMAT_NAMES.find(isIt) ?? refuseFlag(flag, text, `Choose one of ${FRAME_FORMAT_NAMES.join(", ")}.`);
}

function parseSize(text: string, format: FrameFormatName = "GRAY"): [number, number] {
  const [, ...digits] = /^(\d+)[x×](\d+)$/i.exec(text) ?? refuseFlag("size", text, "Write it as in 1920x1080.");
  const [width, height] = digits.map((each, axis) => checkExtent(Number(each), "--size", axis ? "height" : "width"));
  if (packedByteLength(FRAME_FORMATS[format], width, height) < MAX_ELEMENTS) return [width, height];
  refuseFlag("size", text, `A frame holds under ${MAX_ELEMENTS} bytes.`);
}

/** 29.97 and its kin stand for the exact rates of NTSC. */
function parseRate(text: string): Ratio {
  const [, whole, fraction = ""] = /^(\d+)(?:\.(\d{1,6}))?$/.exec(text) ?? [];
  const nominal = Math.ceil(Number(text));
  if (fraction && Math.abs(nominal / 1.001 - Number(text)) < 0.005) return [1000 * nominal, 1001];
  const ratio = parseRatio(whole ? `${whole}${fraction}:${10 ** fraction.length}` : text);
  return ratio ?? refuseFlag("rate", text, "Write it as in 25, 29.97 or 30000/1001.");
}

export function overridesFrom({ size, format: name, rate, matrix, range, siting }: VideoFlags): Overrides {
  const format = parseFormat("format", name);
  const colorSpace = {
    ...(among("matrix", matrix, Object.keys(MATRICES)) && { matrix }),
    ...(among("range", range, ["limited", "full"]) && { fullRange: range === "full" }),
    ...(among("siting", siting, Object.keys(SITINGS)) && { siting }),
  } as Partial<FullColorSpace>;
  return {
    format,
    size: size === undefined ? undefined : parseSize(size, format),
    rate: rate === undefined ? undefined : parseRate(rate),
    colorSpace,
  };
}

export const chromaFrom = ({ chroma }: VideoFlags): ChromaFilter =>
  (among("chroma", chroma, ["nearest", "linear"]) ?? "nearest") as ChromaFilter;
