import type { KernelSignature } from "./gpu-signature.ts";

/** A legalized kernel. Emitters translate it instruction by instruction, and decide nothing. */
export interface Kernel {
  readonly signature: KernelSignature;
  /** Workgroups have one axis. */
  readonly workgroupSize: number;
  readonly shared: readonly SharedArray[];
  readonly body: readonly Instruction[];
  /** What the body uses of the device's optional features. */
  readonly needs: { readonly f64: boolean; readonly subgroups: boolean };
}

/** Words of workgroup memory, which start with any content. */
export interface SharedArray {
  /** For people. Any text may occur in it. */
  readonly path: string;
  readonly words: number;
  /** Whether some atomic instruction names it. */
  readonly atomic: boolean;
}

/** A `b32` wraps, and its operations say whether it is signed. */
export type KernelType = "b32" | "f32" | "f64" | "bool";

/** Given by one instruction, and usable from there to the end of the list that holds it, nested lists included. */
export interface Value {
  readonly kind: "value";
  /** Unique among a kernel's values and variables. */
  readonly id: number;
  readonly type: KernelType;
  /** For people. Any text may occur in it. */
  readonly name?: string;
}

/** A b32 is held as a signed integer, and a boolean as 0 or 1. A real may be NaN, infinite or −0. */
export interface Literal {
  readonly kind: "literal";
  readonly type: KernelType;
  readonly value: number;
}

export type Operand = Value | Literal;

/** A place of one invocation's own, which only `declare`, `set` and `get` name. */
export interface LocalVariable extends Omit<Value, "kind"> {
  readonly kind: "variable";
}

/** By its index in `signature.resources` or in `shared`. */
export interface MemoryName {
  readonly space: "device" | "workgroup";
  readonly index: number;
}

type Sign = "s" | "u";

/** Operands share a type, unless noted. What a note rules out gives any value, but must not trap. */
export type KernelOp =
  // Integers, and reals of either width.
  | ("add" | "sub" | "mul" | "neg" | "abs")
  // Integers. Division truncates, `rem` takes the dividend's sign, and the divisor is not 0. Counts are below 32.
  | (`${"min" | "max" | "div" | "rem" | "shr" | "lt" | "le"}_${Sign}` | "shl")
  // `clz` gives 32 for 0. `extract(word, offset, count)` gives a field of bits, extended as the suffix says.
  | ("clz" | `extract_${Sign}`)
  // Integers and booleans. `eq` also takes reals, and `select(test, yes, no)` takes any type.
  | ("and" | "or" | "xor" | "not" | "eq" | "select")
  // Reals. Comparisons with NaN are false. `nearest` takes halves to even. `min` and `max` get no NaN.
  | ("div" | "sqrt" | "floor" | "ceil" | "trunc" | "nearest" | "min" | "max" | "lt" | "le")
  // To the result's real type, from an integer or from the other real. To an integer, from a whole real that fits.
  | (`convert_${Sign}` | "convert" | `to_${Sign}`)
  // Between b32 and f32. An f64's encoding goes in two halves: `join(low, high)`.
  | ("reinterpret" | "low" | "high" | "join");

export type IntegerReducer = "add" | "min_s" | "max_s";

export type Instruction =
  | { readonly kind: "compute"; readonly result: Value; readonly op: KernelOp; readonly operands: readonly Operand[] }
  // A member of the uniform block, by its index in `signature.fields`.
  | { readonly kind: "field"; readonly result: Value; readonly index: number }
  // The invocation's index in its workgroup, and the workgroup's in this dispatch.
  | { readonly kind: "invocation"; readonly result: Value }
  | { readonly kind: "group"; readonly result: Value; readonly axis: number }
  | { readonly kind: "declare" | "set"; readonly variable: LocalVariable; readonly value: Operand }
  | { readonly kind: "get"; readonly result: Value; readonly variable: LocalVariable }
  | {
      readonly kind: "if";
      readonly test: Operand;
      readonly body: readonly Instruction[];
      readonly otherwise: readonly Instruction[];
    }
  // Runs `head`, leaves unless `test`, runs `body`, and repeats. The body sees the head's values.
  | {
      readonly kind: "loop";
      readonly head: readonly Instruction[];
      readonly test: Operand;
      readonly body: readonly Instruction[];
    }
  // Memory holds b32. A narrow load extends with zeros, and a narrow store drops bits. Indices are in bounds.
  | { readonly kind: "load"; readonly result: Value; readonly memory: MemoryName; readonly index: Operand }
  | { readonly kind: "store"; readonly memory: MemoryName; readonly index: Operand; readonly value: Operand }
  // Relaxed, and gives the word as it was.
  | {
      readonly kind: "atomic";
      readonly result: Value;
      readonly op: IntegerReducer | "exchange";
      readonly memory: MemoryName;
      readonly index: Operand;
      readonly value: Operand;
    }
  // Every invocation reaches it. It orders their accesses to workgroup memory.
  | { readonly kind: "barrier" }
  // Every invocation reaches these. `elect` is true for one of each subgroup.
  | { readonly kind: "subgroup"; readonly result: Value; readonly op: IntegerReducer; readonly value: Operand }
  | { readonly kind: "elect"; readonly result: Value }
  // The four components of a texel of level 0: at b32 coordinates, or through a sampler at f32 ones.
  | {
      readonly kind: "fetch";
      readonly results: readonly Value[];
      readonly texture: number;
      readonly sampler?: number;
      readonly at: readonly [x: Operand, y: Operand];
    }
  | {
      readonly kind: "write";
      readonly texture: number;
      readonly at: readonly [x: Operand, y: Operand];
      readonly components: readonly Operand[];
    }
  // Names the stage that follows, for people. Any text may occur in it.
  | { readonly kind: "note"; readonly text: string };
