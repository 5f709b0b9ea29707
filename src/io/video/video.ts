/** What readers and writers of video share. */
import { CalotypeError } from "../../base/errors.ts";
import { completeColorSpace, type FullColorSpace, matrixForSize } from "../../formats/color.ts";
import { FRAME_FORMATS, type FrameFormatName } from "../../formats/frames.ts";
import { reasonOf } from "../file-errors.ts";

export type Ratio = readonly [numerator: number, denominator: number];

/** The path that stands for standard input or output. */
export const PIPE = "-";

/** What a file says beside its pixels, and what is written again. */
export interface VideoTags {
  readonly rate?: Ratio | undefined;
  readonly pixelAspect?: Ratio | undefined;
  /** As y4m's `I` tag has it. */
  readonly interlacing?: string | undefined;
  /** y4m's free-form tags. */
  readonly extras?: readonly string[];
  /** The container that holds the audio and the metadata, and how many seconds into it the video starts. */
  readonly container?: { readonly path: string; readonly hasAudio: boolean; readonly videoStart: number };
}

export interface VideoStream extends VideoTags {
  readonly format: FrameFormatName;
  readonly width: number;
  readonly height: number;
  readonly colorSpace: FullColorSpace;
}

export interface Packet {
  /** Tightly packed planes. */
  readonly data: Uint8Array;
  /** What follows `FRAME` in a y4m file. */
  readonly tags?: string | undefined;
}

export interface VideoReader {
  readonly stream: VideoStream;
  /** Whether the matrix is a guess. */
  readonly isMatrixAssumed: boolean;
  /** For showing progress. It may be a little off. */
  readonly frameCount: number | undefined;
  /** Fills `data` with the next frame, or gives nothing at the end. */
  read(data: Uint8Array): Promise<Packet | undefined>;
  close(): void;
}

export interface VideoWriter {
  /** The packet's data may be reused once this has settled. */
  write(packet: Packet): Promise<void>;
  finish(): Promise<void>;
  /** Leaves the file as it was. */
  abandon(): Promise<void>;
}

/** What the user says of a video, which counts for more than what its file says. */
export interface Overrides {
  readonly format?: FrameFormatName | undefined;
  readonly size?: readonly [width: number, height: number] | undefined;
  readonly rate?: Ratio | undefined;
  readonly colorSpace: Partial<FullColorSpace>;
}

export type Warn = (message: string) => void;

export type Declared = Omit<VideoStream, "colorSpace"> & { readonly colorSpace: Partial<FullColorSpace> };

/** Settles a file's colours. This is the one place that guesses from a size. */
export function imported(declared: Declared, overrides: Overrides): Pick<VideoReader, "stream" | "isMatrixAssumed"> {
  const { format, width, height } = declared;
  const stated = { ...declared.colorSpace, ...overrides.colorSpace };
  const colorSpace = completeColorSpace(FRAME_FORMATS[format], { matrix: matrixForSize(width, height), ...stated });
  return {
    stream: { ...declared, colorSpace, rate: overrides.rate ?? declared.rate },
    isMatrixAssumed: stated.matrix === undefined && FRAME_FORMATS[format].components.u !== undefined,
  };
}

/** Two whole numbers above 0 with ":" or "/" between. */
export function parseRatio(text: string | undefined): Ratio | undefined {
  const [, numerator, denominator] = /^(\d{1,10})[:/](\d{1,10})$/.exec(text ?? "")?.map(Number) ?? [];
  return numerator > 0 && denominator > 0 ? [numerator, denominator] : undefined;
}

export function refuseVideo(code: string, message: string, remedy: string, cause?: unknown): never {
  throw new CalotypeError({ code, message, remedy }, cause === undefined ? undefined : { cause });
}

export function refuseAccess(action: "read" | "write", name: string, cause: unknown): never {
  if (cause instanceof CalotypeError) throw cause;
  const code = action === "read" ? "unreadable-file" : "unwritable-file";
  refuseVideo(code, `Cannot ${action} ${name}: ${reasonOf(cause)}.`, "Check the path.", cause);
}
