/** Chooses a physical device, reads what it can do, and opens it. */
import { times } from "../../../base/collections.ts";
import { unavailable } from "../../../base/support.ts";
import type { DeviceFacts } from "../driver.ts";
import { QUEUE_COMPUTE, STRUCTURE, SUBGROUP_BASIC_AND_ARITHMETIC, VERSION_1_2 } from "./constants.ts";
import { call, command, type Handle, INSTALL_REMEDY, info, NULL, obtain, VulkanFailure } from "./node-binding.ts";

export interface OpenDevice {
  readonly handle: Handle;
  readonly queue: Handle;
  readonly queueFamily: number;
  readonly facts: DeviceFacts;
  /** The property flags of each memory type. */
  readonly memoryTypes: readonly number[];
  readonly nanosecondsPerTick: number;
  readonly timestampBits: number;
}

/** Structures that are too long to spell out: each one's type and size, and the offsets of the fields that matter. */
const PROPERTIES = [
  {
    type: STRUCTURE.properties,
    bytes: 840,
    fields: {
      apiVersion: 16,
      deviceType: 32,
      deviceName: 36,
      maxImageDimension2D: 316,
      maxStorageBufferRange: 340,
      maxPerStageDescriptorStorageBuffers: 388,
      maxComputeSharedMemorySize: 528,
      maxComputeWorkGroupCountX: 532,
      maxComputeWorkGroupCountY: 536,
      maxComputeWorkGroupCountZ: 540,
      maxComputeWorkGroupInvocations: 544,
      maxComputeWorkGroupSizeX: 548,
      minStorageBufferOffsetAlignment: 640,
      timestampPeriod: 736,
    },
  },
  {
    type: STRUCTURE.properties11,
    bytes: 112,
    fields: { subgroupSupportedOperations: 72, maxMemoryAllocationSize: 104 },
  },
  {
    type: STRUCTURE.properties12,
    bytes: 736,
    fields: { driverInfo: 276, shaderSignedZeroInfNanPreserveFloat32: 548, shaderSignedZeroInfNanPreserveFloat64: 552 },
  },
] as const;

/** Each is enabled where the device has it. */
const FEATURES = [
  {
    type: STRUCTURE.features,
    bytes: 240,
    fields: { robustBufferAccess: 16, shaderStorageImageExtendedFormats: 132, shaderFloat64: 172 },
  },
  { type: STRUCTURE.features11, bytes: 64, fields: { storageBuffer16BitAccess: 16 } },
  { type: STRUCTURE.features12, bytes: 208, fields: { storageBuffer8BitAccess: 24 } },
] as const;

/** `VkPhysicalDeviceType`s, best first: discrete, integrated, virtual, other and software. */
const PREFERENCE = [2, 1, 3, 0, 4];

/** Descriptor pools are sized by it, and some drivers report millions. */
export const MAX_STORAGE_BUFFERS = 32;

interface Shape {
  readonly type: number;
  readonly bytes: number;
  readonly fields: Readonly<Record<string, number>>;
}

type FieldOf<Each> = Each extends Shape ? keyof Each["fields"] : never;

/** Zeroed structures, linked by their `pNext`, and a view that starts at each field. */
function chain<Each extends Shape>(shapes: readonly Each[]): { head: DataView; at: Record<FieldOf<Each>, DataView> } {
  const at: Record<string, DataView> = {};
  let head: DataView | undefined;
  for (const { type, bytes, fields } of shapes.toReversed()) {
    const rest = Object.fromEntries(times((bytes - 16) / 4, (word) => [`word ${word}`, 0]));
    head = info(type, { pNext: head ?? NULL, ...rest });
    for (const [name, offset] of Object.entries(fields)) at[name] = new DataView(head.buffer, offset);
  }
  return { head: head as DataView, at };
}

const word = (field: DataView): number => field.getUint32(0, true);
const text = (field: DataView): string => new TextDecoder().decode(field).split("\0")[0];

let instance: Handle | undefined;

function physicalDevices(): Handle[] {
  const names = { pApplicationName: NULL, applicationVersion: 0, pEngineName: NULL, engineVersion: 0 };
  const pApplicationInfo = info(STRUCTURE.application, { ...names, apiVersion: VERSION_1_2 });
  const request = info(STRUCTURE.instance, { flags: 0, pApplicationInfo, ...NO_LAYERS_OR_EXTENSIONS });
  instance ??= obtain("vkCreateInstance", request, NULL);
  const [count, devices] = [Uint32Array.of(64), new BigUint64Array(64)];
  call("vkEnumeratePhysicalDevices", instance, count, devices);
  return [...devices.subarray(0, count[0])];
}

const NO_LAYERS_OR_EXTENSIONS = { layerCount: 0, ppLayerNames: NULL, extensionCount: 0, ppExtensionNames: NULL };

function examine(physical: Handle) {
  const { head, at: properties } = chain(PROPERTIES);
  command("vkGetPhysicalDeviceProperties2", physical, head);
  // A VkQueueFamilyProperties is six words, of which the first is its flags and the third its timestamps' bits.
  const [count, families] = [Uint32Array.of(16), new Uint32Array(6 * 16)];
  command("vkGetPhysicalDeviceQueueFamilyProperties", physical, count, families);
  const queueFamily = times(count[0], (family) => families[6 * family]).findIndex((flags) => flags & QUEUE_COMPUTE);
  return { physical, properties, queueFamily, timestampBits: families[6 * queueFamily + 2] };
}

export function openDevice(): OpenDevice {
  try {
    const rank = ({ properties }: Candidate): number => PREFERENCE.indexOf(word(properties.deviceType));
    const [best] = physicalDevices()
      .map(examine)
      .filter(({ properties, queueFamily }) => word(properties.apiVersion) >= VERSION_1_2 && queueFamily >= 0)
      .filter(({ properties }) => word(properties.shaderSignedZeroInfNanPreserveFloat32))
      .sort((a, b) => rank(a) - rank(b));
    if (best) return open(best);
    const message = "No device has Vulkan 1.2 with NaNs and infinities preserved.";
    throw unavailable({ message, remedy: INSTALL_REMEDY });
  } catch (cause) {
    if (!(cause instanceof VulkanFailure)) throw cause;
    throw unavailable({ message: `Vulkan finds no driver: ${cause.message}.`, remedy: INSTALL_REMEDY }, { cause });
  }
}

type Candidate = ReturnType<typeof examine>;

function open(candidate: Candidate): OpenDevice {
  const { physical, properties, queueFamily, timestampBits } = candidate;
  const [offered, enabled] = [chain(FEATURES), chain(FEATURES)];
  command("vkGetPhysicalDeviceFeatures2", physical, offered.head);
  for (const name of Object.keys(offered.at) as Feature[]) enabled.at[name].setUint32(0, word(offered.at[name]), true);

  const queues = info(STRUCTURE.deviceQueue, { flags: 0, queueFamily, count: 1, pPriorities: Float32Array.of(1) });
  const request = info(STRUCTURE.device, {
    pNext: enabled.head,
    flags: 0,
    queueCreateInfoCount: 1,
    pQueueCreateInfos: queues,
    ...NO_LAYERS_OR_EXTENSIONS,
    pEnabledFeatures: NULL,
  });
  const handle = obtain("vkCreateDevice", physical, request, NULL);
  const queue = new BigUint64Array(1);
  command("vkGetDeviceQueue", handle, queueFamily, 0, queue);
  // VkPhysicalDeviceMemoryProperties starts with a count, and then each type's flags and heap.
  const memory = new Uint32Array(130);
  command("vkGetPhysicalDeviceMemoryProperties", physical, memory);
  return {
    handle,
    queue: queue[0],
    queueFamily,
    facts: factsOf(candidate, (feature) => word(enabled.at[feature]) !== 0),
    memoryTypes: times(memory[0], (type) => memory[1 + 2 * type]),
    nanosecondsPerTick: properties.timestampPeriod.getFloat32(0, true),
    timestampBits,
  };
}

type Feature = FieldOf<(typeof FEATURES)[number]>;

function factsOf({ properties: at, timestampBits }: Candidate, has: (feature: Feature) => boolean): DeviceFacts {
  const counts = [at.maxComputeWorkGroupCountX, at.maxComputeWorkGroupCountY, at.maxComputeWorkGroupCountZ];
  const subgroupOperations = word(at.subgroupSupportedOperations) & SUBGROUP_BASIC_AND_ARITHMETIC;
  return {
    name: `${text(at.deviceName)}, ${text(at.driverInfo)}`,
    capabilities: {
      workgroupSize: Math.min(word(at.maxComputeWorkGroupInvocations), word(at.maxComputeWorkGroupSizeX)),
      workgroupBytes: word(at.maxComputeSharedMemorySize),
      storageBuffers: Math.min(word(at.maxPerStageDescriptorStorageBuffers), MAX_STORAGE_BUFFERS),
      regroups: false,
      narrowStorage: has("storageBuffer8BitAccess") && has("storageBuffer16BitAccess"),
      f64: has("shaderFloat64") && word(at.shaderSignedZeroInfNanPreserveFloat64) !== 0,
      subgroups: subgroupOperations === SUBGROUP_BASIC_AND_ARITHMETIC,
    },
    bufferBytes: Number(at.maxMemoryAllocationSize.getBigUint64(0, true)),
    bindingBytes: word(at.maxStorageBufferRange),
    bindingAlignment: Math.max(4, word(at.minStorageBufferOffsetAlignment)),
    groups: Math.min(...counts.map(word)),
    textureSide: word(at.maxImageDimension2D),
    timestamps: timestampBits > 0,
  };
}
