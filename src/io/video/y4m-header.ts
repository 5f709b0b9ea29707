/** The first line of a YUV4MPEG2 file. */
import { MAX_ELEMENTS, MAX_EXTENT } from "../../base/limits.ts";
import {
  type FullColorSpace,
  MATRICES,
  type Matrix,
  matrixForSize,
  SITINGS,
  type Siting,
} from "../../formats/color.ts";
import { FRAME_FORMAT_NAMES, FRAME_FORMATS, type FrameFormatName, packedByteLength } from "../../formats/frames.ts";
import { type Declared, parseRatio, type Ratio, refuseVideo, type VideoStream } from "./video.ts";

export const Y4M_MAGIC = "YUV4MPEG2";

export const Y4M_FORMATS = FRAME_FORMAT_NAMES.filter((name) => FRAME_FORMATS[name].y4m);

/** Only 8-bit 4:2:0 says where its chroma lies. */
const SITED: Readonly<Record<Siting, string>> = { center: "420jpeg", left: "420mpeg2", topleft: "420paldv" };

const LAYOUTS = new Map<string, readonly [FrameFormatName, Siting?]>([
  ...Y4M_FORMATS.map((name) => [FRAME_FORMATS[name].y4m as string, [name]] as const),
  ...Object.entries(SITED).map(([siting, tag]) => [tag, ["I420", siting as Siting]] as const),
  ["420", ["I420", "center"]],
]);

/** Headers with the sample formats that ffmpeg writes and calotype has no row for. */
export const FFMPEG_ONLY_Y4M = /^YUV4MPEG2[^\n]* C(411|mono(9|1[026])|4(20|22|44)p(9|14|16))[ \n]/;

/** ffmpeg refuses a longer line, its end included. */
const LONGEST_WRITTEN = 96;

/** The format has no tag for the matrix or for other sitings, so `XMATRIX` and `XSITING` are calotype's own. */
const KNOWN_EXTRAS = /^X(COLORRANGE|YSCSS|MATRIX|SITING)=/;

/** Quotes a file's own text, briefly and with no control characters. */
export const quoted = (text: string): string =>
  JSON.stringify(text.slice(0, 40)).replace(/[^ -~]/g, (each) => `\\x${each.charCodeAt(0).toString(16)}`);

export function parseY4mHeader(line: string, name: string): Declared {
  const refuse = (problem: string, remedy = "Correct the header."): never =>
    refuseVideo("bad-video", `The header of ${name} ${problem}.`, remedy);
  const tags = line.split(" ").slice(1).filter(Boolean);
  if (line.endsWith("\r")) refuse("ends in a carriage return", "The file was copied as text. Copy it again as binary.");
  const tagged = (key: string): string | undefined => {
    const [value, ...others] = new Set(tags.flatMap((tag) => (tag.startsWith(key) ? tag.slice(key.length) : [])));
    return others.length > 0 ? refuse(`has both ${quoted(key + value)} and ${quoted(key + others[0])}`) : value;
  };
  const check = <Value>(
    key: string,
    expected: string,
    parse: (text: string) => Value | undefined,
  ): Value | undefined => {
    const text = tagged(key);
    return text === undefined
      ? undefined
      : (parse(text) ?? refuse(`has ${quoted(key + text)}`, `${key} takes ${expected}.`));
  };
  const among = (key: string, choices: readonly string[]): string | undefined =>
    check(key, choices.join(", "), (text) => choices.find((each) => each === text));
  const extent = (key: string): number =>
    check(key, `a whole number from 1 to ${MAX_EXTENT}`, (text) =>
      /^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= MAX_EXTENT ? Number(text) : undefined,
    ) ?? refuse(`has no ${key} tag`);
  const ratio = (key: string): Ratio | undefined =>
    check(key, "a ratio such as 30000:1001", (text) => (/^(0:\d+|\d+:0)$/.test(text) ? false : parseRatio(text))) ||
    undefined;

  const older = tagged("XYSCSS=")?.toLowerCase();
  const layout = tagged("C") ?? (older === "400" ? "mono" : older) ?? SITED.center;
  const [format, sited] =
    LAYOUTS.get(layout) ??
    refuse(
      `has the unknown sample format ${quoted(layout)}`,
      `Convert it to one of ${[...LAYOUTS.keys()].join(", ")}.`,
    );
  const [width, height] = [extent("W"), extent("H")];
  if (packedByteLength(FRAME_FORMATS[format], width, height) >= MAX_ELEMENTS)
    refuse(`has frames of ${width}×${height}, which are too large`);
  const [range, matrix] = [among("XCOLORRANGE=", ["FULL", "LIMITED"]), among("XMATRIX=", Object.keys(MATRICES))];
  const siting = sited ?? (among("XSITING=", Object.keys(SITINGS)) as Siting | undefined);
  const colorSpace: Partial<FullColorSpace> = {
    ...(siting && { siting }),
    ...(range && { fullRange: range === "FULL" }),
    ...(matrix && { matrix: matrix as Matrix }),
  };
  const extras = tags.filter((tag) => tag.startsWith("X") && !KNOWN_EXTRAS.test(tag));
  const interlacing = among("I", [..."ptbm?"]);
  return { format, width, height, colorSpace, rate: ratio("F"), pixelAspect: ratio("A"), interlacing, extras };
}

/** Gives the line, and the tags that it has no room for. */
export function y4mHeaderOf(stream: VideoStream): { line: string; dropped: string[] } {
  const { format, width, height, colorSpace, rate, pixelAspect, interlacing = "p", extras = [] } = stream;
  const { y4m, components, chroma } = FRAME_FORMATS[format];
  const isGuessable = !components.u || MATRICES[colorSpace.matrix] === MATRICES[matrixForSize(width, height)];
  const tags = [
    `${Y4M_MAGIC} W${width} H${height} F${(rate ?? [0, 0]).join(":")} I${interlacing} A${(pixelAspect ?? [0, 0]).join(":")}`,
    `C${format === "I420" ? SITED[colorSpace.siting] : y4m}`,
    `XCOLORRANGE=${colorSpace.fullRange ? "FULL" : "LIMITED"}`,
  ];
  const isSited = format === "I420" || chroma[0] === 1 || colorSpace.siting === "left";
  const own = [
    ...(isGuessable ? [] : [`XMATRIX=${colorSpace.matrix}`]),
    ...(isSited ? [] : [`XSITING=${colorSpace.siting}`]),
  ];
  const dropped: string[] = [];
  for (const tag of [...own, ...extras]) {
    ([...tags, tag].join(" ").length < LONGEST_WRITTEN ? tags : dropped).push(tag);
  }
  return { line: `${tags.join(" ")}\n`, dropped };
}
