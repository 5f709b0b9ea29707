/** Creates a device's buffers, textures and kernels. */
import { bug } from "../../../base/errors.ts";
import { type Resource, UNIFORM_BINDING } from "../../../base/gpu-signature.ts";
import type { TextureShape } from "../driver.ts";
import {
  ADDRESS_MODE,
  ASPECT_COLOR,
  DESCRIPTOR,
  formatNamed,
  IMAGE_USAGE,
  LAYOUT,
  MEMORY,
  SHADER_STAGE_COMPUTE,
  STRUCTURE,
  TWO_DIMENSIONS,
} from "./constants.ts";
import type { OpenDevice } from "./device.ts";
import { call, command, type Handle, info, NULL, obtain, struct } from "./node-binding.ts";

/** Something made of several Vulkan objects, which go together. */
export class Owner {
  readonly device: OpenDevice;
  readonly #parts: (readonly [destroyer: string, handle: Handle])[] = [];

  constructor(device: OpenDevice) {
    this.device = device;
  }

  /** `kind` is what follows `vkCreate` and `vkDestroy`. */
  create(kind: string, request: DataView): Handle {
    return this.own(`vkDestroy${kind}`, obtain(`vkCreate${kind}`, this.device.handle, request, NULL));
  }

  own(destroyer: string, handle: Handle): Handle {
    this.#parts.push([destroyer, handle]);
    return handle;
  }

  destroy(): void {
    for (const [destroyer, handle] of this.#parts.splice(0).reverse())
      command(destroyer, this.device.handle, handle, NULL);
  }

  /** Binds new memory, of the first type that has all of `wanted`, or failing that all of `needed`. */
  back(kind: "Buffer" | "Image", handle: Handle, needed: number, wanted: number): Handle {
    const { handle: device, memoryTypes } = this.device;
    const requirements = new BigUint64Array(3);
    command(`vkGet${kind}MemoryRequirements`, device, handle, requirements);
    const [allocationSize, , allowed] = requirements;
    const typeWith = (flags: number): number =>
      memoryTypes.findIndex((has, type) => (allowed >> BigInt(type)) & 1n && (has & flags) === flags);
    const memoryTypeIndex =
      [needed | wanted, needed].map(typeWith).find((type) => type >= 0) ?? bug("Vulkan has no fitting memory type");
    const request = info(STRUCTURE.memoryAllocate, { allocationSize, memoryTypeIndex });
    const memory = this.own("vkFreeMemory", obtain("vkAllocateMemory", device, request, NULL));
    call(`vkBind${kind}Memory`, device, handle, memory, 0n);
    return memory;
  }
}

/** Leaves nothing behind if `make` fails. */
function owning<Made>(device: OpenDevice, make: (owner: Owner) => Made): Made & { readonly owner: Owner } {
  const owner = new Owner(device);
  try {
    return { ...make(owner), owner };
  } catch (error) {
    owner.destroy();
    throw error;
  }
}

const EXCLUSIVE = { sharingMode: 0, queueFamilyIndexCount: 0, pQueueFamilyIndices: NULL };
export const WHOLE_IMAGE = { aspectMask: ASPECT_COLOR, baseMipLevel: 0, levelCount: 1, baseLayer: 0, layerCount: 1 };

export type Buffer = ReturnType<typeof createBuffer>;

export function createBuffer(device: OpenDevice, bytes: number, usage: number, needed: number, wanted: number) {
  return owning(device, (owner) => {
    const handle = owner.create(
      "Buffer",
      info(STRUCTURE.buffer, { flags: 0, size: BigInt(bytes), usage, ...EXCLUSIVE }),
    );
    return { handle, memory: owner.back("Buffer", handle, needed, wanted) };
  });
}

export type Texture = ReturnType<typeof createTexture>;

export function createTexture(device: OpenDevice, shape: TextureShape) {
  const { width, height, isWritten } = shape;
  const format = formatNamed(shape.format);
  const usage = IMAGE_USAGE.transfer | IMAGE_USAGE.sampled | (isWritten ? IMAGE_USAGE.storage : 0);
  const extent = { width, height, depth: 1, mipLevels: 1, arrayLayers: 1, samples: 1 };
  const request = { flags: 0, imageType: TWO_DIMENSIONS, format, ...extent, tiling: 0, usage, ...EXCLUSIVE };
  return owning(device, (owner) => {
    const image = owner.create("Image", info(STRUCTURE.image, { ...request, initialLayout: LAYOUT.undefined }));
    owner.back("Image", image, 0, MEMORY.deviceLocal);
    const identity = { r: 0, g: 0, b: 0, a: 0 };
    const whole = { flags: 0, image, viewType: TWO_DIMENSIONS, format, ...identity, ...WHOLE_IMAGE };
    return { image, view: owner.create("ImageView", info(STRUCTURE.imageView, whole)), shape };
  });
}

export type Kernel = ReturnType<typeof createKernel>;

export function createKernel(device: OpenDevice, code: Uint32Array, resources: readonly Resource[]) {
  return owning(device, (owner) => {
    const bindings = [undefined, ...resources].map((resource) => ({
      binding: resource?.binding ?? UNIFORM_BINDING,
      descriptorType: resource ? descriptorTypeOf(resource) : DESCRIPTOR.uniformBuffer,
      descriptorCount: 1,
      stageFlags: SHADER_STAGE_COMPUTE,
      pImmutableSamplers: resource?.kind === "sampler" ? BigUint64Array.of(createSampler(owner, resource.edge)) : NULL,
    }));
    const setLayout = owner.create(
      "DescriptorSetLayout",
      info(STRUCTURE.descriptorSetLayout, { flags: 0, bindingCount: bindings.length, pBindings: struct(...bindings) }),
    );
    const sets = { setLayoutCount: 1, pSetLayouts: BigUint64Array.of(setLayout) };
    const layout = owner.create(
      "PipelineLayout",
      info(STRUCTURE.pipelineLayout, { flags: 0, ...sets, pushConstantRangeCount: 0, pPushConstantRanges: NULL }),
    );
    const source = info(STRUCTURE.shaderModule, { flags: 0, codeSize: BigInt(code.byteLength), pCode: code });
    const request = info(STRUCTURE.computePipeline, {
      // The stage's structure follows, and starts at a multiple of 8.
      flags: 0n,
      stageType: STRUCTURE.shaderStage,
      stageNext: NULL,
      stageFlags: 0,
      stage: SHADER_STAGE_COMPUTE,
      module: owner.create("ShaderModule", source),
      pName: new TextEncoder().encode("main\0"),
      pSpecializationInfo: NULL,
      layout,
      basePipelineHandle: NULL,
      basePipelineIndex: 0,
    });
    const pipeline = obtain("vkCreateComputePipelines", device.handle, NULL, 1, request, NULL);
    return { pipeline: owner.own("vkDestroyPipeline", pipeline), layout, setLayout, bindings };
  });
}

function descriptorTypeOf(resource: Resource): number {
  if (resource.kind === "texture")
    return resource.access === "write" ? DESCRIPTOR.storageImage : DESCRIPTOR.sampledImage;
  return resource.kind === "buffer" ? DESCRIPTOR.storageBuffer : DESCRIPTOR.sampler;
}

function createSampler(owner: Owner, edge: keyof typeof ADDRESS_MODE): Handle {
  const mode = ADDRESS_MODE[edge];
  const nearest = { flags: 0, magFilter: 0, minFilter: 0, mipmapMode: 0, u: mode, v: mode, w: mode };
  const plain = { mipLodBias: 0, anisotropyEnable: 0, maxAnisotropy: 0, compareEnable: 0, compareOp: 0 };
  const rest = { minLod: 0, maxLod: 0, borderColor: 0, unnormalizedCoordinates: 0 };
  return owner.create("Sampler", info(STRUCTURE.sampler, { ...nearest, ...plain, ...rest }));
}
