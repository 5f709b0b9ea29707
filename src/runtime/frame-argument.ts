import type { FrameSignature } from "../base/signature.ts";
import { isPicture, pixelsOf } from "./browser-images.ts";
import { checkFrame } from "./frames/checked-frame.ts";
import { drawnFrame } from "./frames/drawn.ts";
import type { Reader } from "./reader.ts";

export function frameReader(input: FrameSignature, path: string): Reader {
  const formats = [input.format];
  return (given, flat) => {
    const value = isPicture(given) ? drawnFrame(input, given, path, (image) => pixelsOf(given, image, path)) : given;
    const frame = checkFrame(value, path, formats);
    flat.scalars[input.widthSlot] = frame.width;
    flat.scalars[input.heightSlot] = frame.height;
    flat.firstFrame ??= frame;
    frame.planes.forEach(({ samples, stride }, index) => {
      flat.scalars[input.planes[index].strideSlot] = stride;
      flat.inputs[input.planes[index].buffer] = samples;
      flat.sources.push(samples);
    });
  };
}
