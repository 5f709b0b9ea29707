import { ELEMENTS, type Element } from "../../base/elements.ts";
import type { PlanMemory } from "../../base/gpu-plan.ts";
import { type TextureFormat, WORD_BYTES } from "../../base/gpu-signature.ts";
import { MAX_ELEMENTS } from "../../base/limits.ts";
import { add, div, int, mul, sub, toInt } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Buffer } from "../../ir/graph.ts";
import type { Allocate } from "../../ir/statement.ts";
import { texelCoordinate } from "../../ir/texels.ts";
import { channelsIn, isPlane } from "../../schedule/gpu/outputs.ts";
import { simplify } from "../../simplify/simplify.ts";
import type { Formulas } from "./formulas.ts";

/** What lies at an address outside all kernels. */
export interface DeviceMemory {
  /** Its index in the plan. */
  readonly number: number;
  readonly name: string;
  readonly kind: PlanMemory["kind"];
  /** The size of a buffer, or of a texture's contents. */
  readonly words: Expr;
  /** The same, if its rows had no gaps. */
  readonly denseWords: Expr;
  readonly texture?: Buffer["texture"];
  readonly sampledExtents?: readonly Expr[];
}

const wordsFor = (count: Expr, element: Element): Expr =>
  simplify(div(add(mul(count, ELEMENTS[element].bytes), WORD_BYTES - 1), WORD_BYTES));
const productOf = (factors: readonly Expr[]): Expr => factors.reduce(mul, int(1));

/** Lists the memories of a plan. */
export class Memories {
  readonly list: PlanMemory[] = [];
  readonly #byAddress = new Map<Expr, DeviceMemory>();
  readonly #formulas: Formulas;
  readonly #flatten: (size: Expr) => Expr;

  /** `flatten` readies a buffer's sizes for the host. */
  constructor(formulas: Formulas, flatten: (size: Expr) => Expr) {
    this.#formulas = formulas;
    this.#flatten = flatten;
  }

  at(address: Expr): DeviceMemory | undefined {
    return this.#byAddress.get(address);
  }

  addBuffer(address: Expr, buffer: Buffer, isOutput: boolean): void {
    const { name, source, element, texture } = buffer;
    const [extents, strides] = [buffer.extents, buffer.strides].map((sizes) => sizes.map(this.#flatten));
    const format = texture && { format: texture.format, texel: texture.texel };
    const reach = extents.reduce((total, extent, axis) => add(total, mul(sub(extent, 1), strides[axis])), int(1));
    let words = wordsFor(texture ? productOf(extents) : reach, element);
    let memory: PlanMemory;
    if (source === "status") memory = { name, kind: "scratch", bytes: this.#formulas.add(int(WORD_BYTES)) };
    else if (typeof source !== "number") memory = { name, kind: "table", contents: source };
    else if (isOutput) {
      const hasRows = texture !== undefined || isPlane(buffer);
      const [rows, row] = hasRows ? [extents[1], mul(extents[0], channelsIn(buffer))] : [int(1), productOf(extents)];
      const stride = wordsFor(hasRows && !texture ? strides[1] : row, element);
      const sizes = [rows, mul(row, ELEMENTS[element].bytes), mul(stride, WORD_BYTES)].map((size) =>
        this.#formulas.add(size),
      );
      memory = {
        name,
        kind: "output",
        number: source,
        rows: sizes[0],
        rowBytes: sizes[1],
        strideBytes: sizes[2],
        texture: format,
      };
      words = mul(rows, stride);
    } else memory = { name, kind: "input", number: source, texture: format };
    // One input may be read through several samplers.
    const earlier = this.list.findIndex((each) => each.kind === "input" && each.number === source);
    const number = earlier < 0 ? this.list.push(memory) - 1 : earlier;
    this.#byAddress.set(address, {
      number,
      name,
      kind: memory.kind,
      words,
      denseWords: wordsFor(productOf(extents), element),
      texture,
      sampledExtents: texture?.edge && extents.slice(0, 2),
    });
  }

  addScratch({ address, element, count }: Allocate): void {
    // The count is an integer only for a texture.
    if (count.type !== "int") {
      this.#byAddress.set(
        address,
        this.addWords(address.name, wordsFor(toInt(count, 0, MAX_ELEMENTS * 2 ** 16), element)),
      );
      return;
    }
    const [width, height] = [0, 1].map((axis) => simplify(texelCoordinate(axis)(count)));
    const texel = element === "f32" ? "float" : element === "u32" ? "uint" : "sint";
    const texture: TextureFormat = { format: `rgba32${texel}`, texel };
    const size = [this.#formulas.add(width), this.#formulas.add(height)] as const;
    const { name } = address;
    const number = this.list.push({ name, kind: "scratchTexture", texture, size }) - 1;
    const words = mul(mul(width, height), 4);
    this.#byAddress.set(address, { number, name, kind: "scratchTexture", words, denseWords: words, texture });
  }

  addWords(name: string, words: Expr): DeviceMemory {
    const number = this.list.push({ name, kind: "scratch", bytes: this.#formulas.add(mul(words, WORD_BYTES)) }) - 1;
    return { number, name, kind: "scratch", words, denseWords: words };
  }
}
