/** Pipelines that fit a file's frames to a user's pipeline, and its results to a file. */
import type { PublicElement } from "../../base/elements.ts";
import { type ColorSpace, MATRICES } from "../../formats/color.ts";
import { FRAME_FORMATS, type FrameFormatName } from "../../formats/frames.ts";
import { intrinsic } from "../../trace/functions.ts";
import { made } from "../../trace/objects.ts";
import { ELEMENT_TYPES } from "../elements.ts";
import { over, times, weightedSum } from "../formulas.ts";
import { frame, image } from "../inputs.ts";
import { toImage } from "../outputs.ts";
import { pipeline } from "../trace-pipeline.ts";
import type { Frame, Func, Pipeline } from "../types.ts";
import type { ChromaFilter } from "./chroma.ts";
import { toFrame } from "./output.ts";

/** Gray, gray and alpha, RGB or RGBA, by the number of channels. */
export interface ImageType {
  readonly element: PublicElement;
  readonly channels: number;
  readonly white: number;
}

/** `colorSpace` applies where RGB becomes YUV. Between two YUV formats the codes keep their meaning. */
export function frameToFrame(
  from: FrameFormatName,
  to: FrameFormatName,
  chroma: ChromaFilter,
  colorSpace: ColorSpace,
): Pipeline {
  const isAlike = FRAME_FORMATS[from].model === FRAME_FORMATS[to].model;
  const body = (src: Frame) =>
    toFrame(to, [src.width, src.height], isAlike ? src : { rgb: src.chroma(chroma).rgba, colorSpace });
  return pipeline(frame(from), intrinsic(body));
}

export function frameToImage(
  from: FrameFormatName,
  { element, channels, white }: ImageType,
  chroma: ChromaFilter,
): Pipeline {
  const { kr, kb } = MATRICES.bt709;
  const body = (src: Frame) => {
    const { rgba } = src.chroma(chroma);
    const pixelAt = (x: number, y: number): number[] => {
      const [red, green, blue, alpha] = rgba(x, y);
      const color = channels < 3 ? [weightedSum([kr, 1 - kr - kb, kb], [red, green, blue])] : [red, green, blue];
      return made([...color, alpha].map((value) => times(value, white) as number));
    };
    return toImage(ELEMENT_TYPES[element], [src.width, src.height, channels], intrinsic(pixelAt, 2));
  };
  return pipeline(frame(from), intrinsic(body));
}

export function imageToFrame(
  { element, channels, white }: ImageType,
  to: FrameFormatName,
  colorSpace: ColorSpace,
): Pipeline {
  const order = [...(channels < 3 ? [0, 0, 0] : [0, 1, 2]), ...(channels % 2 === 0 ? [channels - 1] : [])];
  const body = (src: Func & { width: number; height: number }) => {
    const rgb = (x: number, y: number): number[] =>
      made(order.map((channel) => over(src(x, y, channel), white) as number));
    return toFrame(to, [src.width, src.height], { rgb: intrinsic(rgb, 2), colorSpace });
  };
  return pipeline(image(ELEMENT_TYPES[element], channels), intrinsic(body));
}
