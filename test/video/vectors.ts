import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { FRAME_FORMATS, packedByteLength } from "../../src/formats/frames.ts";
import { openVideo } from "../../src/io/video/files.ts";

export const vectorPath = (file) => fileURLToPath(new URL(`vectors/${file}`, import.meta.url));

/** Synthetic frames, each with the RGB that it stands for. */
export const MANIFEST = JSON.parse(readFileSync(vectorPath("manifest.json"), "utf8"));

/** All that a video file holds, as arguments. */
export async function framesIn(path, overrides = {}) {
  const reader = await openVideo(path, { colorSpace: {}, ...overrides }, () => undefined);
  const { format, width, height, colorSpace } = reader.stream;
  const next = () => reader.read(new Uint8Array(packedByteLength(FRAME_FORMATS[format], width, height)));
  const frames = [];
  try {
    for (let packet = await next(); packet; packet = await next()) {
      frames.push({ format, width, height, colorSpace, data: packet.data });
    }
  } finally {
    reader.close();
  }
  return Object.assign(frames, { reader });
}

/** A y4m file gives all but its matrix itself. */
export function framesOf({ file, format, width, height, matrix, range }) {
  if (file.endsWith(".y4m")) return framesIn(vectorPath(file), { colorSpace: { matrix } });
  return framesIn(vectorPath(file), {
    format,
    size: [width, height],
    colorSpace: { matrix, fullRange: range === "full" },
  });
}

export function largestDifference(a, b) {
  if (a.length !== b.length) throw new Error(`${a.length} values are compared with ${b.length}`);
  return Array.from(a).reduce((largest, value, index) => Math.max(largest, Math.abs(value - b[index])), 0);
}
