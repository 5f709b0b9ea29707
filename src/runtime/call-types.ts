// The types of what a call takes and gives besides plain data.

/** The instances of a browser's class, or nothing in a program that is checked without the DOM's types. */
export type Global<Name extends string> = Name extends unknown
  ? typeof globalThis extends Record<Name, { prototype: infer Instance }>
    ? Instance
    : never
  : never;

export type CanvasTarget = Global<"HTMLCanvasElement" | "OffscreenCanvas">;

export type ImageSource =
  CanvasTarget | Global<"ImageBitmap" | "HTMLImageElement" | "HTMLVideoElement" | "VideoFrame" | "GPUTexture">;

/** A result, or a tree of them, that stays on the GPU. */
export type Resident<Result> = Result extends { data: ArrayBufferView }
  ? Readonly<Omit<Result, "data">> & { /** Copies it to an ordinary result. */ read(): Promise<Result> }
  : { [Key in keyof Result]: Resident<Result[Key]> };

/** Arguments in which resident results and a browser's pictures may take the place of data. */
export type Accepted<Arguments> = Arguments extends { readonly data: ArrayBufferView }
  ? Arguments | { read(): Promise<Arguments> } | (Arguments extends { readonly info: object } ? ImageSource : never)
  : Arguments extends Global<"VideoFrame">
    ? Arguments
    : Arguments extends object
      ? { [Key in keyof Arguments]: Accepted<Arguments[Key]> }
      : Arguments;
