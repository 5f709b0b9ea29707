import type { PublicElement } from "./elements.ts";

/**
 * What a pipeline takes and gives, as plain data. It is all that the runtime knows of the program.
 *
 * A call is flattened into numbered scalars and numbered buffers: first the inputs' buffers, then the
 * outputs', in the order of their leaves. Strides count elements.
 */
export interface Signature {
  readonly inputs: InputTree;
  readonly output: OutputTree;
  readonly scalarCount: number;
  readonly inputBufferCount: number;
  /** What tracing asked about the arguments. A call that answers otherwise needs a program of its own. */
  readonly assumptions?: readonly Assumption[];
}

/** Something about one argument that is a constant to the pipeline's body. */
export type Question = { readonly path: readonly (string | number)[] } & (
  | { readonly topic: "format" | "element" | "channels"; readonly choices: readonly (string | number)[] }
  | { readonly topic: "color"; readonly format: string; readonly field: string }
  | { readonly topic: "value"; readonly fallback: string }
);

/** A constant's value is given as JSON text, so that all answers compare with `===`. */
export type Answer = string | number | boolean | undefined;

export interface Assumption {
  readonly question: Question;
  readonly answer: Answer;
}

export type Tree<Leaf> =
  | Leaf
  | { readonly kind: "list"; readonly items: readonly Tree<Leaf>[] }
  | { readonly kind: "record"; readonly fields: readonly (readonly [name: string, part: Tree<Leaf>])[] };

export type InputTree = Tree<InputSignature>;
export type OutputTree = Tree<OutputSignature>;

export type InputSignature = ScalarSignature | ImageSignature | ArraySignature | FrameSignature | ConstantSignature;

/** Its value is part of the program. */
export interface ConstantSignature {
  readonly kind: "constant";
  /** As JSON. */
  readonly fallback: string;
}

export interface ScalarSignature {
  readonly kind: "scalar";
  readonly element: PublicElement;
  readonly slot: number;
  readonly fallback?: number;
  /** The declared limits. A real scalar with neither may also be NaN. */
  readonly min?: number;
  readonly max?: number;
}

export interface ImageSignature {
  readonly kind: "image";
  readonly element: PublicElement;
  readonly channels: number;
  readonly buffer: number;
  readonly widthSlot: number;
  readonly heightSlot: number;
  readonly strideSlot: number;
}

/** Dense and row-major by the time that compiled code sees it. Extents of one name share a slot. */
export interface ArraySignature {
  readonly kind: "array";
  readonly element: PublicElement;
  readonly buffer: number;
  readonly shape: readonly (number | { readonly name: string; readonly slot: number })[];
}

export interface FrameSignature {
  readonly kind: "frame";
  readonly format: string;
  readonly widthSlot: number;
  readonly heightSlot: number;
  /** In the order of the format's planes. */
  readonly planes: readonly { readonly buffer: number; readonly strideSlot: number }[];
}

/**
 * The program computes the sizes: `[width, height]` of an image or frame, or the shape of an array.
 * Output buffers are dense, and a frame has one for each plane. What a frame's `colorSpace` leaves out, it takes from
 * the call's first frame.
 */
export type OutputSignature =
  | { readonly kind: "image"; readonly element: PublicElement; readonly channels: number }
  | { readonly kind: "array"; readonly element: PublicElement; readonly rank: number }
  | { readonly kind: "frame"; readonly format: string; readonly colorSpace?: object };

/** How many sizes the program computes for all the leaves. */
export function sizeCountOf(output: OutputTree): number {
  if (output.kind !== "list" && output.kind !== "record") return output.kind === "array" ? output.rank : 2;
  const parts = output.kind === "list" ? output.items : output.fields.map(([, part]) => part);
  return parts.reduce((count, part) => count + sizeCountOf(part), 0);
}
