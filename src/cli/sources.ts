import type { FrameSignature, ImageSignature, Signature } from "../base/signature.ts";
import {
  FRAME_FORMATS,
  type FrameFormatName,
  lossesBetween,
  nearestFormat,
  packedByteLength,
} from "../formats/frames.ts";
import { convertPicture, hasAlpha, isPictureType, type Picture, type PictureType } from "../io/picture.ts";
import { readPicture } from "../io/read-picture.ts";
import { openVideo } from "../io/video/files.ts";
import { type Overrides, type Packet, PIPE, type VideoReader } from "../io/video/video.ts";
import { refuse } from "../runtime/refusals.ts";
import type { FileLoader } from "./operands.ts";
import { pictureTypeOf } from "./picture-type.ts";
import { note, warn } from "./report.ts";
import { type Conversions, colorsLike, type Kind, pictureTypeFor } from "./video/conversions.ts";

/** What an input may be: its one format or type, or the choices that it declares. */
function choicesFor<Choice>(
  { assumptions = [] }: Signature,
  name: string,
  topic: string,
  only: Choice,
): readonly Choice[] {
  const asked = assumptions.find(
    ({ question }) => question.topic === topic && question.path.join(".") === name,
  )?.question;
  return asked && "choices" in asked ? (asked.choices as readonly Choice[]) : [only];
}

const holdsAlpha = (kind: Kind): boolean => hasAlpha(typeof kind === "string" ? pictureTypeFor(kind) : kind);

/** A video, whose current frame is `argument`. */
class Feed {
  readonly reader: VideoReader;
  readonly path: string;
  readonly argument = {};
  /** What the current frame came with. */
  tags: string | undefined;
  readonly #convert: (frame: object) => Promise<object>;
  readonly #buffers: Uint8Array[];
  #ahead: Promise<Packet | undefined>;

  constructor(reader: VideoReader, path: string, convert: (frame: object) => Promise<object>) {
    const { format, width, height } = reader.stream;
    this.reader = reader;
    this.path = path;
    this.#convert = convert;
    this.#buffers = [0, 1].map(() => new Uint8Array(packedByteLength(FRAME_FORMATS[format], width, height)));
    this.#ahead = this.#readAhead();
  }

  /** The next frame is read while the pipeline works on this one. Its faults count once it is needed. */
  #readAhead(): Promise<Packet | undefined> {
    const reading = this.reader.read(this.#buffers.reverse()[0]);
    reading.catch(() => undefined);
    return reading;
  }

  /** Whether there was another frame. */
  async advance(): Promise<boolean> {
    const packet = await this.#ahead;
    if (!packet) return false;
    this.#ahead = this.#readAhead();
    const { format, width, height, colorSpace } = this.reader.stream;
    this.tags = packet.tags;
    Object.assign(this.argument, await this.#convert({ format, width, height, colorSpace, data: packet.data }));
    return true;
  }
}

/** The files behind a pipeline's images and frames. Videos advance together, and pictures stay. */
export class Sources {
  readonly videos: Feed[] = [];
  /** The first input, if it is a picture with alpha that the pipeline does not see. */
  unseenAlpha: Picture | undefined;
  readonly #signature: Signature;
  readonly #overrides: Overrides;
  readonly #conversions: Conversions;
  readonly #readers: VideoReader[] = [];
  #count = 0;
  #frames = 1;

  constructor(signature: Signature, overrides: Overrides, conversions: Conversions) {
    this.#signature = signature;
    this.#overrides = overrides;
    this.#conversions = conversions;
  }

  /** Of what the input declares, what best holds the file's own `format` or `type`. */
  #kindFor(input: ImageSignature | FrameSignature, name: string, format: FrameFormatName, type: PictureType): Kind {
    const declared = <Choice>(topic: string, only: Choice): readonly Choice[] =>
      choicesFor(this.#signature, name, topic, only);
    if (input.kind === "frame") return nearestFormat(format, declared("format", input.format as FrameFormatName));
    const elements = declared("element", input.element).filter((element) => isPictureType({ element, channels: 1 }));
    const counts = declared("channels", input.channels)
      .filter((count) => count <= 4)
      .sort();
    const element =
      elements.find((each) => each === type.element) ?? elements.find((each) => each !== "u8") ?? elements[0];
    const channels =
      counts.find((count) => count >= type.channels && (count % 2 === 0 || type.channels % 2 === 1)) ?? counts.at(-1);
    return pictureTypeOf({ ...input, element: element ?? input.element, channels: channels ?? input.channels }, name);
  }

  /** Gives the argument that a file stands for. That of a video holds its first frame. */
  readonly load: FileLoader = async (path, input, name) => {
    const isFirst = this.#count++ === 0;
    if (path === PIPE && this.videos.some((each) => each.path === PIPE)) {
      refuse("repeated-argument", "Two inputs are read from standard input.", "Give one of them as a file.");
    }
    const reader = await openVideo(path, this.#overrides, warn);
    if (reader) return this.#loadVideo(reader, path, input, name);
    const picture = await readPicture(path, warn);
    const kind = this.#kindFor(input, name, hasAlpha(picture) ? "RGBA" : "RGBX", picture);
    if (isFirst && hasAlpha(picture) && !holdsAlpha(kind)) this.unseenAlpha = picture;
    if (typeof kind !== "string") return convertPicture(picture, kind.element, kind.channels);
    const colorSpace = { ...colorsLike(undefined, picture), ...this.#overrides.colorSpace };
    return (await this.#conversions.between(picture, kind, colorSpace))(picture);
  };

  async #loadVideo(
    reader: VideoReader,
    path: string,
    input: ImageSignature | FrameSignature,
    name: string,
  ): Promise<object> {
    this.#readers.push(reader);
    const { stream } = reader;
    const kind = this.#kindFor(input, name, stream.format, pictureTypeFor(stream.format));
    const shown = path === PIPE ? "standard input" : path;
    const losesAlpha = holdsAlpha(stream.format) && !holdsAlpha(kind);
    const losses = typeof kind === "string" ? lossesBetween(stream.format, kind) : losesAlpha ? ["transparency"] : [];
    if (losses.length > 0)
      warn(`${shown} is ${stream.format}, and loses ${losses.join(" and ")} on its way into the pipeline.`);
    if (reader.isMatrixAssumed)
      note(`${shown} names no matrix, so ${stream.colorSpace.matrix} is assumed. --matrix sets it.`);
    const feed = new Feed(
      reader,
      path,
      await this.#conversions.between(stream.format, kind, colorsLike(stream.colorSpace, stream)),
    );
    this.videos.push(feed);
    if (!(await feed.advance()))
      refuse("truncated-video", `${shown} ends before frame 1.`, "Give a video with at least one frame.");
    return feed.argument;
  }

  /** Moves every video on by a frame, and says whether the first had one. */
  async advance(): Promise<boolean> {
    const [first, ...others] = this.videos;
    if (!(await first?.advance())) {
      for (const other of others) if (await other.advance()) warn(`${other.path} goes on after ${first.path} ends.`);
      return false;
    }
    this.#frames++;
    for (const other of others) {
      if (await other.advance()) continue;
      refuse(
        "truncated-video",
        `${other.path} ends before frame ${this.#frames}, which ${first.path} has.`,
        "Give the shortest video to the first input.",
      );
    }
    return true;
  }

  close(): void {
    for (const reader of this.#readers) reader.close();
  }
}
