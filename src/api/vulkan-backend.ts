import { writeSpirv } from "../emit/spirv/kernel.ts";
import { Gpu, sharedGpu } from "../runtime/gpu/gpu.ts";
import { VulkanDriver } from "../runtime/gpu/vulkan/driver.ts";
import type { GpuBackend } from "./backend.ts";
import { compileOn } from "./gpu-backend.ts";

export const currentGpu: GpuBackend["currentGpu"] = sharedGpu(async () => new Gpu(new VulkanDriver(), writeSpirv));

export const createRunner: GpuBackend["createRunner"] = async (traced, { reproducible }) =>
  compileOn(await currentGpu(), traced, { reproducible });
