/** Writes a legalized kernel as SPIR-V 1.5, which is what Vulkan 1.2 takes. */
import { getOrInsert, times } from "../../base/collections.ts";
import { bug } from "../../base/errors.ts";
import type { Instruction, Kernel, LocalVariable, MemoryName, Operand, Value } from "../../base/gpu-kernel.ts";
import { Encoder, type Id, wordsOf } from "./encoder.ts";
import { declareFields, declareResource, declareShared, type Global } from "./globals.ts";
import {
  BUILT_IN,
  COMPUTE_MODEL,
  GLSL_MEMORY_MODEL,
  LOD_OPERAND,
  LOGICAL_ADDRESSING,
  MODE,
  ORDER_WORKGROUP_MEMORY,
  REDUCE,
  RELAXED,
  SCOPE,
} from "./numbers.ts";
import { writeOperation } from "./operations.ts";

const REDUCERS = { add: "IAdd", min_s: "SMin", min_u: "UMin", max_s: "SMax", max_u: "UMax" } as const;

type Of<Kind extends Instruction["kind"]> = Extract<Instruction, { kind: Kind }>;

export function writeSpirv(kernel: Kernel): Uint32Array {
  const encoder = new Encoder();
  encoder.require("Shader");
  encoder.require("SignedZeroInfNanPreserve");
  const [main, nothing] = [encoder.newId(), encoder.type("TypeVoid")];
  encoder.write("variables", "Function", nothing, main, 0, encoder.type("TypeFunction", nothing));
  encoder.write("variables", "Label", encoder.newId());
  new BodyWriter(encoder, kernel).write(kernel.body);
  encoder.do("Return");
  encoder.do("FunctionEnd");

  encoder.write("entry", "MemoryModel", LOGICAL_ADDRESSING, GLSL_MEMORY_MODEL);
  encoder.write("entry", "EntryPoint", COMPUTE_MODEL, main, ...wordsOf("main"), ...encoder.interface);
  encoder.write("entry", "ExecutionMode", main, MODE.LocalSize, kernel.workgroupSize, 1, 1);
  for (const bits of kernel.needs.f64 ? [32, 64] : [32])
    encoder.write("entry", "ExecutionMode", main, MODE.SignedZeroInfNanPreserve, bits);
  encoder.write("names", "Name", main, ...wordsOf(kernel.signature.name));
  return encoder.finish();
}

class BodyWriter {
  readonly #encoder: Encoder;
  readonly #fields: Global;
  readonly #globals: Readonly<Record<MemoryName["space"], readonly Global[]>>;
  /** The results of values, and the pointers of variables. */
  readonly #ids = new Map<number, Id>();
  readonly #builtIns = new Map<keyof typeof BUILT_IN, Id>();

  constructor(encoder: Encoder, { signature, shared }: Kernel) {
    this.#encoder = encoder;
    this.#fields = declareFields(encoder, signature.fields);
    this.#globals = {
      device: signature.resources.map((resource) => declareResource(encoder, resource)),
      workgroup: shared.map((array) => declareShared(encoder, array)),
    };
  }

  write(instructions: readonly Instruction[]): void {
    for (const each of instructions) {
      if ("result" in each) this.#ids.set(each.result.id, this.#compute(each, this.#encoder.scalar(each.result.type)));
      else this.#perform(each);
    }
  }

  #compute(instruction: Extract<Instruction, { result: Value }>, type: Id): Id {
    const encoder = this.#encoder;
    switch (instruction.kind) {
      case "compute": {
        const { op, operands } = instruction;
        return writeOperation(encoder, op, operands[0].type, type, this.#all(operands));
      }
      case "field": {
        const path = [this.#fields.variable, encoder.word(instruction.index)];
        return encoder.compute("Load", type, encoder.compute("AccessChain", encoder.pointer("Uniform", type), ...path));
      }
      case "invocation":
        return this.#builtIn("LocalInvocationIndex", type);
      case "group":
        return encoder.compute(
          "CompositeExtract",
          type,
          this.#builtIn("WorkgroupId", encoder.vector(type, 3)),
          instruction.axis,
        );
      case "get":
        return encoder.compute("Load", type, this.#id(instruction.variable));
      case "load": {
        const { pointer, element } = this.#address(instruction);
        return this.#convert("UConvert", encoder.compute("Load", element, pointer), element, type);
      }
      case "atomic": {
        const { op, memory, value } = instruction;
        const order = [memory.space === "device" ? SCOPE.Device : SCOPE.Workgroup, RELAXED].map((each) =>
          encoder.word(each),
        );
        const name = `Atomic${op === "exchange" ? "Exchange" : REDUCERS[op]}` as const;
        return encoder.compute(name, type, this.#address(instruction).pointer, ...order, this.#id(value));
      }
      case "subgroup": {
        encoder.require("GroupNonUniformArithmetic");
        const name = `GroupNonUniform${REDUCERS[instruction.op]}` as const;
        return encoder.compute(name, type, encoder.word(SCOPE.Subgroup), REDUCE, this.#id(instruction.value));
      }
      case "elect":
        encoder.require("GroupNonUniform");
        return encoder.compute("GroupNonUniformElect", type, encoder.word(SCOPE.Subgroup));
    }
  }

  #perform(instruction: Exclude<Instruction, { result: Value }>): void {
    const encoder = this.#encoder;
    switch (instruction.kind) {
      case "declare":
      case "set": {
        const { variable, value } = instruction;
        const pointer = getOrInsert(this.#ids, variable.id, () =>
          encoder.variable("Function", encoder.scalar(variable.type)),
        );
        encoder.do("Store", pointer, this.#id(value));
        break;
      }
      case "store": {
        const { pointer, element } = this.#address(instruction);
        encoder.do(
          "Store",
          pointer,
          this.#convert("UConvert", this.#id(instruction.value), encoder.scalar("b32"), element),
        );
        break;
      }
      case "barrier":
        encoder.do(
          "ControlBarrier",
          ...[SCOPE.Workgroup, SCOPE.Workgroup, ORDER_WORKGROUP_MEMORY].map((each) => encoder.word(each)),
        );
        break;
      case "if":
        this.#branch(instruction);
        break;
      case "loop":
        this.#loop(instruction);
        break;
      case "fetch":
        this.#fetch(instruction);
        break;
      case "write":
        this.#writeTexel(instruction);
        break;
      default:
        instruction.kind satisfies "note";
    }
  }

  #block(label: Id, instructions: readonly Instruction[], next: Id): void {
    this.#encoder.do("Label", label);
    this.write(instructions);
    this.#encoder.do("Branch", next);
  }

  #branch({ test, body, otherwise }: Of<"if">): void {
    const encoder = this.#encoder;
    const [yes, no, after] = times(3, () => encoder.newId());
    encoder.do("SelectionMerge", after, 0);
    encoder.do("BranchConditional", this.#id(test), yes, no);
    this.#block(yes, body, after);
    this.#block(no, otherwise, after);
    encoder.do("Label", after);
  }

  #loop({ head, test, body }: Of<"loop">): void {
    const encoder = this.#encoder;
    const [header, start, inside, again, after] = times(5, () => encoder.newId());
    encoder.do("Branch", header);
    encoder.do("Label", header);
    encoder.do("LoopMerge", after, again, 0);
    encoder.do("Branch", start);
    encoder.do("Label", start);
    this.write(head);
    encoder.do("BranchConditional", this.#id(test), inside, after);
    this.#block(inside, body, again);
    this.#block(again, [], header);
    encoder.do("Label", after);
  }

  #fetch({ results, texture, sampler, at }: Of<"fetch">): void {
    const encoder = this.#encoder;
    const { type, element } = this.#globals.device[texture];
    let source = this.#loadResource(texture);
    if (sampler !== undefined)
      source = encoder.compute(
        "SampledImage",
        encoder.type("TypeSampledImage", type),
        source,
        this.#loadResource(sampler),
      );
    const level = encoder.constant({ type: at[0].type, value: 0 });
    const name = sampler === undefined ? "ImageFetch" : "ImageSampleExplicitLod";
    const texel = encoder.compute(name, encoder.vector(element, 4), source, this.#point(at), LOD_OPERAND, level);
    for (const [index, result] of results.entries()) {
      const component = encoder.compute("CompositeExtract", element, texel, index);
      this.#ids.set(result.id, this.#convert("Bitcast", component, element, encoder.scalar(result.type)));
    }
  }

  #writeTexel({ texture, at, components }: Of<"write">): void {
    const encoder = this.#encoder;
    const { element } = this.#globals.device[texture];
    // A format ignores the components that it lacks.
    const padded = times(4, (index) => components[index] ?? components[0]);
    const parts = padded.map((each) => this.#convert("Bitcast", this.#id(each), encoder.scalar(each.type), element));
    const texel = encoder.compute("CompositeConstruct", encoder.vector(element, 4), ...parts);
    encoder.do("ImageWrite", this.#loadResource(texture), this.#point(at), texel);
  }

  #point(at: readonly Operand[]): Id {
    const encoder = this.#encoder;
    return encoder.compute("CompositeConstruct", encoder.vector(encoder.scalar(at[0].type), 2), ...this.#all(at));
  }

  #loadResource(index: number): Id {
    const { type, variable } = this.#globals.device[index];
    return this.#encoder.compute("Load", type, variable);
  }

  #builtIn(name: keyof typeof BUILT_IN, type: Id): Id {
    const variable = getOrInsert(this.#builtIns, name, () => {
      const declared = this.#encoder.variable("Input", type);
      this.#encoder.decorate(declared, "BuiltIn", BUILT_IN[name]);
      return declared;
    });
    return this.#encoder.compute("Load", type, variable);
  }

  #address({ memory, index }: { readonly memory: MemoryName; readonly index: Operand }): { pointer: Id; element: Id } {
    const encoder = this.#encoder;
    const { variable, storage, element } = this.#globals[memory.space][memory.index];
    const path = [variable, ...(memory.space === "device" ? [encoder.word(0)] : []), this.#id(index)];
    return { pointer: encoder.compute("AccessChain", encoder.pointer(storage, element), ...path), element };
  }

  #convert(name: "UConvert" | "Bitcast", value: Id, from: Id, to: Id): Id {
    return from === to ? value : this.#encoder.compute(name, to, value);
  }

  #all(operands: readonly Operand[]): Id[] {
    return operands.map((operand) => this.#id(operand));
  }

  #id(operand: Operand | LocalVariable): Id {
    if (operand.kind === "literal") return this.#encoder.constant(operand);
    return this.#ids.get(operand.id) ?? bug(`a kernel uses the value ${operand.id} before it has one`);
  }
}
