/** A frame in memory, as callers give it. */
import type { ColorSpace } from "./color.ts";
import type { FrameFormatName } from "./frames.ts";

/** Where a plane starts and how far apart its rows are, in bytes. */
export interface PlaneLayout {
  offset: number;
  stride: number;
}

export interface Rect {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** Bytes, or the words of a format deeper than 8 bits. */
export type FrameBytes = Uint8Array | Uint8ClampedArray | Uint16Array | ArrayBufferLike;

export type FrameArgument<Format extends FrameFormatName = FrameFormatName> = {
  readonly format: Format;
  /** One buffer for all planes, or one for each. */
  readonly data: FrameBytes | readonly FrameBytes[];
  readonly layout?: readonly PlaneLayout[] | undefined;
  /** The part that counts. Its origin is a multiple of the chroma subsampling. */
  readonly visibleRect?: Partial<Rect> | null | undefined;
  readonly colorSpace?: ColorSpace | undefined;
} & (
  | { readonly width: number; readonly height: number }
  | { readonly codedWidth: number; readonly codedHeight: number }
);

/** A frame in one buffer of its own. */
export interface FrameResult<Format extends FrameFormatName = FrameFormatName> {
  format: Format;
  width: number;
  height: number;
  data: Uint8Array<ArrayBuffer>;
  layout: PlaneLayout[];
  colorSpace: ColorSpace;
}

/** WebCodecs' `VideoFrame`, named without the DOM's types. */
export interface VideoFrameLike {
  readonly format: string | null;
  readonly displayWidth: number;
  readonly timestamp: number;
  close(): void;
}
