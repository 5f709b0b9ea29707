/** Declares what a kernel's signature binds, and its workgroup memory. */
import type { SharedArray } from "../../base/gpu-kernel.ts";
import { type Field, type Resource, type TextureResource, UNIFORM_BINDING } from "../../base/gpu-signature.ts";
import type { Encoder, Id, Storage } from "./encoder.ts";
import { DECORATION, IMAGE_FORMATS, TWO_DIMENSIONS } from "./numbers.ts";

export interface Global {
  readonly variable: Id;
  readonly storage: Storage;
  /** Of the variable's value. */
  readonly type: Id;
  /** Of a memory's elements, or of a texel's components. */
  readonly element: Id;
}

function bind(encoder: Encoder, binding: number, storage: Storage, type: Id, element: Id = type): Global {
  const variable = encoder.variable(storage, type);
  encoder.decorate(variable, "DescriptorSet", 0);
  encoder.decorate(variable, "Binding", binding);
  return { variable, storage, type, element };
}

function blockOf(encoder: Encoder, key: string, members: readonly (readonly [type: Id, offset: number])[]): Id {
  return encoder.once(key, (id) => {
    encoder.write("globals", "TypeStruct", id, ...members.map(([type]) => type));
    encoder.decorate(id, "Block");
    for (const [index, [, offset]] of members.entries())
      encoder.write("decorations", "MemberDecorate", id, index, DECORATION.Offset, offset);
  });
}

export function declareFields(encoder: Encoder, fields: readonly Field[]): Global {
  const members = fields.map(({ type, offset }) => [encoder.scalar(type), offset] as const);
  return bind(encoder, UNIFORM_BINDING, "Uniform", blockOf(encoder, "fields", members));
}

export function declareShared(encoder: Encoder, { words }: SharedArray): Global {
  const element = encoder.scalar("b32");
  const type = encoder.type("TypeArray", element, encoder.word(words));
  return { variable: encoder.variable("Workgroup", type), storage: "Workgroup", type, element };
}

export function declareResource(encoder: Encoder, resource: Resource): Global {
  if (resource.kind === "texture") return declareTexture(encoder, resource);
  if (resource.kind === "sampler")
    return bind(encoder, resource.binding, "UniformConstant", encoder.type("TypeSampler"));
  const { bits, binding, access } = resource;
  if (bits !== 32) encoder.require(`StorageBuffer${bits}BitAccess`);
  const element = encoder.type("TypeInt", bits, 0);
  const array = encoder.once(`array of ${bits}`, (id) => {
    encoder.write("globals", "TypeRuntimeArray", id, element);
    encoder.decorate(id, "ArrayStride", bits / 8);
  });
  const buffer = bind(encoder, binding, "StorageBuffer", blockOf(encoder, `buffer of ${bits}`, [[array, 0]]), element);
  if (access === "read") encoder.decorate(buffer.variable, "NonWritable");
  return buffer;
}

function declareTexture(encoder: Encoder, { binding, access, format, texel }: TextureResource): Global {
  const element = texel === "sint" ? encoder.type("TypeInt", 32, 1) : encoder.scalar(texel === "uint" ? "b32" : "f32");
  const isWritten = access === "write";
  if (isWritten && !/^(rgba|r32)/.test(format)) encoder.require("StorageImageExtendedFormats");
  // Not of depths, layers or several samples. Only a storage image states its format.
  const shape = [TWO_DIMENSIONS, 0, 0, 0, ...(isWritten ? [2, IMAGE_FORMATS[format]] : [1, 0])];
  const texture = bind(encoder, binding, "UniformConstant", encoder.type("TypeImage", element, ...shape), element);
  if (isWritten) encoder.decorate(texture.variable, "NonReadable");
  return texture;
}
