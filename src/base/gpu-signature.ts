import { ELEMENTS, type Element } from "./elements.ts";

/**
 * All that a kernel captures. Emitters, the argument packer and the launcher read it, and none looks at the body.
 * Everything is in bind group, or descriptor set, 0.
 */
export interface KernelSignature {
  /** An identifier that ends in a hash of the whole kernel, so equal names mean equal code. */
  readonly name: string;
  /** The members of the one uniform block, which is at `UNIFORM_BINDING`. There is at least one. */
  readonly fields: readonly Field[];
  readonly resources: readonly Resource[];
}

export const UNIFORM_BINDING = 0;
export const WORD_BYTES = 4;

/** How many elements lie packed in a word. One that needs two words counts as 1. */
export const perWordOf = (element: Element): number => Math.max(WORD_BYTES / ELEMENTS[element].bytes, 1);

/** One word of the uniform block. */
export type Field = {
  /** For people: the user's name for a scalar, such as `camera.matrix.0.1`. Any text may occur in it. */
  readonly path: string;
  readonly type: "b32" | "f32";
  /** In bytes. */
  readonly offset: number;
} & (
  | { readonly kind: "argument"; readonly index: number } // The value of the launch's `arguments[index]`.
  | { readonly kind: "firstGroup"; readonly axis: number } // Where in the launch's grid this dispatch starts.
  | { readonly kind: "windowStart"; readonly resource: number } // The words of the buffer before its bound range.
);

export type Resource = BufferResource | TextureResource | SamplerResource;

interface Bound {
  /** For people. Any text may occur in it. */
  readonly path: string;
  readonly binding: number;
}

export interface BufferResource extends Bound {
  readonly kind: "buffer";
  /** `write` allows reading too. An `atomic` buffer is one that some atomic instruction names. */
  readonly access: "read" | "write" | "atomic";
  /** The width of what an index counts. It is 32 unless the device has `narrowStorage`. */
  readonly bits: 8 | 16 | 32;
}

export interface TextureResource extends Bound, TextureFormat {
  readonly kind: "texture";
  /** A texture that is read is a sampled one, and one that is written is a storage texture. Both have two axes. */
  readonly access: "read" | "write";
}

/** Takes the nearest texel, at normalized coordinates. `symmetric` is what graphics APIs call mirrored repeat. */
export interface SamplerResource extends Bound {
  readonly kind: "sampler";
  readonly edge: "clamp" | "repeat" | "symmetric";
}

export interface TextureFormat {
  /** WebGPU's name for it, such as `rgba8unorm`. Channel `c` of an image is component `c` of a texel. */
  readonly format: string;
  /** What a kernel sees. The components of `unorm8` and `float` texels are f32, and the others' are b32. */
  readonly texel: "unorm8" | "float" | "uint" | "sint";
}
