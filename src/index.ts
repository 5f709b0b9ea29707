export { type Compiled, compile } from "./api/compile.ts";
export type { CompileOptions, Target } from "./api/options.ts";
export { CalotypeError } from "./base/errors.ts";
export type { ColorSpace } from "./formats/color.ts";
export type { FrameArgument, FrameResult, PlaneLayout, Rect } from "./formats/frame-data.ts";
export { FRAME_FORMATS, type FrameFormat, type FrameFormatName } from "./formats/frames.ts";
export {
  type FrameCapabilities,
  type FrameRequirements,
  type FrameUsage,
  requirements,
  supportedFormats,
} from "./formats/support.ts";
export * from "./language/index.ts";
export type { Resident } from "./runtime/call-types.ts";
export { HostFrame } from "./runtime/frames/host-frame.ts";
export type { PlaneView } from "./runtime/frames/plane-view.ts";
export { toVideoFrame } from "./runtime/frames/video-frame.ts";
export type { CallOptions } from "./runtime/runner.ts";
