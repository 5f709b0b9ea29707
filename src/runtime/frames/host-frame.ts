import { blackOf, type ColorSpace } from "../../formats/color.ts";
import type { FrameArgument, FrameResult, PlaneLayout, Rect } from "../../formats/frame-data.ts";
import {
  bytesPerElementOf,
  FRAME_FORMATS,
  type FrameComponentName,
  type FrameFormatName,
  highestCodeOf,
  packPlanes,
  pixelComponentsOf,
} from "../../formats/frames.ts";
import { type FrameTarget, type FrameUsage, placeWithin, requirements } from "../../formats/support.ts";
import { isObject, refuseKind } from "../checks.ts";
import { describe, refuse } from "../refusals.ts";
import {
  type CheckedFrame,
  checkColorSpace,
  checkFormat,
  checkFrame,
  checkRect,
  cropped,
  layoutOf,
} from "./checked-frame.ts";
import { copyOut, copyPlanes } from "./copy.ts";
import { checkCodes, PlaneView } from "./plane-view.ts";

export interface HostFrameOptions {
  /** Whose limits and usages apply. The default, "auto", allows what both CPU targets do. For `wrap` it is "native". */
  readonly target?: FrameTarget;
}

/** A frame that the caller reads and writes. It is a valid argument, and a valid `into` where it is tightly packed. */
export class HostFrame<
  Format extends FrameFormatName = FrameFormatName,
  Data extends FrameArgument["data"] = Uint8Array<ArrayBuffer>,
> {
  readonly format: Format;
  readonly width: number;
  readonly height: number;
  readonly data: Data;
  readonly layout: PlaneLayout[];
  colorSpace: ColorSpace;
  readonly #target: FrameTarget;

  private constructor(frame: Omit<CheckedFrame, "planes">, data: Data, layout: PlaneLayout[], target: FrameTarget) {
    this.format = frame.format as Format;
    this.width = frame.width;
    this.height = frame.height;
    this.data = data;
    this.layout = layout;
    this.colorSpace = { ...frame.colorSpace };
    this.#target = target;
  }

  static #allocate<Format extends FrameFormatName>(
    frame: Omit<CheckedFrame, "planes">,
    target: FrameTarget,
  ): HostFrame<Format> {
    const { planes, length } = placeWithin(requirements(target, frame.format), frame.format, frame.width, frame.height);
    const format = FRAME_FORMATS[frame.format];
    return new HostFrame(frame, new Uint8Array(length * bytesPerElementOf(format)), layoutOf(planes, format), target);
  }

  /** A black frame, which is transparent if it has alpha. */
  static create<Format extends FrameFormatName>(
    format: Format,
    width: number,
    height: number,
    { target = "auto", colorSpace: given }: HostFrameOptions & { readonly colorSpace?: ColorSpace } = {},
  ): HostFrame<Format> {
    const colorSpace = checkColorSpace(given, checkFormat(format, "The format"), () => "options");
    const frame = HostFrame.#allocate<Format>({ format, width, height, colorSpace }, target);
    fillFrame(frame.#checked(), blackOf(FRAME_FORMATS[format], colorSpace));
    return frame;
  }

  /** Copies the visible part of a frame. */
  static from<Format extends FrameFormatName>(
    source: FrameArgument<Format>,
    { target = "auto" }: HostFrameOptions = {},
  ): HostFrame<Format> {
    const checked = checkFrame(source, "The source");
    const frame = HostFrame.#allocate<Format>(checked, target);
    copyPlanes(checked, frame.#checked());
    return frame;
  }

  /** Shares the source's bytes with the caller and with the target, or fails. It never copies. */
  static wrap<Format extends FrameFormatName>(
    source: FrameArgument<Format>,
    { target = "native" }: HostFrameOptions = {},
  ): HostFrame<Format, FrameArgument["data"]> {
    const checked = checkFrame(source, "The source");
    const limits = requirements(target, checked.format, "wrap");
    placeWithin(limits, checked.format, checked.width, checked.height);
    const { baseAlignment, strideAlignment } = limits;
    const buffers = [source.data].flat().map((each) => (ArrayBuffer.isView(each) ? each.buffer : each));
    const planes = checked.planes.map(({ samples: { buffer, byteOffset, byteLength, BYTES_PER_ELEMENT }, stride }) => ({
      bytes: new Uint8Array(buffer, byteOffset, byteLength),
      stride: stride * BYTES_PER_ELEMENT,
    }));
    const misfit = planes.findIndex(
      ({ bytes, stride }) =>
        !buffers.includes(bytes.buffer) || bytes.byteOffset % baseAlignment > 0 || stride % strideAlignment > 0,
    );
    if (misfit >= 0) {
      const remedy = `Align its start to ${baseAlignment} bytes and its stride to ${strideAlignment}, or use HostFrame.from.`;
      refuse("misaligned", `Plane ${misfit} of the source cannot be used where it lies.`, remedy);
    }
    const isSplit = Array.isArray(source.data);
    const start = ArrayBuffer.isView(source.data) ? source.data.byteOffset : 0;
    const layout = planes.map(({ bytes, stride }) => ({ offset: isSplit ? 0 : bytes.byteOffset - start, stride }));
    return new HostFrame(checked, isSplit ? planes.map(({ bytes }) => bytes) : source.data, layout, target);
  }

  #checked(usage: readonly FrameUsage[] | FrameUsage = []): CheckedFrame {
    requirements(this.#target, this.format, usage);
    return checkFrame(this, "The frame");
  }

  /** A region that a write may cover without changing the chroma of pixels outside it. */
  #writable(region: unknown): CheckedFrame {
    const { chroma } = FRAME_FORMATS[this.format];
    const rect = checkRect(region, this, chroma, "The region");
    const isWhole = (end: number, limit: number, step: number): boolean => end === limit || end % step === 0;
    if (
      !isWhole(rect.x + rect.width, this.width, chroma[0]) ||
      !isWhole(rect.y + rect.height, this.height, chroma[1])
    ) {
      refuse(
        "bad-region",
        `The region is ${rect.width}×${rect.height}, which splits a chroma sample.`,
        `Make its size a multiple of ${chroma.join("×")}, or let it end at the frame's edge.`,
      );
    }
    return cropped(this.#checked("hostWrite"), rect);
  }

  /** Copies all planes of a region, tightly or in `layout`. The result says which layout it has. */
  read(region: Partial<Rect> = {}, layout?: readonly PlaneLayout[]): FrameResult<Format> {
    const rect = checkRect(region, this, FRAME_FORMATS[this.format].chroma, "The region");
    return copyOut(cropped(this.#checked("hostRead"), rect), layout) as FrameResult<Format>;
  }

  /** Copies in all planes of a frame of the same format. */
  write(source: FrameArgument<Format>, origin: { readonly x?: number; readonly y?: number } = {}): void {
    const checked = checkFrame(source, "The source");
    if (checked.format !== this.format) {
      refuse(
        "wrong-format",
        `The source is ${checked.format}, and the frame ${this.format}.`,
        "Convert it with toFrame.",
      );
    }
    if (!isObject(origin)) refuseKind(origin, "The origin", "{ x, y }");
    copyPlanes(checked, this.#writable({ x: origin.x, y: origin.y, width: checked.width, height: checked.height }));
  }

  /** Sets a region to the codes (y, u, v, a) or (r, g, b, a). Alpha is opaque unless given. */
  fill(codes: readonly number[], region: Partial<Rect> = {}): void {
    const format = FRAME_FORMATS[this.format];
    const stored = Math.min(Object.keys(format.components).length, 3);
    const rest = [0, 0, 0, highestCodeOf(format)];
    const pixel = Array.isArray(codes) && codes.length >= stored ? [...codes, ...rest.slice(codes.length)] : codes;
    fillFrame(this.#writable(region), checkCodes(pixel, 4, format));
  }

  /** One component, or "uv" for both chroma components in that order. A view counts its own samples. */
  plane(name: FrameComponentName | "uv"): PlaneView {
    const { components } = FRAME_FORMATS[this.format];
    const known = [...Object.keys(components), ...(components.u ? ["uv"] : [])];
    if (!known.includes(name)) {
      refuse("missing-plane", `${this.format} has no plane ${describe(name)}.`, `Choose one of ${known.join(", ")}.`);
    }
    return new PlaneView((usage) => this.#checked(usage), [...name] as FrameComponentName[]);
  }
}

function fillFrame(frame: CheckedFrame, pixel: readonly number[]): void {
  const format = FRAME_FORMATS[frame.format];
  const order: string[] = pixelComponentsOf(format);
  packPlanes(format, frame.width, frame.height).planes.forEach(({ stride: length, rows }, index) => {
    const block = [...format.planes[index].samples].map((name) => pixel[order.indexOf(name)] ?? highestCodeOf(format));
    const { samples, stride } = frame.planes[index];
    for (let at = 0; at < length; at++) samples[at] = block[at % block.length] << format.bitShift;
    for (let y = 1; y < rows; y++) samples.copyWithin(y * stride, 0, length);
  });
}
