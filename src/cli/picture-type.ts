import type { ImageSignature, OutputTree } from "../base/signature.ts";
import { isPictureType, type PictureType } from "../io/picture.ts";
import { refuse } from "../runtime/refusals.ts";

export function pictureTypeOf(type: ImageSignature | OutputTree, name: string): PictureType {
  if (type.kind === "image" && isPictureType(type)) return type;
  const given = type.kind === "image" ? `a ${type.channels}-channel ${type.element} image` : `of kind ${type.kind}`;
  refuse(
    "not-a-picture",
    `${name} is ${given}, which no image file holds.`,
    "Use an image of u8, u16, f32 or f64 with 1 to 4 channels, or call the pipeline from code.",
  );
}
