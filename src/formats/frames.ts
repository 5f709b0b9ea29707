/** The one table of pixel formats. Everything else that knows of a format derives it from its row. */

/** How many luma pixels, across and down, share one sample. */
export type Subsampling = readonly [across: number, down: number];

export type FrameComponentName = "y" | "u" | "v" | "r" | "g" | "b" | "a";

/** A grid of equal blocks. Its extents round up, so that a block covers every pixel of an odd-sized frame. */
export interface FramePlane {
  /** A block's samples in address order. An "x" is padding. */
  readonly samples: string;
  readonly blockWidth: number;
  readonly blockHeight: number;
  readonly bytesPerBlock: number;
}

/** Sample `(x, y)`, in the component's own resolution, is element `y * stride + x * step + offset` of its plane. */
export interface FrameComponent {
  readonly plane: number;
  readonly offset: number;
  readonly step: number;
  readonly subsampling: Subsampling;
}

/** What other programs call a format. */
interface Spellings {
  readonly fourcc?: readonly string[];
  readonly ffmpeg?: string;
  /** The `C` tag. */
  readonly y4m?: string;
  /** Whether WebCodecs knows it by our name. */
  readonly webCodecs?: boolean;
}

export interface FrameFormat extends Spellings {
  readonly model: "yuv" | "rgb";
  readonly element: "u8" | "u16";
  /** An element holds a code of `bitDepth` bits, shifted left by `bitShift`. */
  readonly bitDepth: number;
  readonly bitShift: number;
  /** The storage at even sizes. No size derives from it. */
  readonly bitsPerPixel: number;
  readonly chroma: Subsampling;
  /** In address order. */
  readonly planes: readonly FramePlane[];
  readonly components: { readonly [Name in FrameComponentName]?: FrameComponent };
}

const CHROMA = { 420: [2, 2], 422: [2, 1], 444: [1, 1] } as const;

/** `order` lists each plane's samples, with "/" between planes. A code with "msb" lies at the top of its word. */
function row(
  order: string,
  sampling: keyof typeof CHROMA,
  bits: number | readonly [number, "msb"],
  spellings: Spellings = {},
): FrameFormat {
  const chroma = CHROMA[sampling];
  const [bitDepth, bitShift] = typeof bits === "number" ? [bits, 0] : [bits[0], 16 - bits[0]];
  const bytes = Math.ceil(bitDepth / 8);
  const subsamplingOf = (samples: string): Subsampling => (/[uv]/.test(samples) ? chroma : CHROMA[444]);
  const planes = order.split("/").map((samples) => {
    const [blockWidth, blockHeight] = subsamplingOf(samples);
    return { samples, blockWidth, blockHeight, bytesPerBlock: bytes * samples.length };
  });
  const components = planes.flatMap(({ samples }, plane) =>
    [...new Set(samples.replace("x", ""))].map((name) => {
      const step = samples.length / (samples.split(name).length - 1);
      return [name, { plane, offset: samples.indexOf(name), step, subsampling: subsamplingOf(name) }];
    }),
  );
  return {
    model: order.includes("y") ? "yuv" : "rgb",
    element: bytes === 1 ? "u8" : "u16",
    bitDepth,
    bitShift,
    bitsPerPixel: planes.reduce((sum, each) => sum + (8 * each.bytesPerBlock) / each.blockWidth / each.blockHeight, 0),
    chroma,
    planes,
    components: Object.fromEntries(components),
    ...spellings,
  };
}

const webCodecs = true;

export const FRAME_FORMATS = {
  I420: row("y/u/v", 420, 8, { ffmpeg: "yuv420p", y4m: "420", webCodecs, fourcc: ["IYUV", "YU12"] }),
  YV12: row("y/v/u", 420, 8),
  I420A: row("y/u/v/a", 420, 8, { ffmpeg: "yuva420p", webCodecs }),
  I422: row("y/u/v", 422, 8, { ffmpeg: "yuv422p", y4m: "422", webCodecs, fourcc: ["YU16"] }),
  I444: row("y/u/v", 444, 8, { ffmpeg: "yuv444p", y4m: "444", webCodecs, fourcc: ["YU24"] }),
  NV12: row("y/uv", 420, 8, { ffmpeg: "nv12", webCodecs }),
  NV21: row("y/vu", 420, 8, { ffmpeg: "nv21" }),
  NV16: row("y/uv", 422, 8),
  NV24: row("y/uv", 444, 8, { ffmpeg: "nv24" }),
  YUYV: row("yuyv", 422, 8, { ffmpeg: "yuyv422", fourcc: ["YUY2"] }),
  UYVY: row("uyvy", 422, 8, { ffmpeg: "uyvy422", fourcc: ["2VUY"] }),
  YVYU: row("yvyu", 422, 8, { ffmpeg: "yvyu422" }),
  VYUY: row("vyuy", 422, 8),
  VUYA: row("vuya", 444, 8),
  P010: row("y/uv", 420, [10, "msb"], { ffmpeg: "p010le" }),
  P016: row("y/uv", 420, 16, { ffmpeg: "p016le" }),
  I420P10: row("y/u/v", 420, 10, { ffmpeg: "yuv420p10le", y4m: "420p10", webCodecs, fourcc: ["I010", "S010"] }),
  I422P10: row("y/u/v", 422, 10, { ffmpeg: "yuv422p10le", y4m: "422p10", webCodecs, fourcc: ["I210", "S210"] }),
  I444P10: row("y/u/v", 444, 10, { ffmpeg: "yuv444p10le", y4m: "444p10", webCodecs, fourcc: ["S410"] }),
  I420P12: row("y/u/v", 420, 12, { ffmpeg: "yuv420p12le", y4m: "420p12", webCodecs, fourcc: ["S012"] }),
  Y210: row("yuyv", 422, [10, "msb"]),
  GRAY: row("y", 444, 8, { ffmpeg: "gray", y4m: "mono", fourcc: ["GREY", "I400"] }),
  RGBA: row("rgba", 444, 8, { ffmpeg: "rgba", webCodecs }),
  BGRA: row("bgra", 444, 8, { ffmpeg: "bgra", webCodecs }),
  RGBX: row("rgbx", 444, 8, { ffmpeg: "rgb0", webCodecs }),
  BGRX: row("bgrx", 444, 8, { ffmpeg: "bgr0", webCodecs }),
  // The rest of what WebCodecs knows.
  I422P12: row("y/u/v", 422, 12, { ffmpeg: "yuv422p12le", y4m: "422p12", webCodecs }),
  I444P12: row("y/u/v", 444, 12, { ffmpeg: "yuv444p12le", y4m: "444p12", webCodecs }),
  I422A: row("y/u/v/a", 422, 8, { ffmpeg: "yuva422p", webCodecs }),
  I444A: row("y/u/v/a", 444, 8, { ffmpeg: "yuva444p", y4m: "444alpha", webCodecs }),
  I420AP10: row("y/u/v/a", 420, 10, { ffmpeg: "yuva420p10le", webCodecs }),
  I422AP10: row("y/u/v/a", 422, 10, { ffmpeg: "yuva422p10le", webCodecs }),
  I444AP10: row("y/u/v/a", 444, 10, { ffmpeg: "yuva444p10le", webCodecs }),
  I420AP12: row("y/u/v/a", 420, 12, { webCodecs }),
  I422AP12: row("y/u/v/a", 422, 12, { ffmpeg: "yuva422p12le", webCodecs }),
  I444AP12: row("y/u/v/a", 444, 12, { ffmpeg: "yuva444p12le", webCodecs }),
} as const satisfies Record<string, FrameFormat>;

export type FrameFormatName = keyof typeof FRAME_FORMATS;

export const FRAME_FORMAT_NAMES = Object.keys(FRAME_FORMATS) as readonly FrameFormatName[];

export function isFrameFormatName(name: unknown): name is FrameFormatName {
  return typeof name === "string" && Object.hasOwn(FRAME_FORMATS, name);
}

/** The components of a whole pixel, in the one order that every format is read in. */
export function pixelComponentsOf({ model }: FrameFormat): FrameComponentName[] {
  return model === "yuv" ? ["y", "u", "v", "a"] : ["r", "g", "b", "a"];
}

export const highestCodeOf = ({ bitDepth }: FrameFormat): number => 2 ** bitDepth - 1;

/** Where a plane lies in a frame's data, in elements. */
export interface PlanePlacement {
  readonly offset: number;
  readonly stride: number;
  readonly rows: number;
}

/** The default layout: the planes one after another, with no padding but what the alignments, in elements, need. */
export function packPlanes(
  format: FrameFormat,
  width: number,
  height: number,
  baseAlignment = 1,
  strideAlignment = 1,
): { planes: PlanePlacement[]; length: number } {
  let length = 0;
  const planes = format.planes.map(({ samples, blockWidth, blockHeight }) => {
    const offset = Math.ceil(length / baseAlignment) * baseAlignment;
    const stride = Math.ceil((Math.ceil(width / blockWidth) * samples.length) / strideAlignment) * strideAlignment;
    const rows = Math.ceil(height / blockHeight);
    length = offset + stride * rows;
    return { offset, stride, rows };
  });
  return { planes, length };
}

export const bytesPerElementOf = ({ element }: FrameFormat): number => (element === "u8" ? 1 : 2);

export function packedByteLength(format: FrameFormat, width: number, height: number): number {
  return packPlanes(format, width, height).length * bytesPerElementOf(format);
}

/** Of `candidates`, the one that loses the least of `wanted`, and of those the closest to it. */
export function nearestFormat(wanted: FrameFormatName, candidates: readonly FrameFormatName[]): FrameFormatName {
  if (candidates.includes(wanted)) return wanted;
  const from = FRAME_FORMATS[wanted];
  const distanceTo = (name: FrameFormatName): number => {
    const to = FRAME_FORMATS[name];
    const gaps = qualitiesOf(from).map((quality, index) => quality - qualitiesOf(to)[index]);
    const cost = gaps.reduce((sum, gap) => sum + (gap > 0 ? 100 * gap : -gap), 0);
    return cost + (from.model === to.model ? 0 : 50);
  };
  return candidates.reduce((best, name) => (distanceTo(name) < distanceTo(best) ? name : best));
}

/** Chroma resolution, depth and alpha, weighted by how much their loss shows. */
function qualitiesOf({ model, chroma: [across, down], bitDepth, components }: FrameFormat): number[] {
  return [model === "yuv" && !components.u ? 0 : 20 - across * down, bitDepth, components.a ? 5 : 0];
}

/** What a conversion cannot keep, in words. */
export function lossesBetween(from: FrameFormatName, to: FrameFormatName): string[] {
  const [before, after] = [from, to].map((name) => qualitiesOf(FRAME_FORMATS[name]));
  return ["chroma resolution", "bit depth", "transparency"].filter((_, index) => after[index] < before[index]);
}
