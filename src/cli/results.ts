import type { Samples } from "../base/elements.ts";

export type Leaf = { readonly data: Samples } & (
  | { readonly shape: readonly number[] }
  | { readonly width: number; readonly height: number }
);

/** The images, arrays and frames of a result. */
export function leavesOf(result: object): Leaf[] {
  const isLeaf = "data" in result && ArrayBuffer.isView(result.data);
  return isLeaf ? [result as Leaf] : Object.values(result).flatMap(leavesOf);
}
