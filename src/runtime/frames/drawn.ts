/** A browser's picture as a frame. The browser converts it, which on a GPU needs no read-back. */
import type { FrameSignature, ImageSignature } from "../../base/signature.ts";
import type { ColorSpace } from "../../formats/color.ts";
import { describe, refuse } from "../refusals.ts";

export const DRAWN_COLORS: ColorSpace = { transfer: "iec61966-2-1", primaries: "bt709" };

/** Of the declared formats, one that a browser can draw in. */
export function drawnFormatOf(picture: object, choices: readonly unknown[], path: string): string {
  const { format, codedWidth } = picture as Partial<VideoFrame>;
  if (codedWidth === 0) refuse("bad-size", `${path} is a VideoFrame that is closed.`, "Close it after the call.");
  return (
    ["RGBA", "RGBX"].find((each) => choices.includes(each)) ??
    refuse(
      "wrong-format",
      `${path} is ${describe(picture)}${format ? ` of ${format}` : ""}, but the pipeline declares ${choices.join(", ")}.`,
      `List ${format ? `${format} in frame([…]), or else ` : ""}RGBA, which the browser converts to.`,
    )
  );
}

/** `draw` gives the picture as an argument for `image(u8, 4)`. */
export function drawnFrame(
  { format }: FrameSignature,
  picture: object,
  path: string,
  draw: (input: ImageSignature) => unknown,
): object {
  drawnFormatOf(picture, [format], path);
  const { data, width, height } = draw({ kind: "image", element: "u8", channels: 4 } as ImageSignature) as ImageData;
  return { format, width, height, data, colorSpace: DRAWN_COLORS };
}
