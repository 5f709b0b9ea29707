"use calotype";
import { type ColorSpace, constant, type FrameFormatName, frame, pipeline, toFrame } from "calotype";

/** Any frame to any format and colour space, by way of RGB. Each pair that a call names gets code of its own. */
export default pipeline(
  { src: frame(), format: constant<FrameFormatName>("RGBA"), colorSpace: constant<ColorSpace>({}) },
  ({ src, format, colorSpace }) =>
    toFrame(format, [src.width, src.height], { rgb: src.rgba, colorSpace }, { tolerance: 1 }),
);
