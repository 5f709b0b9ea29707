import { readFile, stat } from "node:fs/promises";
import sharp from "sharp";
import { CalotypeError } from "../base/errors.ts";
import { reasonOf } from "./file-errors.ts";
import type { Picture } from "./picture.ts";
import { isPictureName } from "./write-picture.ts";

/** Goes by the name, and then by the contents. What can be read only once is taken for a picture. */
export async function isPicture(path: string): Promise<boolean> {
  if (isPictureName(path) || /\.svgz?$/i.test(path)) return true;
  const status = await stat(path).catch(() => undefined);
  if (!status?.isFile()) return status !== undefined && !status.isDirectory();
  return sharp(path)
    .metadata()
    .then(
      () => true,
      () => false,
    );
}

/** Decodes a file to upright sRGB, with alpha if it has any, at the file's own depth. */
export async function readPicture(path: string, warn: (message: string) => void): Promise<Picture> {
  try {
    const file = sharp(await readFile(path), { autoOrient: true });
    const { depth, hasProfile, pages = 1 } = await file.metadata();
    if (depth !== "uchar" && depth !== "ushort") throw new Error(`its samples are of type ${depth}`);
    if (pages > 1) warn(`${path} has ${pages} frames, and only the first is read.`);
    const isDeep = depth === "ushort";
    if (isDeep) file.toColourspace("rgb16");
    // sharp would leave a 16-bit file with a profile in Display P3.
    if (isDeep && hasProfile) file.withIccProfile("srgb");
    const { data, info } = await file.raw({ depth }).toBuffer({ resolveWithObject: true });
    const { width, height, channels } = info;
    return isDeep
      ? {
          element: "u16",
          data: new Uint16Array(data.buffer, data.byteOffset, data.length / 2),
          width,
          height,
          channels,
        }
      : { element: "u8", data, width, height, channels };
  } catch (cause) {
    throw new CalotypeError(
      {
        code: "unreadable-file",
        message: `Cannot read ${path}: ${reasonOf(cause)}.`,
        remedy: "Give an 8- or 16-bit PNG, JPEG, WebP, AVIF, TIFF, GIF or SVG file.",
      },
      { cause },
    );
  }
}
