import type { IntegerReducer, Kernel, KernelOp, KernelType, SharedArray } from "../../base/gpu-kernel.ts";
import type { Resource, TextureResource } from "../../base/gpu-signature.ts";

/** A function of its operands' text. Each text is safe as an operand, and starts with a parenthesis only if that encloses it. */
export type Spelling = (...operands: string[]) => string;

/** A resource or an array of workgroup memory, and the name that the printer has given it. */
export type Named<Thing> = Thing & { readonly name: string };

/** The things that a kernel declares. Comments are safe to put at the end of a line. */
export interface Declarations {
  readonly kernel: Kernel;
  readonly fields: readonly Named<{ readonly type: KernelType; readonly comment: string }>[];
  readonly resources: readonly Named<Resource & { readonly comment: string }>[];
  readonly shared: readonly Named<SharedArray & { readonly comment: string }>[];
}

/** How one shading language spells a kernel. Legalization has removed every difference of meaning. */
export interface Dialect {
  /** All that comes before the entry point's statements, up to its opening brace. */
  head(declarations: Declarations): string[];
  /** For a finite real other than −0, an integer or a boolean. */
  literal(type: KernelType, value: number): string;
  /** By the result's type, and the first operand's. */
  readonly operations: Readonly<Record<KernelOp, (type: KernelType, from: KernelType) => Spelling>>;
  constant(type: KernelType, name: string, value: string): string;
  variable(type: KernelType, name: string, value: string): string;
  /** Opens a loop that only `break` ends. */
  readonly loop: string;
  field(name: string): string;
  readonly invocation: string;
  group(axis: number): string;
  load(array: string, index: string, isAtomic: boolean): string;
  store(array: string, index: string, value: string, isAtomic: boolean): string;
  atomic(op: IntegerReducer | "exchange", array: string, index: string, value: string): string;
  readonly barrier: string;
  subgroup(op: IntegerReducer, value: string): string;
  readonly elect: string;
  /** The statement that gives `name` a texel, whose components `component` then spells. */
  fetch(name: string, texture: Named<TextureResource>, sampler: string | undefined, x: string, y: string): string;
  component(texel: string, index: number): string;
  write(texture: Named<TextureResource>, x: string, y: string, components: readonly string[]): string;
}
