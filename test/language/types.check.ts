// Checked by `tsc -p examples`, and never run.
import {
  type Arguments,
  array,
  type Compiled,
  compile,
  constant,
  type Func,
  f32,
  frame,
  func,
  HostFrame,
  i32,
  image,
  maximum,
  pipeline,
  type Result,
  range,
  sample,
  sampler,
  scalar,
  scan,
  scatter,
  sum,
  toArray,
  toFrame,
  toImage,
  toLinear,
  toVideoFrame,
  u8,
} from "calotype";
import { expectTypeOf } from "vitest";

const declared = pipeline(
  {
    src: image(u8, 3),
    mask: image(f32),
    video: frame("NV12"),
    taps: array(f32, ["n"]),
    side: scalar(i32),
    look: { gain: scalar(f32, 1) },
  },
  ({ src, mask, video, taps, side, look }) => {
    expectTypeOf(src(0, 0)).toEqualTypeOf<number[]>();
    expectTypeOf(src(0, 0, 1)).toEqualTypeOf<number>();
    expectTypeOf(mask.edge("mirror")(0, 0)).toEqualTypeOf<number>();
    expectTypeOf(look.gain).toEqualTypeOf<number>();
    expectTypeOf(func(() => 0)).toEqualTypeOf<Func>();
    expectTypeOf(sum(range(3), (k) => [k, taps(k)])).toExtend<number[]>();
    expectTypeOf(maximum([range(side), range(2)], video.u)).toEqualTypeOf<number>();
    expectTypeOf(scatter(range(9), (i) => ({ at: [i], add: 1 }))).toEqualTypeOf<Func>();
    expectTypeOf(
      scan({ axis: 0, over: range(9), first: () => 0, next: (total, x) => total + x }),
    ).toEqualTypeOf<Func>();
    const anyRank = (f: Func): Func => func((x, y, ...rest) => f(x + 1, y, ...rest));
    return toImage(u8, [src.width, src.height, 3], anyRank(src));
  },
);

type Given = Arguments<typeof declared>;
declare const given: Omit<Given, "look">;
export const withoutDefaults: Given = given;
export const fromCanvas: Given = { ...given, src: new ImageData(1, 1), look: { gain: 2 } };
declare const raw: { data: Uint8Array; info: { width: number; height: number; channels: 1 | 3; size: number } };
export const fromSharp: Given = { ...given, src: raw, mask: raw };
// @ts-expect-error a scalar with no default is required
export const withoutSide: Given = { ...given, side: undefined };
// @ts-expect-error the element type is declared
export const wrongElements: Given = { ...given, mask: new ImageData(1, 1) };

declare const result: Result<typeof declared>;
export const picture = new ImageData(result.data, result.width, result.height);

const tensor = pipeline({}, () => toArray(f32, [2], (i) => i));
declare const computed: Result<typeof tensor>;
export const weights: Float32Array = computed.data;
// @ts-expect-error an array has a shape, not a width
export const width = computed.width;

const several = pipeline({ video: frame("I420") }, ({ video }) => ({
  copy: toFrame("NV12", [video.width, video.height], video),
  levels: [toImage(u8, [2, 2], video.y), toArray(f32, [2], (i) => i)],
}));
declare const tree: Result<typeof several>;
expectTypeOf(tree.copy.colorSpace.fullRange).toEqualTypeOf<boolean | null | undefined>();
expectTypeOf(tree.levels[0].width).toEqualTypeOf<number>();
expectTypeOf(tree.levels[1].data).toEqualTypeOf<Float32Array<ArrayBuffer>>();
export const again: Given = { ...given, video: tree.copy };
// @ts-expect-error a number is no output
pipeline({}, () => ({ count: 1 }));

const run = await compile(declared, { target: "webgpu" });
const resident = await run(given, { resident: true });
expectTypeOf(await resident.read()).toEqualTypeOf<typeof result>();
expectTypeOf(await run({ ...given, src: resident }, { resident: true, into: resident })).toEqualTypeOf(resident);
expectTypeOf(await run(given, { into: result })).toEqualTypeOf<typeof result>();
declare const canvas: HTMLCanvasElement;
expectTypeOf(await run({ ...given, src: canvas }, { into: canvas })).toEqualTypeOf<HTMLCanvasElement>();
// @ts-expect-error a resident result's data is on its GPU
export const data = resident.data;
// @ts-expect-error the element type is declared
await run({ ...given, mask: resident });
// @ts-expect-error a canvas is no array
await run({ ...given, taps: canvas });

const graded = pipeline(
  { src: frame(["NV12", "P010"]), logo: image([u8, f32], [3, 4]), any: frame(), curve: constant("pq") },
  ({ src, logo, any, curve }) => {
    expectTypeOf(src.format).toEqualTypeOf<"NV12" | "P010">();
    expectTypeOf(curve).toEqualTypeOf<string>();
    expectTypeOf(logo.channels).toEqualTypeOf<3 | 4>();
    expectTypeOf(sample(src.rgb, 0.5, 0.5)).toEqualTypeOf<number[]>();
    expectTypeOf(sample(src.y, 0.5, 0.5)).toEqualTypeOf<number>();
    expectTypeOf(sample(logo, 0.5, 0.5, 1)).toEqualTypeOf<number>();
    expectTypeOf(sampler(src.edge("border").u, { filter: "nearest" })(0, 0)).toEqualTypeOf<number>();
    expectTypeOf(sampler(any.chroma("linear").rgb)(0, 0)).toEqualTypeOf<number[]>();
    const light = (x: number, y: number) => toLinear(src.rgb(x, y), src.colorSpace.transfer ?? curve);
    return {
      graded: toFrame(src.format, [2, 2], { rgb: light, colorSpace: src.colorSpace }),
      brighter: toFrame("I420", [2, 2], { ...src, y: (x, y) => src.y(x, y) + 1 }),
      logo: toImage(logo.type, [2, 2, logo.channels], logo),
    };
  },
);
declare const videoFrame: VideoFrame;
declare const frames: Result<typeof graded>;
export const shown: VideoFrame = toVideoFrame(frames.graded, videoFrame);
export const mixed: Arguments<typeof graded> = { src: HostFrame.create("P010", 2, 2), logo: picture, any: videoFrame };
// @ts-expect-error the formats are declared
export const undeclared: Arguments<typeof graded> = { ...mixed, src: frames.brighter };
declare const grade: Compiled<Arguments<typeof graded>, Result<typeof graded>>;
grade(mixed, { into: { ...frames, brighter: HostFrame.create("I420", 2, 2) } });
grade({ ...mixed, src: HostFrame.wrap(frames.graded, { target: grade.target }) });
