import { extname } from "node:path";
import sharp, { type Channels, type Sharp } from "sharp";
import writeFileAtomic from "write-file-atomic";
import { CalotypeError } from "../base/errors.ts";
import { reasonOf } from "./file-errors.ts";
import { convertPicture, isOpaque, type Picture } from "./picture.ts";

interface FileFormat {
  readonly extensions: readonly string[];
  readonly holdsAlpha: boolean;
  readonly holds16Bits: boolean;
  encode(image: Sharp): Sharp;
}

// sharp's defaults suit the web. These keep what a filter did: fine detail, colour edges, and exact TIFF samples.
const FORMATS: readonly FileFormat[] = [
  { extensions: [".png"], holdsAlpha: true, holds16Bits: true, encode: (image) => image.png() },
  {
    extensions: [".jpg", ".jpeg"],
    holdsAlpha: false,
    holds16Bits: false,
    encode: (image) => image.jpeg({ quality: 95, chromaSubsampling: "4:4:4" }),
  },
  {
    extensions: [".webp"],
    holdsAlpha: true,
    holds16Bits: false,
    encode: (image) => image.webp({ quality: 95, smartSubsample: true }),
  },
  { extensions: [".avif"], holdsAlpha: true, holds16Bits: false, encode: (image) => image.avif({ quality: 80 }) },
  {
    extensions: [".tif", ".tiff"],
    holdsAlpha: true,
    holds16Bits: true,
    encode: (image) => image.tiff({ compression: "deflate" }),
  },
  { extensions: [".gif"], holdsAlpha: true, holds16Bits: false, encode: (image) => image.gif() },
];

const formatOf = (path: string): FileFormat | undefined =>
  FORMATS.find(({ extensions }) => extensions.includes(extname(path).toLowerCase()));

export const isPictureName = (path: string): boolean => formatOf(path) !== undefined;

/** Checks the path's extension at once, and gives a function that writes the whole file or leaves it as it was. */
export function pictureWriter(path: string, warn: (message: string) => void): (picture: Picture) => Promise<void> {
  const format = formatOf(path);
  if (!format) {
    throw new CalotypeError({
      code: "unknown-file-format",
      message: `Cannot tell a file format from the name ${path}.`,
      remedy: `End it in one of ${FORMATS.flatMap(({ extensions }) => extensions).join(" ")}, or for video .y4m .yuv .mp4 .mkv.`,
    });
  }
  return async (picture) => {
    if (!format.holdsAlpha && !isOpaque(picture)) warn(`${path} cannot hold transparency, so the background is white.`);
    try {
      await writeFileAtomic(path, await encode(picture, format));
    } catch (cause) {
      throw new CalotypeError(
        {
          code: "unwritable-file",
          message: `Cannot write ${path}: ${reasonOf(cause)}.`,
          remedy: "Choose another path or format.",
        },
        { cause },
      );
    }
  };
}

function encode(picture: Picture, format: FileFormat): Promise<Buffer> {
  const { width, height, channels } = picture;
  const isDeep = format.holds16Bits && picture.element !== "u8";
  const { data } = convertPicture(picture, isDeep ? "u16" : "u8", channels);
  const [gray, colour] = isDeep ? ["grey16", "rgb16"] : ["b-w", "srgb"];
  const image = sharp(data, { raw: { width, height, channels: channels as Channels }, limitInputPixels: false });
  if (!format.holdsAlpha) image.flatten({ background: "white" });
  return format.encode(image.toColourspace(channels < 3 ? gray : colour)).toBuffer();
}
