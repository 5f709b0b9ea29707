// The values of vulkan_core.h that the driver uses.

export const STRUCTURE = {
  application: 0,
  instance: 1,
  deviceQueue: 2,
  device: 3,
  submit: 4,
  memoryAllocate: 5,
  fence: 8,
  queryPool: 11,
  buffer: 12,
  image: 14,
  imageView: 15,
  shaderModule: 16,
  shaderStage: 18,
  computePipeline: 29,
  pipelineLayout: 30,
  sampler: 31,
  descriptorSetLayout: 32,
  descriptorPool: 33,
  descriptorSetAllocate: 34,
  writeDescriptorSet: 35,
  commandPool: 39,
  commandBufferAllocate: 40,
  commandBufferBegin: 42,
  imageMemoryBarrier: 45,
  memoryBarrier: 46,
  features11: 49,
  properties11: 50,
  features12: 51,
  properties12: 52,
  features: 1000059000,
  properties: 1000059001,
} as const;

export const VERSION_1_2: number = (1 << 22) | (2 << 12);

export const RESULT = { outOfHostMemory: -1, outOfDeviceMemory: -2, deviceLost: -4, tooManyObjects: -10 } as const;
export const BUFFER_USAGE = { transfer: 1 | 2, uniform: 0x10, storage: 0x20 } as const;
export const IMAGE_USAGE = { transfer: 1 | 2, sampled: 4, storage: 8 } as const;
export const MEMORY = { deviceLocal: 1, hostCoherent: 2 | 4, hostCached: 8 } as const;
export const DESCRIPTOR = { sampler: 0, sampledImage: 2, storageImage: 3, uniformBuffer: 6, storageBuffer: 7 } as const;
export const PIPELINE_STAGE = { host: 0x4000, allCommands: 0x10000 } as const;
export const ACCESS = { hostRead: 0x2000, memoryRead: 0x8000, memoryWrite: 0x10000 } as const;
export const ADDRESS_MODE = { repeat: 0, symmetric: 1, clamp: 2 } as const;
export const LAYOUT = { undefined: 0, general: 1 } as const;
export const QUEUE_COMPUTE = 2;
export const SHADER_STAGE_COMPUTE = 0x20;
export const BIND_POINT_COMPUTE = 1;
export const SUBGROUP_BASIC_AND_ARITHMETIC: number = 1 | 4;
export const QUERY_TIMESTAMP = 2;
export const QUERY_RESULT_64_BITS = 1;
export const ASPECT_COLOR = 1;
export const TWO_DIMENSIONS = 1;
export const QUEUE_FAMILY_IGNORED = 0xffffffff;
export const FOREVER: bigint = 2n ** 64n - 1n;

/** The formats of one, two and four channels with `uint` texels. The other kinds lie at fixed distances from them. */
const UINT_FORMATS: Record<string, readonly number[]> = {
  8: [13, 20, 0, 41],
  16: [74, 81, 0, 95],
  32: [98, 101, 0, 107],
};
const FORMAT_DISTANCES: Record<string, number> = { unorm: -4, uint: 0, sint: 1, float: 2 };

/** The `VkFormat` of a name such as `rgba8uint`. */
export function formatNamed(name: string): number {
  const [channels, bits, kind] = name.split(/(\d+)/);
  return UINT_FORMATS[bits][channels.length - 1] + FORMAT_DISTANCES[kind];
}
