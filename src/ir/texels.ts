import { int, parameter } from "./build.ts";
import type { Expr } from "./expr.ts";
import { between } from "./range.ts";
import { rewriter } from "./traverse.ts";

/**
 * A texture has no flat index. Until textures are lowered, these stand for the strides across, down and between its
 * channels, so that every pass can treat it as any other memory. Its allocation's count holds its extents likewise.
 */
export const TEXEL_STRIDES: readonly Expr[] = ["across", "down", "channel"].map((name) =>
  parameter(name, -1, "scalar", "int", between(0, 1)),
);

/** Makes a function that takes one coordinate back out of an index. */
export function texelCoordinate(axis: number): (index: Expr) => Expr {
  return rewriter((node) => (TEXEL_STRIDES.includes(node) ? int(Number(node === TEXEL_STRIDES[axis])) : node));
}
