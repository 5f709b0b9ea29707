import { getOrInsert } from "../../base/collections.ts";
import type { KernelType, Literal } from "../../base/gpu-kernel.ts";
import { CAPABILITY, DECORATION, EXTENDED, MAGIC, OPCODES, STORAGE, VERSION_1_5 } from "./numbers.ts";

export type Id = number;
export type Opcode = keyof typeof OPCODES;
export type Storage = keyof typeof STORAGE;

/** In the order that a module must have. A function's variables come before its other instructions. */
const SECTIONS = ["capabilities", "imports", "entry", "names", "decorations", "globals", "variables", "code"] as const;

/** The words of a string: its bytes, and at least one zero. */
export function wordsOf(text: string): number[] {
  const words = new Uint32Array((text.length >> 2) + 1);
  new TextEncoder().encodeInto(text, new Uint8Array(words.buffer));
  return [...words];
}

/** Builds a module of one function. Types and constants are declared when they are first asked for. */
export class Encoder {
  /** Every global variable, which the entry point must list. */
  readonly interface: Id[] = [];
  readonly #sections = new Map(SECTIONS.map((section) => [section, [] as number[]]));
  readonly #declared = new Map<string, Id>();
  readonly #capabilities = new Set<keyof typeof CAPABILITY>();
  #nextId = 1;

  newId(): Id {
    return this.#nextId++;
  }

  write(section: (typeof SECTIONS)[number], opcode: Opcode, ...operands: readonly number[]): void {
    this.#sections.get(section)?.push(((operands.length + 1) << 16) | OPCODES[opcode], ...operands);
  }

  require(capability: keyof typeof CAPABILITY): void {
    if (!this.#capabilities.has(capability)) this.write("capabilities", "Capability", CAPABILITY[capability]);
    this.#capabilities.add(capability);
  }

  decorate(id: Id, decoration: keyof typeof DECORATION, ...operands: readonly number[]): void {
    this.write("decorations", "Decorate", id, DECORATION[decoration], ...operands);
  }

  /** Gives the id of `key`, which `declare` writes the first time. */
  once(key: string, declare: (id: Id) => void): Id {
    return getOrInsert(this.#declared, key, () => {
      const id = this.newId();
      declare(id);
      return id;
    });
  }

  type(opcode: Opcode & `Type${string}`, ...operands: readonly number[]): Id {
    return this.once(`${opcode} ${operands}`, (id) => this.write("globals", opcode, id, ...operands));
  }

  scalar(type: KernelType): Id {
    if (type === "bool") return this.type("TypeBool");
    if (type === "f64") this.require("Float64");
    return type === "b32" ? this.type("TypeInt", 32, 0) : this.type("TypeFloat", type === "f32" ? 32 : 64);
  }

  vector(component: Id, count: number): Id {
    return this.type("TypeVector", component, count);
  }

  pointer(storage: Storage, to: Id): Id {
    return this.type("TypePointer", STORAGE[storage], to);
  }

  constant({ type, value }: Omit<Literal, "kind">): Id {
    const opcode = type !== "bool" ? "Constant" : value ? "ConstantTrue" : "ConstantFalse";
    const Encoding = { b32: Uint32Array, f32: Float32Array, f64: Float64Array, bool: undefined }[type];
    const words = Encoding ? new Uint32Array(Encoding.of(value).buffer) : [];
    const typeId = this.scalar(type);
    return this.once(`${opcode} ${type} ${words}`, (id) => this.write("globals", opcode, typeId, id, ...words));
  }

  word(value: number): Id {
    return this.constant({ type: "b32", value });
  }

  variable(storage: Storage, type: Id): Id {
    const [id, isLocal] = [this.newId(), storage === "Function"];
    this.write(isLocal ? "variables" : "globals", "Variable", this.pointer(storage, type), id, STORAGE[storage]);
    if (!isLocal) this.interface.push(id);
    return id;
  }

  /** Appends an instruction that gives nothing. */
  do(opcode: Opcode, ...operands: readonly number[]): void {
    this.write("code", opcode, ...operands);
  }

  /** Appends an instruction that gives a value of `type`. */
  compute(name: Opcode | keyof typeof EXTENDED, type: Id, ...operands: readonly number[]): Id {
    if (name in EXTENDED) {
      const set = this.once("GLSL", (id) => this.write("imports", "ExtInstImport", id, ...wordsOf("GLSL.std.450")));
      return this.compute("ExtInst", type, set, EXTENDED[name as keyof typeof EXTENDED], ...operands);
    }
    const id = this.newId();
    this.do(name as Opcode, type, id, ...operands);
    return id;
  }

  finish(): Uint32Array {
    return Uint32Array.from([MAGIC, VERSION_1_5, 0, this.#nextId, 0].concat(...this.#sections.values()));
  }
}
