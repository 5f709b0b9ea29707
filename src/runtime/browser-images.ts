/** Pictures that a browser holds: canvases, bitmaps, videos and image elements. */
import type { ImageSignature, OutputTree } from "../base/signature.ts";
import { tagOf } from "./checks.ts";
import { describe, refuse } from "./refusals.ts";

export type Canvas = HTMLCanvasElement | OffscreenCanvas;

const CANVASES = ["HTMLCanvasElement", "OffscreenCanvas"];

/** Where each kind has its size, which for an element is not its size on the page. */
const SIZE_FIELDS: Readonly<Partial<Record<string, readonly [string, string]>>> = {
  ...Object.fromEntries([...CANVASES, "ImageBitmap"].map((kind) => [kind, ["width", "height"]])),
  HTMLImageElement: ["naturalWidth", "naturalHeight"],
  HTMLVideoElement: ["videoWidth", "videoHeight"],
  VideoFrame: ["displayWidth", "displayHeight"],
};

export function isCanvas(value: unknown): value is Canvas {
  return CANVASES.includes(String(tagOf(value)));
}

export function isPicture(value: unknown): value is Exclude<GPUCopyExternalImageSource, ImageData> {
  return Object.hasOwn(SIZE_FIELDS, String(tagOf(value)));
}

/** Checks that a picture suits its input, and gives its size to `read`. */
export function readPicture<Pixels>(
  picture: object,
  { element, channels }: ImageSignature,
  path: string,
  read: (width: number, height: number) => Pixels,
): Pixels {
  const subject = `${path} is ${describe(picture)}`;
  if (element !== "u8" || channels !== 4) {
    const code = element === "u8" ? "wrong-channels" : "wrong-element-type";
    refuse(code, `${subject}, which gives RGBA bytes.`, "Declare it as image(u8, 4).");
  }
  const [width, height] = (SIZE_FIELDS[String(tagOf(picture))] ?? []).map((field) => Reflect.get(picture, field));
  if (!(width > 0 && height > 0))
    refuse("bad-size", `${subject} with no pixels.`, "Pass it once it has loaded, and before it is closed.");
  try {
    return read(width, height);
  } catch (error) {
    if (tagOf(error) !== "DOMException") throw error;
    const message = `${subject} that cannot be read: ${(error as Error).message}`;
    return refuse("wrong-argument", message, "Load it from this origin, or with CORS.");
  }
}

export function pixelsOf(picture: CanvasImageSource, input: ImageSignature, path: string): ImageData {
  return readPicture(picture, input, path, (width, height) => {
    const context = contextOf(new OffscreenCanvas(width, height), "2d", { willReadFrequently: true });
    context.drawImage(picture, 0, 0, width, height);
    return context.getImageData(0, 0, width, height);
  });
}

/** The channels of a result that a canvas can show. */
export function drawnChannelsOf(output: OutputTree): number {
  if (output.kind === "image" && output.element === "u8" && [1, 3, 4].includes(output.channels)) return output.channels;
  return refuse("wrong-into", "A canvas cannot show this result.", "Return one u8 image of 1, 3 or 4 channels.");
}

interface Contexts {
  "2d": OffscreenCanvasRenderingContext2D;
  webgpu: GPUCanvasContext;
}

export function contextOf<Kind extends keyof Contexts>(canvas: Canvas, kind: Kind, options?: object): Contexts[Kind] {
  const context = (canvas as OffscreenCanvas).getContext(kind, options) as Contexts[Kind] | null;
  if (context) return context;
  const remedy = `Pass a new canvas, or one whose context is "${kind}".`;
  return refuse("wrong-into", "The canvas has a kind of context that this target cannot draw with.", remedy);
}

/** Setting a size clears the canvas even if it is no change. */
export function resize(canvas: Canvas, width: number, height: number): void {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}

export function draw(canvas: Canvas, result: object): Canvas {
  const { data, width, height, channels } = result as ImageData & { channels: number };
  const pixels = channels === 4 ? data : new Uint8ClampedArray(4 * width * height).fill(255);
  for (let pixel = 0; pixels !== data && pixel < width * height; pixel++) {
    for (let channel = 0; channel < 3; channel++)
      pixels[4 * pixel + channel] = data[channels * pixel + (channel % channels)];
  }
  resize(canvas, width, height);
  contextOf(canvas, "2d").putImageData(new ImageData(pixels, width, height), 0, 0);
  return canvas;
}
