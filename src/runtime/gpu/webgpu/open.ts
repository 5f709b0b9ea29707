import { unavailable } from "../../../base/support.ts";
import { WebGpuDriver } from "./driver.ts";
import { findGpu, NO_ADAPTER_REMEDY } from "./node.ts";

const FEATURES = ["subgroups", "timestamp-query"] as const;

/** A device gets only the lowest limits unless it asks for the adapter's. */
const LIMITS = [
  "maxBufferSize",
  "maxStorageBufferBindingSize",
  "maxStorageBuffersPerShaderStage",
  "maxComputeWorkgroupStorageSize",
  "maxComputeInvocationsPerWorkgroup",
  "maxComputeWorkgroupSizeX",
  "maxTextureDimension2D",
] as const;

export async function openWebGpu(): Promise<WebGpuDriver> {
  const adapter = await (await findGpu()).requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw unavailable({ message: "WebGPU finds no adapter that it can use.", remedy: NO_ADAPTER_REMEDY });
  const device = await adapter
    .requestDevice({
      requiredFeatures: FEATURES.filter((feature) => adapter.features.has(feature)),
      requiredLimits: Object.fromEntries(LIMITS.map((limit) => [limit, adapter.limits[limit]])),
    })
    .catch((cause) => {
      throw unavailable({ message: `WebGPU opens no device: ${cause.message}`, remedy: NO_ADAPTER_REMEDY }, { cause });
    });
  const { limits, features } = device;
  const { vendor, architecture, device: model, description } = adapter.info;
  return new WebGpuDriver(device, {
    name: description || [vendor, architecture, model].filter(Boolean).join(", "),
    capabilities: {
      workgroupSize: Math.min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX),
      workgroupBytes: limits.maxComputeWorkgroupStorageSize,
      storageBuffers: limits.maxStorageBuffersPerShaderStage,
      regroups: true,
      narrowStorage: false,
      f64: false,
      subgroups: features.has("subgroups"),
    },
    bufferBytes: limits.maxBufferSize,
    bindingBytes: limits.maxStorageBufferBindingSize,
    bindingAlignment: limits.minStorageBufferOffsetAlignment,
    groups: limits.maxComputeWorkgroupsPerDimension,
    textureSide: limits.maxTextureDimension2D,
    timestamps: features.has("timestamp-query"),
  });
}
