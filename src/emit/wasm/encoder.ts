import { bug } from "../../base/errors.ts";
import { MAX_PAGES } from "../../base/wasm-abi.ts";
import { OPCODES } from "./opcodes.ts";

export const VALUE_TYPES = { i32: 0x7f, i64: 0x7e, f32: 0x7d, f64: 0x7c, v128: 0x7b } as const;

export type WasmType = keyof typeof VALUE_TYPES;

/** Writes WebAssembly's binary format. */
export class Encoder {
  #buffer = new Uint8Array(64);
  #length = 0;

  get bytes(): Uint8Array<ArrayBuffer> {
    return this.#buffer.slice(0, this.#length);
  }

  #reserve(count: number): void {
    if (this.#length + count <= this.#buffer.length) return;
    const larger = new Uint8Array(2 * (this.#length + count));
    larger.set(this.#buffer);
    this.#buffer = larger;
  }

  #byte(value: number): void {
    if (this.#length === this.#buffer.length) this.#reserve(1);
    this.#buffer[this.#length++] = value;
  }

  unsigned(value: number): this {
    let rest = value;
    for (; rest >= 0x80; rest >>>= 7) this.#byte((rest & 0x7f) | 0x80);
    this.#byte(rest);
    return this;
  }

  signed(value: number): this {
    for (let rest = value; ; ) {
      const low = rest - 128 * Math.floor(rest / 128);
      rest = Math.floor(rest / 128);
      const isLast = rest === (low & 0x40 ? -1 : 0);
      this.#byte(isLast ? low : low | 0x80);
      if (isLast) return this;
    }
  }

  raw(bytes: ArrayLike<number>): this {
    this.#reserve(bytes.length);
    this.#buffer.set(bytes, this.#length);
    this.#length += bytes.length;
    return this;
  }

  /** Length first, as sections, bodies and names are. */
  sized(bytes: ArrayLike<number>): this {
    return this.unsigned(bytes.length).raw(bytes);
  }

  name(text: string): this {
    return this.sized(new TextEncoder().encode(text));
  }

  list<Item>(items: readonly Item[], write: (item: Item, index: number) => void): this {
    this.unsigned(items.length);
    items.forEach(write);
    return this;
  }

  /** An instruction whose immediates are all unsigned numbers: indices, lanes, alignments and offsets. */
  op(name: string, ...immediates: number[]): this {
    const opcode = OPCODES.get(name) ?? bug(`WebAssembly has no ${name}`);
    for (let index = 0; index < opcode.length; index++) this.#byte(opcode[index]);
    for (let index = 0; index < immediates.length; index++) this.unsigned(immediates[index]);
    return this;
  }

  /** Opens a `block`, `loop` or `if` that leaves no value. */
  open(name: "block" | "loop" | "if"): this {
    return this.op(name, 0x40);
  }

  constant(type: WasmType, value: number): this {
    this.op(`${type}.const`);
    if (type === "i32" || type === "i64") return this.signed(value);
    return this.raw(new Uint8Array((type === "f32" ? Float32Array : Float64Array).of(value).buffer));
  }
}

export interface FunctionType {
  readonly name: string;
  readonly parameters: readonly WasmType[];
  readonly results: readonly WasmType[];
}

export interface WasmFunction extends FunctionType {
  readonly exported: boolean;
  readonly locals: readonly WasmType[];
  readonly code: Uint8Array;
}

/** A module that imports `imports` and a shared memory from `env`. Functions are numbered from the imports on. */
export function encodeModule(
  imports: readonly FunctionType[],
  functions: readonly WasmFunction[],
): Uint8Array<ArrayBuffer> {
  const module = new Encoder().raw([0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0]);
  const section = (id: number, write: (out: Encoder) => unknown): void => {
    const out = new Encoder();
    write(out);
    module.unsigned(id).sized(out.bytes);
  };
  const codes = (types: readonly WasmType[]): number[] => types.map((type) => VALUE_TYPES[type]);
  const all = [...imports, ...functions];
  section(1, (out) =>
    out.list(all, (each) => out.unsigned(0x60).sized(codes(each.parameters)).sized(codes(each.results))),
  );
  section(2, (out) => {
    out.unsigned(imports.length + 1);
    for (const [index, { name }] of imports.entries()) out.name("env").name(name).unsigned(0).unsigned(index);
    out.name("env").name("memory").raw([0x02, 0x03, 1]).unsigned(MAX_PAGES);
  });
  section(3, (out) => out.list(functions, (each) => out.unsigned(all.indexOf(each))));
  const exported = functions.filter((each) => each.exported);
  section(7, (out) => out.list(exported, (each) => out.name(each.name).unsigned(0).unsigned(all.indexOf(each))));
  section(10, (out) =>
    out.list(functions, ({ locals, code }) => {
      const body = new Encoder();
      body.list(codes(locals), (type) => body.unsigned(1).unsigned(type));
      out.sized(body.raw(code).op("end").bytes);
    }),
  );
  // Profilers show these names.
  section(0, (out) => {
    const names = new Encoder();
    names.list(all, ({ name }, index) => names.unsigned(index).name(name));
    out.name("name").unsigned(1).sized(names.bytes);
  });
  return module.bytes;
}
