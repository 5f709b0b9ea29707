import { ELEMENTS } from "../../base/elements.ts";
import type { Rect } from "../../formats/frame-data.ts";
import {
  FRAME_FORMATS,
  type FrameComponent,
  type FrameComponentName,
  type FrameFormat,
  highestCodeOf,
} from "../../formats/frames.ts";
import type { FrameUsage } from "../../formats/support.ts";
import { checkExtent, checkSamples, isObject, isWholeBetween, refuseKind, refuseLength } from "../checks.ts";
import { describe, refuse } from "../refusals.ts";
import { type CheckedFrame, checkRect } from "./checked-frame.ts";

/** Tightly interleaved codes, with no spare bits. It is a valid `image` argument. */
export interface PlaneCodes {
  readonly data: Uint8Array | Uint8ClampedArray | Uint16Array;
  readonly width: number;
  readonly height: number;
  readonly channels?: number;
}

/** The frame's own elements: channel `c` of `(x, y)` is `data[c][y * strides[c] + x * step]`, spare bits and all. */
export interface MappedPlane {
  readonly data: readonly (Uint8Array | Uint16Array)[];
  readonly strides: readonly number[];
  readonly step: number;
}

function refuseCode(code: unknown, format: FrameFormat): never {
  refuse("bad-code", `A code is ${describe(code)}.`, `Give whole numbers from 0 to ${highestCodeOf(format)}.`);
}

export function checkCodes(codes: unknown, count: number, format: FrameFormat): readonly number[] {
  if (!Array.isArray(codes) || codes.length !== count) refuseKind(codes, "The colour", `a list of ${count} codes`);
  for (const code of codes) if (!isWholeBetween(code, 0, highestCodeOf(format))) refuseCode(code, format);
  return codes;
}

/** Some components of a `HostFrame`, at their own resolution. Any region will do. */
export class PlaneView {
  readonly width: number;
  readonly height: number;
  readonly channels: number;
  readonly #frameFor: (usage: FrameUsage | []) => CheckedFrame;
  readonly #format: FrameFormat;
  readonly #components: readonly FrameComponent[];

  constructor(frameFor: (usage: FrameUsage | []) => CheckedFrame, names: readonly FrameComponentName[]) {
    const { format, width, height } = frameFor([]);
    this.#frameFor = frameFor;
    this.#format = FRAME_FORMATS[format];
    this.#components = names.map((name) => this.#format.components[name] as FrameComponent);
    const [across, down] = this.#components[0].subsampling;
    this.width = Math.ceil(width / across);
    this.height = Math.ceil(height / down);
    this.channels = names.length;
  }

  #rect(region: unknown): Rect {
    return checkRect(region, this, [1, 1], "The region");
  }

  #mapped(usage: FrameUsage): MappedPlane {
    const { planes } = this.#frameFor(usage);
    return {
      data: this.#components.map(({ plane, offset }) => planes[plane].samples.subarray(offset) as Uint8Array),
      strides: this.#components.map(({ plane }) => planes[plane].stride),
      step: this.#components[0].step,
    };
  }

  /** Visits each sample of a region, with its place in the frame and in a tight copy. */
  #each(
    usage: FrameUsage,
    rect: Rect,
    visit: (samples: Uint8Array | Uint16Array, at: number, tight: number) => void,
  ): void {
    const { data, strides, step } = this.#mapped(usage);
    data.forEach((samples, channel) => {
      for (let y = 0; y < rect.height; y++) {
        const start = (rect.y + y) * strides[channel] + rect.x * step;
        for (let x = 0; x < rect.width; x++)
          visit(samples, start + x * step, (y * rect.width + x) * data.length + channel);
      }
    });
  }

  read(region: Partial<Rect> = {}): PlaneCodes {
    const rect = this.#rect(region);
    const [{ element, bitShift }, mask] = [this.#format, highestCodeOf(this.#format)];
    const data = new ELEMENTS[element].Storage(rect.width * rect.height * this.channels);
    this.#each("hostRead", rect, (samples, at, tight) => {
      data[tight] = (samples[at] >> bitShift) & mask;
    });
    return { data, width: rect.width, height: rect.height, channels: this.channels };
  }

  write(source: PlaneCodes, origin: { readonly x?: number; readonly y?: number } = {}): void {
    const path = "The source";
    if (!isObject(source)) refuseKind(source, path, "{ data, width, height }");
    if (!isObject(origin)) refuseKind(origin, "The origin", "{ x, y }");
    const [width, height] = [checkExtent(source.width, path, "width"), checkExtent(source.height, path, "height")];
    // The source may be a part of this very frame.
    const codes = checkSamples(source.data, this.#format.element, path).slice();
    const length = width * height * this.channels;
    if (codes.length !== length) refuseLength(codes, path, `${width}×${height}×${this.channels} is ${length}`);
    const highest = highestCodeOf(this.#format);
    for (const code of codes) if (code > highest) refuseCode(code, this.#format);
    this.#each("hostWrite", this.#rect({ x: origin.x, y: origin.y, width, height }), (samples, at, tight) => {
      samples[at] = codes[tight] << this.#format.bitShift;
    });
  }

  /** Sets a region to one code, or to one for each channel. */
  fill(code: number | readonly number[], region: Partial<Rect> = {}): void {
    const codes = checkCodes(
      Array.isArray(code) ? code : this.#components.map(() => code),
      this.channels,
      this.#format,
    );
    this.#each("hostWrite", this.#rect(region), (samples, at, tight) => {
      samples[at] = codes[tight % codes.length] << this.#format.bitShift;
    });
  }

  /** Needs a target that shares the caller's memory. */
  map(): MappedPlane {
    return this.#mapped("hostMap");
  }
}
