import { getOrInsert } from "../base/collections.ts";
import { printShader } from "../emit/shader/print.ts";
import { WGSL } from "../emit/shader/wgsl.ts";
import { Gpu, sharedGpu } from "../runtime/gpu/gpu.ts";
import type { WebGpuDriver } from "../runtime/gpu/webgpu/driver.ts";
import { openWebGpu } from "../runtime/gpu/webgpu/open.ts";
import { WebGpuSurfaces } from "../runtime/gpu/webgpu/surfaces.ts";
import type { GpuBackend } from "./backend.ts";
import { compileOn } from "./gpu-backend.ts";

export const currentGpu: GpuBackend["currentGpu"] = sharedGpu(
  async () => new Gpu(await openWebGpu(), (kernel) => printShader(kernel, WGSL)),
);

const allSurfaces = new WeakMap<Gpu, WebGpuSurfaces>();

export const createRunner: GpuBackend["createRunner"] = async (traced, { reproducible }) => {
  const gpu = await currentGpu();
  const surfaces = getOrInsert(allSurfaces, gpu, () => new WebGpuSurfaces(gpu));
  const runner = await compileOn(gpu, traced, { reproducible }, surfaces);
  return Object.assign(runner, { device: (gpu.driver as WebGpuDriver).gpu });
};
