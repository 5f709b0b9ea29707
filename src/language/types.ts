import type { PublicElement } from "../base/elements.ts";
import type { FullColorSpace } from "../formats/color.ts";
import type { FrameArgument, VideoFrameLike } from "../formats/frame-data.ts";
import type { FrameComponentName, FrameFormatName } from "../formats/frames.ts";
import type { EdgeRule } from "../ir/edges.ts";
import type { ElementType } from "./elements.ts";
import type { ArrayInput, ConstantInput, FrameInput, ImageInput, Inputs, ScalarInput } from "./inputs.ts";

// The language as TypeScript sees it: every per-pixel value is a plain number or boolean.

/** A stage, an image, or any function of whole coordinates. */
export type Func<Value = number> = (...at: number[]) => Value;

/** A rule for reads outside an image, or what is found there: black, one value, or one for each channel. */
export type EdgeChoice = EdgeRule | "border" | number | readonly number[];

interface Sized<Channels extends number> {
  readonly width: number;
  readonly height: number;
  readonly channels: Channels;
  /** The same image with another rule for reads outside it. */
  edge(rule: EdgeChoice): this;
}

/** Gives all channels for `(x, y)`, and one for `(x, y, c)`. */
export interface Channelled {
  (x: number, y: number): number[];
  (...at: number[]): number;
}

export type Image<Channels extends number = 1> = Sized<Channels> &
  ([Channels] extends [1] ? Func : 1 extends Channels ? Func : Channelled);

export interface InputArray extends Func {
  readonly shape: readonly number[];
}

/** Its pixels are the codes of (y, u, v, a), or of (r, g, b, a). `width` and `height` count luma. */
export interface Frame<Format extends FrameFormatName = FrameFormatName>
  extends Sized<4>,
    Channelled,
    Readonly<Record<FrameComponentName, Image>> {
  readonly format: Format;
  readonly colorSpace: FullColorSpace;
  readonly uv: Image<2>;
  /** From 0 to 1, and still gamma-encoded. */
  readonly rgb: Image<3>;
  readonly rgba: Image<4>;
  /** The colour of any codes, such as filtered ones, in this frame's format and colour space. */
  toRgb(codes: readonly number[]): number[];
  /** The same frame with another way to find the chroma of a pixel. The default is "nearest". */
  chroma(filter: "nearest" | "linear"): this;
}

/** What a pipeline's body receives for a declaration. */
export type Bound<Declared> = Declared extends ScalarInput
  ? number
  : Declared extends ConstantInput<infer Value>
    ? Value
    : Declared extends ImageInput<infer Element, infer Channels>
      ? Image<Channels> & { readonly type: ElementType<Element> }
      : Declared extends ArrayInput
        ? InputArray
        : Declared extends FrameInput<infer Format>
          ? Frame<Format>
          : { -readonly [Key in keyof Declared]: Bound<Declared[Key]> };

interface Storage<Memory extends ArrayBufferLike> {
  u8: Uint8Array<Memory>;
  i8: Int8Array<Memory>;
  u16: Uint16Array<Memory>;
  i16: Int16Array<Memory>;
  u32: Uint32Array<Memory>;
  i32: Int32Array<Memory>;
  f32: Float32Array<Memory>;
  f64: Float64Array<Memory>;
}

type GivenSamples<Element extends PublicElement> =
  Storage<ArrayBufferLike>[Element] | (Element extends "u8" ? Uint8ClampedArray : never);

export interface ImageArgument<Element extends PublicElement> {
  readonly data: GivenSamples<Element>;
  readonly width: number;
  readonly height: number;
  readonly channels?: number;
  /** Elements per row. */
  readonly stride?: number;
}

/** What sharp's `raw().toBuffer({ resolveWithObject: true })` gives: bytes, whatever the samples are. */
export interface RawImageArgument {
  readonly data: Uint8Array;
  readonly info: { readonly width: number; readonly height: number; readonly channels: number };
}

export interface ArrayArgument<Element extends PublicElement> {
  readonly data: GivenSamples<Element>;
  readonly shape: readonly number[];
  readonly strides?: readonly number[];
}

/** Whether a call may leave out a whole part of the declaration. */
type IsOptional<Declared> = Declared extends ScalarInput<number> | ConstantInput
  ? true
  : Declared extends ScalarInput | ImageInput | ArrayInput | FrameInput
    ? false
    : false extends IsOptional<Declared extends readonly (infer Item)[] ? Item : Declared[keyof Declared]>
      ? false
      : true;

type OptionalKeys<Declared> = {
  [Key in keyof Declared]: IsOptional<Declared[Key]> extends true ? Key : never;
}[keyof Declared];

type Argument<Declared> = Declared extends ScalarInput
  ? number
  : Declared extends ConstantInput<infer Value>
    ? Value
    : Declared extends ImageInput<infer Element>
      ? ImageArgument<Element> | RawImageArgument
      : Declared extends ArrayInput<infer Element>
        ? ArrayArgument<Element>
        : Declared extends FrameInput<infer Format>
          ? FrameArgument<Format> | VideoFrameLike
          : Declared extends readonly Inputs[]
            ? ListArgument<Declared>
            : { readonly [Key in Exclude<keyof Declared, OptionalKeys<Declared>>]: Argument<Declared[Key]> } & {
                readonly [Key in OptionalKeys<Declared>]?: Argument<Declared[Key]>;
              };

/** A list of one kind of input takes any array, since a matrix held in a variable is no tuple. */
type ListArgument<Declared extends readonly Inputs[]> = readonly Argument<Declared[number]>[];

type ResultSamples<Element extends PublicElement> = Element extends "u8"
  ? Uint8ClampedArray<ArrayBuffer>
  : Storage<ArrayBuffer>[Element];

export interface ImageResult<Element extends PublicElement> {
  data: ResultSamples<Element>;
  width: number;
  height: number;
  channels: number;
}

export interface ArrayResult<Element extends PublicElement> {
  data: ResultSamples<Element>;
  shape: number[];
}

declare const result: unique symbol;

/** What `toImage` and its kin give. */
export interface Output<Value = unknown> {
  readonly [result]: Value;
}

/** What a pipeline's body returns: a tree of plain objects and arrays with outputs for leaves. */
export type Outputs = Output | readonly Outputs[] | { readonly [name: string]: Outputs };

export type ResultOf<Returned> =
  Returned extends Output<infer Value> ? Value : { -readonly [Key in keyof Returned]: ResultOf<Returned[Key]> };

export interface Pipeline<Declared = unknown, Value = unknown> {
  readonly inputs: Declared;
  readonly body: (inputs: never) => Output<Value>;
}

/** What a call of the compiled pipeline takes. */
export type Arguments<P extends Pipeline> = unknown extends P["inputs"] ? unknown : Argument<P["inputs"]>;

/** What a call of the compiled pipeline gives. */
export type Result<P extends Pipeline> = P extends Pipeline<unknown, infer Value> ? Value : never;
