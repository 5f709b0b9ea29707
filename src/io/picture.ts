import { ELEMENTS, type PublicElement, type Samples } from "../base/elements.ts";

/** The element types whose values have an agreed meaning as brightness, and the value of white in each. */
export const WHITE = { u8: 255, u16: 65535, f32: 1, f64: 1 } as const;

export type PictureElement = keyof typeof WHITE;

/** Interleaved sRGB: gray, gray and alpha, RGB or RGBA, by the number of channels. Alpha is straight. */
export interface Picture {
  readonly element: PictureElement;
  readonly data: Samples;
  readonly width: number;
  readonly height: number;
  readonly channels: number;
}

export type PictureType = Pick<Picture, "element" | "channels">;

export function isPictureType<Type extends { element: PublicElement; channels: number }>(
  type: Type,
): type is Type & { element: PictureElement } {
  return type.element in WHITE && type.channels <= 4;
}

export function hasAlpha({ channels }: PictureType): boolean {
  return channels % 2 === 0;
}

export function isOpaque(picture: Picture): boolean {
  const { data, channels, element } = picture;
  if (!hasAlpha(picture)) return true;
  for (let index = channels - 1; index < data.length; index += channels) {
    if (!(data[index] >= WHITE[element])) return false;
  }
  return true;
}

/**
 * Rescales the samples, and adds or drops channels. Gray is BT.709 luma. Alpha comes from `alphaSource`, a picture
 * of the same size, and is opaque if that has none.
 */
export function convertPicture(
  source: Picture,
  element: PictureElement,
  channels: number,
  alphaSource: Picture = source,
): Picture {
  if (source.element === element && source.channels === channels && alphaSource === source) return source;
  const { width, height } = source;
  const data = new ELEMENTS[element].Storage(width * height * channels);
  const target = { element, data, width, height, channels };

  const [from, step] = [source.data, source.channels];
  const rescale = rescaler(source.element, element);
  const [red, green, blue] = step < 3 ? [0, 0, 0] : [0, 1, 2];
  for (let at = 0, to = 0; to < data.length; at += step, to += channels) {
    if (channels >= 3) {
      data[to] = rescale(from[at + red]);
      data[to + 1] = rescale(from[at + green]);
      data[to + 2] = rescale(from[at + blue]);
    } else {
      // Written around green, so that a gray pixel keeps its value exactly.
      const middle = from[at + green];
      data[to] = rescale(middle + 0.2126 * (from[at + red] - middle) + 0.0722 * (from[at + blue] - middle));
    }
  }
  if (hasAlpha(target)) fillAlpha(target, alphaSource);
  return target;
}

function fillAlpha({ data, channels, element }: Picture, source: Picture): void {
  const rescale = rescaler(source.element, element);
  const isGiven = hasAlpha(source);
  for (let at = source.channels - 1, to = channels - 1; to < data.length; at += source.channels, to += channels) {
    data[to] = isGiven ? rescale(source.data[at]) : WHITE[element];
  }
}

function rescaler(from: PictureElement, to: PictureElement): (sample: number) => number {
  const [oldWhite, white] = [WHITE[from], WHITE[to]];
  if (white === 1) return (sample) => sample / oldWhite;
  return (sample) => Math.round(Math.min(Math.max((sample * white) / oldWhite, 0), white));
}
