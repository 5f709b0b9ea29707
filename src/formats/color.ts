/** What a frame's codes stand for. Names are WebCodecs', with a few shorter ones besides. */
import { FRAME_FORMATS, type FrameFormat, type FrameFormatName, highestCodeOf } from "./frames.ts";

const BT601 = { kr: 0.299, kb: 0.114 };
const BT2020 = { kr: 0.2627, kb: 0.0593 };

/** The weights of red and blue in luma. With "rgb", the planes of a YUV format hold green, blue and red. */
export const MATRICES = {
  bt601: BT601,
  smpte170m: BT601,
  bt470bg: BT601,
  bt709: { kr: 0.2126, kb: 0.0722 },
  bt2020: BT2020,
  "bt2020-ncl": BT2020,
  rgb: undefined,
} as const;

/** Where the first subsampled chroma sample lies, across and down, in luma samples. */
export const SITINGS = { left: [0, 0.5], center: [0.5, 0.5], topleft: [0, 0] } as const;

export type Matrix = keyof typeof MATRICES;
export type Siting = keyof typeof SITINGS;

/** As in WebCodecs, plus the siting of chroma. What is left out is unknown. */
export interface ColorSpace {
  matrix?: string | null | undefined;
  fullRange?: boolean | null | undefined;
  siting?: string | null | undefined;
  transfer?: string | null | undefined;
  primaries?: string | null | undefined;
}

/** All that a conversion needs. The transfer curve and the primaries only pass through one. */
export interface FullColorSpace {
  readonly matrix: Matrix;
  readonly fullRange: boolean;
  readonly siting: Siting;
  readonly transfer?: string;
  readonly primaries?: string;
}

export type ColorField = keyof FullColorSpace;

export const COLOR_FIELDS: readonly ColorField[] = ["matrix", "fullRange", "siting", "transfer", "primaries"];

const CHOICES: Partial<Record<ColorField, readonly unknown[]>> = {
  matrix: Object.keys(MATRICES),
  fullRange: [true, false],
  siting: Object.keys(SITINGS),
};

/** The fields that `given` states. `refuse` hears of what is wrong, with a suffix such as ".matrix" for its name. */
export function statedColorSpace(
  given: unknown,
  refuse: (suffix: string, value: unknown, expected: string) => never,
): Partial<FullColorSpace> {
  if (given === undefined || given === null) return {};
  const shape = `{ ${COLOR_FIELDS.join(", ")} }`;
  if (typeof given !== "object") refuse("", given, shape);
  const stated: Record<string, unknown> = {};
  for (const key of Object.keys(given)) {
    if (!COLOR_FIELDS.includes(key as ColorField)) refuse("'s field", key, `only ${shape}`);
  }
  for (const field of COLOR_FIELDS) {
    const [value, choices] = [(given as ColorSpace)[field], CHOICES[field]];
    if (value === undefined || value === null) continue;
    if (choices ? !choices.includes(value) : typeof value !== "string") {
      refuse(`.${field}`, value, choices ? `one of ${choices.join(", ")}` : "a name");
    }
    stated[field] = value;
  }
  return stated;
}

/** Fills in WebCodecs' defaults. None depends on the size, so cropping or scaling cannot change a frame's colours. */
export function completeColorSpace(format: FrameFormat, stated: Partial<FullColorSpace>): FullColorSpace {
  if (format.model === "rgb") return { siting: "left", ...stated, matrix: "rgb", fullRange: true };
  return { matrix: "bt709", fullRange: !format.components.u, siting: "left", ...stated };
}

const WEBCODECS_NAMES: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  matrix: { bt601: "smpte170m", bt2020: "bt2020-ncl" },
  transfer: { srgb: "iec61966-2-1", bt601: "smpte170m", bt2020: "bt709", "bt2020-10": "bt709", "bt2020-12": "bt709" },
  primaries: { srgb: "bt709", bt601: "smpte170m", "display-p3": "smpte432" },
};

/** The same, with none of our shorter names. */
export function webCodecsColorSpace(colorSpace: ColorSpace): ColorSpace {
  const spell = ([field, name]: [string, string]): [string, string] => [
    field,
    Object.hasOwn(WEBCODECS_NAMES[field] ?? {}, name) ? WEBCODECS_NAMES[field][name] : name,
  ];
  return Object.fromEntries(Object.entries(colorSpace).map(spell));
}

/** What a result says of its colours: what its pipeline stated, and otherwise what the call's first frame has. */
export function inheritedColorSpace(
  format: FrameFormat,
  stated: ColorSpace,
  first?: { readonly format: FrameFormatName; readonly colorSpace: FullColorSpace },
): ColorSpace {
  if (!first) return { ...stated };
  const { matrix, fullRange, siting, ...light } = first.colorSpace;
  const isAlike = FRAME_FORMATS[first.format].model === format.model;
  return { ...(isAlike && { matrix, fullRange, siting }), ...light, ...stated };
}

/** The usual guess for a file that names no matrix: high definition is BT.709. */
export function matrixForSize(width: number, height: number): Matrix {
  return width >= 1280 || height > 576 ? "bt709" : "bt601";
}

type Rows = readonly (readonly number[])[];

/** The affine map between a pixel's first three codes and RGB from 0 to 1. */
export interface Coding {
  /** The codes of black. */
  readonly origin: readonly number[];
  /** `rgb = toRgb × (codes - origin)` */
  readonly toRgb: Rows;
  /** `codes = origin + fromRgb × rgb` */
  readonly fromRgb: Rows;
}

/** The code that stands for 0 and how many codes stand for 1, in luma and in chroma. */
export function quantizationOf(format: FrameFormat, fullRange: boolean): Record<"luma" | "chroma", [number, number]> {
  const [step, highest] = [2 ** (format.bitDepth - 8), highestCodeOf(format)];
  return fullRange
    ? { luma: [0, highest], chroma: [128 * step, highest] }
    : { luma: [16 * step, 219 * step], chroma: [128 * step, 224 * step] };
}

export function codingOf(format: FrameFormat, { matrix, fullRange }: FullColorSpace): Coding {
  const { luma, chroma } = quantizationOf(format, fullRange);
  const weights = MATRICES[matrix];
  const scales = weights ? [luma, chroma, chroma] : [luma, luma, luma];
  const [toRgb, fromRgb] = weights ? colorDifferences(weights) : permutation(format.model === "rgb" ? 0 : 1);
  return {
    origin: scales.map(([zero]) => zero),
    toRgb: toRgb.map((row) => row.map((weight, code) => weight / scales[code][1])),
    fromRgb: fromRgb.map((row, code) => row.map((weight) => weight * scales[code][1])),
  };
}

function colorDifferences({ kr, kb }: { kr: number; kb: number }): [toRgb: Rows, fromRgb: Rows] {
  const [kg, red, blue] = [1 - kr - kb, 2 * (1 - kr), 2 * (1 - kb)];
  const toRgb = [
    [1, 0, red],
    [1, (-kb * blue) / kg, (-kr * red) / kg],
    [1, blue, 0],
  ];
  const fromRgb = [
    [kr, kg, kb],
    [-kr / blue, -kg / blue, 0.5],
    [0.5, -kg / red, -kb / red],
  ];
  return [toRgb, fromRgb];
}

/** The first code holds the colour numbered `first`, and the others follow it round. */
function permutation(first: number): [toRgb: Rows, fromRgb: Rows] {
  const turned = (by: number): Rows => [0, 1, 2].map((row) => [0, 1, 2].map((at) => Number(at === (row + by) % 3)));
  return [turned(3 - first), turned(first)];
}

/** The codes of a whole black pixel, which is transparent if the format has alpha. */
export function blackOf(format: FrameFormat, colorSpace: FullColorSpace): number[] {
  return [...codingOf(format, colorSpace).origin, format.components.a ? 0 : highestCodeOf(format)];
}
