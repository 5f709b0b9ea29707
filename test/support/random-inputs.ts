import { times } from "../../src/base/collections.ts";
import { ELEMENTS, isRealElement, type PublicElement, type Samples } from "../../src/base/elements.ts";
import { MAX_ELEMENTS, MAX_EXTENT } from "../../src/base/limits.ts";
import type { InputSignature, OutputSignature, Signature } from "../../src/base/signature.ts";
import * as ir from "../../src/ir/build.ts";
import { applyEdgeRule, isInside } from "../../src/ir/edges.ts";
import type { Expr, Parameter } from "../../src/ir/expr.ts";
import type { Buffer } from "../../src/ir/graph.ts";
import { ANY_REAL, between, type Range, rangeOfElement } from "../../src/ir/range.ts";
import type { RealType } from "../../src/ir/types.ts";
import type { Random } from "./random.ts";
import { row } from "./stages.ts";

/** An image or a stage: something that can be read at any point. */
export interface Source {
  readonly rank: number;
  readonly components: number;
  /** How many times coordinates are doubled between it and the images. Regions grow with each. */
  readonly doublings: number;
  /** For the last axes of a scatter, the coordinates that are worth reading. */
  readonly bins?: readonly Range[];
  read(at: readonly Expr[], component: number): Expr;
}

/** A table or an array, which must be read inside its shape. */
export interface Indexed {
  readonly buffer: Buffer;
  readonly shape: readonly Expr[];
}

export function randomElement(random: Random, reals: readonly RealType[]): PublicElement {
  const integers = ["u8", "u8", "u8", "i8", "u16", "i16", "u32", "i32"] as const;
  return random.oneOf([...integers, ...reals]);
}

/** With `hostile`, some reals are NaN, infinite, tiny or −0. */
export function randomSamples(random: Random, element: PublicElement, length: number, hostile = false): Samples {
  const { min, max, Storage } = ELEMENTS[element];
  const scale = random.oneOf([1, 4, 256]);
  const real = (): number =>
    random.weighted(
      [hostile ? 1 : 0, () => random.oneOf([Number.NaN, Infinity, -Infinity, -0, 1e-40, 3e38])],
      [4, () => random.integer(-8, 8) / 2],
      [30, () => (random.fraction() * 1.25 - 0.25) * scale],
    );
  const integer = (): number => (random.chance(0.1) ? random.oneOf([min, max, 0, 1]) : random.integer(min, max));
  return Storage.from(times(length, isRealElement(element) ? real : integer));
}

export function denseStrides(shape: readonly Expr[]): Expr[] {
  return shape.map((_, axis) => shape.slice(axis + 1).reduce((total, extent) => ir.mul(total, extent), ir.int(1)));
}

/** Declares a pipeline's inputs as they are asked for. */
export class Inputs {
  /** The size of the first image. */
  readonly size: readonly [width: Expr, height: Expr];
  readonly images: Source[] = [];
  bufferCount = 0;
  private scalarCount = 0;
  private tableCount = 0;
  private readonly fields: [string, InputSignature][] = [];
  private readonly random: Random;
  readonly reals: readonly RealType[];

  constructor(random: Random, reals: readonly RealType[]) {
    this.random = random;
    this.reals = reals;
    this.size = this.addImage();
  }

  signature(output: OutputSignature): Signature {
    const { fields, scalarCount, bufferCount } = this;
    return { inputs: { kind: "record", fields: [...fields] }, output, scalarCount, inputBufferCount: bufferCount };
  }

  addImage(): [width: Expr, height: Expr] {
    const { random } = this;
    const [name, channels] = [`image${this.fields.length}`, random.integer(1, 4)];
    const [width, height] = [this.extent(`${name}.width`), this.extent(`${name}.height`)];
    const stride = ir.parameter(`${name}.stride`, this.scalarCount++, "stride", "int", between(1, MAX_ELEMENTS - 1));
    const buffer = this.buffer(name, [width, height, ir.int(channels)], [ir.int(channels), stride, ir.int(1)]);
    const slots = { widthSlot: width.slot, heightSlot: height.slot, strideSlot: stride.slot };
    this.fields.push([name, { kind: "image", element: buffer.element, channels, buffer: buffer.source, ...slots }]);

    const usualRule = random.oneOf(["clamp", "clamp", "repeat", "mirror", "symmetric", "constant"]);
    const read = ([x, y, c]: readonly Expr[]): Expr => {
      const rule = random.chance(0.8) ? usualRule : "clamp";
      const held = rule === "constant" ? "clamp" : rule;
      const at = [applyEdgeRule(held, x, width), applyEdgeRule(held, y, height), ir.clamp(c, 0, channels - 1)];
      const sample = ir.read(buffer, at);
      return rule === "constant" ? ir.select(ir.and(isInside(x, width), isInside(y, height)), sample, 7) : sample;
    };
    this.images.push({ rank: 3, components: 1, doublings: 0, read });
    return [width, height];
  }

  /** An integer scalar with declared limits, or else a scalar of any type. */
  addScalar(limits?: { min: number; max: number }): Expr {
    const [name, slot] = [`scalar${this.fields.length}`, this.scalarCount++];
    const element = limits ? "i32" : randomElement(this.random, this.reals);
    this.fields.push([name, { kind: "scalar", element, slot, ...limits }]);
    if (isRealElement(element)) return ir.parameter(name, slot, "scalar", "f64", ANY_REAL);
    return ir.parameter(
      name,
      slot,
      "scalar",
      "int",
      limits ? between(limits.min, limits.max) : rangeOfElement(element),
    );
  }

  addArray(): Indexed {
    const { random } = this;
    const name = `array${this.fields.length}`;
    const shape = times(random.integer(1, 3), (axis) =>
      random.chance(0.5) ? this.extent(`${name}.n${axis}`) : ir.int(random.integer(2, 9)),
    );
    const buffer = this.buffer(name, shape, denseStrides(shape));
    const declared = shape.map((each) => (each.op === "const" ? each.value : { name: each.name, slot: each.slot }));
    this.fields.push([name, { kind: "array", element: buffer.element, buffer: buffer.source, shape: declared }]);
    return { buffer, shape };
  }

  addTable(): Indexed {
    const { random } = this;
    const [element, length] = [randomElement(random, this.reals), random.oneOf([3, 5, 16, 17, 32, 64, 256, 1000])];
    const samples = randomSamples(random, element, length);
    const range = between(Math.min(...samples), Math.max(...samples));
    return { buffer: { ...row(`table${this.tableCount++}`, element, samples), range }, shape: [ir.int(length)] };
  }

  private extent(name: string): Parameter {
    return ir.parameter(name, this.scalarCount++, "extent", "int", between(1, MAX_EXTENT));
  }

  private buffer(
    name: string,
    extents: readonly Expr[],
    strides: readonly Expr[],
  ): Buffer & { element: PublicElement; source: number } {
    const element = randomElement(this.random, this.reals);
    return { name, element, range: rangeOfElement(element), extents, strides, source: this.bufferCount++ };
  }
}
