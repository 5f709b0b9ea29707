/** The two kinds of file that need no codec: y4m, and raw frames with no header. */
import { createWriteStream } from "node:fs";
import { finished } from "node:stream/promises";
import { FRAME_FORMATS, packedByteLength } from "../../formats/frames.ts";
import { type ByteReader, send } from "./bytes.ts";
import { replacementFor } from "./replacement.ts";
import {
  imported,
  type Overrides,
  type Packet,
  PIPE,
  refuseAccess,
  refuseVideo,
  type VideoReader,
  type VideoStream,
  type VideoWriter,
  type Warn,
} from "./video.ts";
import { parseY4mHeader, quoted, Y4M_MAGIC, y4mHeaderOf } from "./y4m-header.ts";

const LONGEST_LINE = 4096;
const MARKER = "FRAME";

const frameBytesOf = ({ format, width, height }: VideoStream): number =>
  packedByteLength(FRAME_FORMATS[format], width, height);

function refuseShort({ name }: ByteReader, stream: VideoStream, number: number, count: number, label: string): never {
  const { format, width, height } = stream;
  refuseVideo(
    "truncated-video",
    `${name} ends in frame ${number}, after ${count} of the ${frameBytesOf(stream)} bytes that ${width}×${height} ${format} takes.`,
    `Either it is cut short, or ${label} wrong.`,
  );
}

export async function readY4m(bytes: ByteReader, overrides: Overrides): Promise<VideoReader> {
  const { name, length } = bytes;
  const start = await bytes.peek(Y4M_MAGIC.length + 1);
  if (start.trimEnd() !== Y4M_MAGIC) {
    refuseVideo(
      "bad-video",
      start ? `${name} is not y4m: it starts with ${quoted(start)}, not ${Y4M_MAGIC}.` : `${name} is empty.`,
      "For raw frames give --size and --format. Another container must be a file with its own extension.",
    );
  }
  const line =
    (await bytes.line(LONGEST_LINE)) ??
    refuseVideo(
      "bad-video",
      `The header of ${name} does not end within ${LONGEST_LINE} bytes.`,
      "It may be cut short.",
    );
  const opened = imported(parseY4mHeader(line, name), overrides);
  const { stream } = opened;
  let number = 0;

  async function readMarker(): Promise<string> {
    const found = await bytes.peek(MARKER.length + 1);
    if (![`${MARKER} `, `${MARKER}\n`].some((marker) => marker.startsWith(found))) {
      refuseVideo(
        "bad-video",
        `Frame ${number} of ${name} starts with ${quoted(found)}, not ${MARKER}.`,
        `Either the file is damaged, or its frames are not ${stream.width}×${stream.height} ${stream.format} as its header says.`,
      );
    }
    const marker = await bytes.line(LONGEST_LINE);
    return (
      marker?.slice(MARKER.length) ??
      refuseVideo(
        "truncated-video",
        `The first line of frame ${number} of ${name} does not end.`,
        "The file is cut short or damaged.",
      )
    );
  }

  return {
    ...opened,
    frameCount: length && Math.round((length - line.length) / (frameBytesOf(stream) + MARKER.length + 1)),
    async read(data) {
      if ((await bytes.peek(1)) === "") return undefined;
      number++;
      const tags = await readMarker();
      const count = await bytes.fill(data);
      return count === data.length ? { data, tags } : refuseShort(bytes, stream, number, count, "its header is");
    },
    close: () => bytes.close(),
  };
}

export async function readRaw(bytes: ByteReader, overrides: Overrides): Promise<VideoReader> {
  const { name, length } = bytes;
  if ((await bytes.peek(Y4M_MAGIC.length)) === Y4M_MAGIC) {
    refuseVideo("bad-video", `${name} is y4m, not raw frames.`, "Leave out --size and --format, and name it .y4m.");
  }
  const { format, size } = overrides;
  if (!format || !size) {
    refuseVideo(
      "missing-argument",
      `${name} is raw video, which does not say what it holds.`,
      "Add --size WIDTHxHEIGHT and --format FORMAT.",
    );
  }
  const opened = imported({ format, width: size[0], height: size[1], colorSpace: {} }, overrides);
  const frameBytes = frameBytesOf(opened.stream);
  const refuseAt = (number: number, count: number): never =>
    refuseShort(bytes, opened.stream, number, count, "--size or --format is");
  // Before any work is done, where the length is known.
  if (length && length % frameBytes > 0) refuseAt(Math.ceil(length / frameBytes), length % frameBytes);
  let number = 0;
  return {
    ...opened,
    frameCount: length && length / frameBytes,
    async read(data) {
      number++;
      const count = await bytes.fill(data);
      return count === data.length ? { data } : count === 0 ? undefined : refuseAt(number, count);
    },
    close: () => bytes.close(),
  };
}

/** `prefixOf` gives the text that goes before a frame. */
async function writePlain(path: string, prefixOf?: (packet: Packet) => string): Promise<VideoWriter> {
  const refuse = (cause: unknown): never => refuseAccess("write", path === PIPE ? "standard output" : path, cause);
  const file = path === PIPE ? undefined : await replacementFor(path).catch(refuse);
  const stream = file ? createWriteStream(file.path) : process.stdout;
  // The write that meets an error reports it.
  stream.on("error", () => undefined);
  return {
    async write(packet) {
      if (prefixOf) await send(stream, Buffer.from(prefixOf(packet), "latin1")).catch(refuse);
      await send(stream, packet.data).catch(refuse);
    },
    async finish() {
      if (file) await finished(stream.end()).then(file.commit).catch(refuse);
    },
    async abandon() {
      if (file) await finished(stream.destroy()).catch(file.discard).then(file.discard);
    },
  };
}

export const writeRaw = (path: string): Promise<VideoWriter> => writePlain(path);

export function writeY4m(path: string, stream: VideoStream, warn: Warn): Promise<VideoWriter> {
  let { line, dropped } = y4mHeaderOf(stream);
  if (dropped.length > 0)
    warn(`ffmpeg could not read a header with ${dropped.map(quoted).join(", ")}, so that is left out.`);
  const { transfer, primaries } = stream.colorSpace;
  if (/^(pq|hlg)$/.test(transfer ?? "") || primaries === "bt2020") {
    warn("y4m has no tags for the transfer curve or the primaries, so the output does not say that it has HDR's.");
  }
  return writePlain(path, ({ tags = "" }) => {
    const prefix = `${line}${MARKER}${tags}\n`;
    line = "";
    return prefix;
  });
}
