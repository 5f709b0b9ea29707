import { getOrInsert, times } from "../base/collections.ts";
import { isRealElement, type PublicElement } from "../base/elements.ts";
import type { Refusal, Site } from "../base/errors.ts";
import { MAX_ELEMENTS, MAX_EXTENT } from "../base/limits.ts";
import type { InputSignature, InputTree } from "../base/signature.ts";
import { FRAME_FORMATS } from "../formats/frames.ts";
import * as ir from "../ir/build.ts";
import type { Expr, Parameter } from "../ir/expr.ts";
import type { Buffer } from "../ir/graph.ts";
import { between, type Range, rangeOfElement } from "../ir/range.ts";
import { coordinateOf } from "../trace/coordinates.ts";
import { intrinsic } from "../trace/functions.ts";
import { isPlainObject, made } from "../trace/objects.ts";
import { refusalHere, session } from "../trace/session.ts";
import { type Numeric, record } from "../trace/values.ts";
import { badArgument, requireCoordinateCount } from "./checks.ts";
import { ELEMENT_TYPES } from "./elements.ts";
import { declaredFrames, elementsPerSample, frameOf } from "./frames/input.ts";
import { imageOf, sampleOf, sizeOf, withSizes } from "./images.ts";
import { type ArrayInput, type FrameInput, type ImageInput, isInput, type ScalarInput } from "./inputs.ts";
import type { Questioner } from "./questions.ts";
import { subsampled } from "./sizes.ts";

/** A part of the declaration, as the runtime and as the pipeline's body see it. */
type Binding<Tree = InputTree> = readonly [signature: Tree, value: unknown];

type Path = readonly (string | number)[];

export function rowMajorStrides(extents: readonly Expr[]): Expr[] {
  const product = (factors: readonly Expr[]): Expr =>
    factors.length === 0 ? ir.int(1) : factors.reduce((a, b) => ir.mul(a, b));
  return extents.map((_, axis) => product(extents.slice(axis + 1)));
}

/** A plane with one channel has no coordinate for it. */
export function interleavedStrides(channels: number, row: Expr): Expr[] {
  return [ir.int(channels), row, ...(channels > 1 ? [ir.int(1)] : [])];
}

/** Numbers the scalars and buffers of a declaration. */
export class InputBinder {
  scalarCount = 0;
  bufferCount = 0;
  readonly #namedExtents = new Map<string, Parameter>();
  readonly #questioner: Questioner;

  constructor(questioner: Questioner) {
    this.#questioner = questioner;
  }

  bind(declared: unknown, path: Path = []): Binding {
    // Schedules know inputs by name, so a key with a dot of its own must not look like a path.
    const name = path.map((key) => (String(key).includes(".") ? JSON.stringify(key) : key)).join(".") || "input";
    if (isInput(declared)) {
      switch (declared.kind) {
        case "scalar":
          return this.#scalar(declared, name);
        case "image":
          return this.#image(declared, name, path);
        case "array":
          return this.#array(declared, name);
        case "constant": {
          const fallback = JSON.stringify(declared.fallback);
          return [{ kind: "constant", fallback }, this.#questioner.value(path, fallback)];
        }
        case "frame":
          return this.#frame(declared, name, path);
      }
    }
    if (Array.isArray(declared)) {
      const items = Array.from(declared, (item, index) => this.bind(item, [...path, index]));
      return [{ kind: "list", items: items.map(([tree]) => tree) }, made(items.map(([, value]) => value))];
    }
    if (!isPlainObject(declared)) {
      badArgument(
        `The input \`${name}\``,
        declared,
        "an image, array, frame, scalar or constant, or an object or array of them",
      );
    }
    const fields = Object.entries(declared).map(([key, part]) => [key, this.bind(part, [...path, key])] as const);
    return [
      { kind: "record", fields: fields.map(([key, [tree]]) => [key, tree]) },
      made(Object.fromEntries(fields.map(([key, [, value]]) => [key, value]))),
    ];
  }

  #extent(name: string): Parameter {
    return ir.parameter(name, this.scalarCount++, "extent", "int", between(1, MAX_EXTENT));
  }

  #plane(
    name: string,
    element: PublicElement,
    size: readonly Expr[],
    channels: number,
  ): { buffer: Buffer; number: number; strideSlot: number } {
    const stride = ir.parameter(`${name}.stride`, this.scalarCount++, "stride", "int", between(1, MAX_ELEMENTS - 1));
    const buffer = this.#buffer(
      name,
      element,
      channels > 1 ? [...size, ir.int(channels)] : size,
      interleavedStrides(channels, stride),
    );
    return { buffer, number: this.bufferCount - 1, strideSlot: stride.slot };
  }

  #buffer(name: string, element: PublicElement, extents: readonly Expr[], strides: readonly Expr[]): Buffer {
    return { name, element, range: rangeOfElement(element), extents, strides, source: this.bufferCount++ };
  }

  #scalar({ element, fallback, min, max }: ScalarInput, name: string): Binding<InputSignature> {
    const widest = rangeOfElement(element);
    const range: Range =
      min === undefined && max === undefined ? widest : between(min ?? widest.min, max ?? widest.max);
    const value = ir.parameter(name, this.scalarCount++, "scalar", isRealElement(element) ? "f64" : "int", range);
    return [
      { kind: "scalar", element, slot: value.slot, fallback, min, max },
      record(value, { uniform: true, wide: element === "f64" }),
    ];
  }

  #image({ elements, channelCounts }: ImageInput, name: string, path: Path): Binding<InputSignature> {
    const element = elements.length === 1 ? elements[0] : this.#questioner.choose(path, "element", elements);
    const channels =
      channelCounts.length === 1 ? channelCounts[0] : this.#questioner.choose(path, "channels", channelCounts);
    const size = [this.#extent(`${name}.width`), this.#extent(`${name}.height`)];
    const { buffer, number, strideSlot } = this.#plane(name, element, size, channels);
    const load = (at: readonly Expr[], channel: Expr): Numeric =>
      sampleOf(ir.read(buffer, channels > 1 ? [...at, channel] : at));
    return [
      {
        kind: "image",
        element,
        channels,
        buffer: number,
        widthSlot: size[0].slot,
        heightSlot: size[1].slot,
        strideSlot,
      },
      imageOf({ name, size, channels, load, type: ELEMENT_TYPES[element] }),
    ];
  }

  #frame({ formats }: FrameInput, name: string, path: Path): Binding<InputSignature> {
    const format = this.#questioner.choose(path, "format", formats);
    const layout = FRAME_FORMATS[format];
    const size = [this.#extent(`${name}.width`), this.#extent(`${name}.height`)];
    const planes = layout.planes.map(({ samples, blockWidth, blockHeight }, index) => {
      const [blocks, rows] = subsampled(size, [blockWidth, blockHeight]);
      const channels = elementsPerSample(layout, index);
      const columns = samples.length === channels ? blocks : ir.mul(blocks, samples.length / channels);
      return this.#plane(`${name}.plane${index}`, layout.element, [columns, rows], channels);
    });
    const buffers = planes.map(({ buffer }) => buffer);
    const source = { name, format, size, buffers, colorSpace: this.#questioner.colorSpace(path, format) };
    declaredFrames().push(source);
    const slots = planes.map(({ number, strideSlot }) => ({ buffer: number, strideSlot }));
    return [
      { kind: "frame", format, widthSlot: size[0].slot, heightSlot: size[1].slot, planes: slots },
      frameOf(source),
    ];
  }

  #array({ element, shape }: ArrayInput, name: string): Binding<InputSignature> {
    const extents = shape.map((each) =>
      typeof each === "number" ? ir.int(each) : getOrInsert(this.#namedExtents, each, () => this.#extent(each)),
    );
    const buffer = this.#buffer(name, element, extents, rowMajorStrides(extents));
    const faults = new Map<Site | undefined, Refusal>();
    const read = intrinsic((...at: unknown[]) => {
      requireCoordinateCount(`The array \`${name}\``, at.length, extents.length);
      const fault = getOrInsert(faults, session.site, () =>
        refusalHere(
          "index-out-of-range",
          `An index lies outside the array \`${name}\`, whose shape is [${shape.join(", ")}].`,
          "Keep it inside, for instance with `clamp`, or test it before reading.",
        ),
      );
      const index = (axis: number): Expr =>
        ir.within(coordinateOf(at[axis], "An index"), 0, ir.sub(extents[axis], 1), fault);
      return sampleOf(ir.read(buffer, times(extents.length, index)));
    }, extents.length);
    const described = extents.map((each) => (each.op === "const" ? each.value : { name: each.name, slot: each.slot }));
    return [
      { kind: "array", element, buffer: this.bufferCount - 1, shape: described },
      withSizes(read, { shape: Object.freeze(extents.map(sizeOf)) }),
    ];
  }
}
