import { compile } from "../../api/compile.ts";
import type { Settings } from "../../api/options.ts";
import { type ColorSpace, matrixForSize } from "../../formats/color.ts";
import { FRAME_FORMATS, type FrameFormatName } from "../../formats/frames.ts";
import { type PictureType, WHITE } from "../../io/picture.ts";
import type { ChromaFilter } from "../../language/frames/chroma.ts";
import { frameToFrame, frameToImage, type ImageType, imageToFrame } from "../../language/frames/converters.ts";
import type { Runner } from "../../runtime/runner.ts";

/** A frame's format, or an image's type. */
export type Kind = FrameFormatName | PictureType;

/** An image or a frame. */
export interface Still {
  readonly data: Uint8Array;
  readonly width: number;
  readonly height: number;
  readonly colorSpace?: ColorSpace;
}

export type Step = (still: unknown) => Promise<Still>;

/** Writes into two results by turns, so that each stays whole until the call after next. */
export function reusing(run: Runner<unknown, unknown>): Step {
  const results: unknown[] = [undefined, undefined];
  return async (args) => {
    results.push(await run(args, { into: results.shift() }));
    return results[1] as Still;
  };
}

const imageType = (type: PictureType): ImageType => ({ ...type, white: WHITE[type.element] });

/** The colours of YUV that is made of RGB: those of `model` if that is YUV too, and otherwise what a reader would guess. */
export function colorsLike(model: ColorSpace | undefined, { width, height }: Omit<Still, "data">): ColorSpace {
  if (model && model.matrix !== "rgb") return model;
  return { transfer: model?.transfer, primaries: model?.primaries, matrix: matrixForSize(width, height) };
}

/** Makes the steps between kinds, on the target that the user's pipeline is for. */
export class Conversions {
  readonly #settings: Settings;
  readonly #chroma: ChromaFilter;

  constructor(settings: Settings, chroma: ChromaFilter) {
    this.#settings = settings;
    this.#chroma = chroma;
  }

  /** One of the two is a frame. `colorSpace` is for YUV that is made of RGB. */
  async between(from: Kind, to: Kind, colorSpace: ColorSpace = {}): Promise<Step> {
    if (from === to) return async (still) => still as Still;
    const pipeline =
      typeof from !== "string"
        ? imageToFrame(imageType(from), to as FrameFormatName, colorSpace)
        : typeof to === "string"
          ? frameToFrame(from, to, this.#chroma, colorSpace)
          : frameToImage(from, imageType(to), this.#chroma);
    const { target, threads } = this.#settings;
    return reusing(await compile(pipeline, { target, threads }));
  }
}

/** The image type that holds all of a format. */
export function pictureTypeFor(format: FrameFormatName): PictureType {
  const { element, components } = FRAME_FORMATS[format];
  return { element, channels: (components.u || components.r ? 3 : 1) + (components.a ? 1 : 0) };
}
