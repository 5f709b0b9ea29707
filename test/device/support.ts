import { execFileSync, spawnSync } from "node:child_process";
import { compileOn } from "../../src/api/gpu-backend.ts";
import { getOrInsert } from "../../src/base/collections.ts";
import { printShader } from "../../src/emit/shader/print.ts";
import { WGSL } from "../../src/emit/shader/wgsl.ts";
import { writeSpirv } from "../../src/emit/spirv/kernel.ts";
import { Gpu } from "../../src/runtime/gpu/gpu.ts";
import { VulkanDriver } from "../../src/runtime/gpu/vulkan/driver.ts";
import { openWebGpu } from "../../src/runtime/gpu/webgpu/open.ts";
import { testTools } from "../support/native.ts";

export const hasSpirvVal = Boolean(testTools) || spawnSync("spirv-val", ["--version"]).status === 0;

export function validated(words) {
  if (hasSpirvVal) execFileSync("spirv-val", ["--target-env", "vulkan1.2", "-"], { input: words, stdio: "pipe" });
  return words;
}

const EMITTERS = { vulkan: (kernel) => validated(writeSpirv(kernel)), webgpu: (kernel) => printShader(kernel, WGSL) };

const OPENERS = { vulkan: () => new VulkanDriver(), webgpu: openWebGpu };
const devices = new Map();

/** A device that serves only callers with the same `limits`, and has those. spirv-val sees each of its kernels. */
export function deviceWith(target, limits = {}) {
  return getOrInsert(devices, JSON.stringify([target, limits]), async () => {
    const driver = await OPENERS[target]();
    const capabilities = { ...driver.device.capabilities, ...limits.capabilities };
    const gpu = new Gpu(driver, EMITTERS[target], { ...driver.device, ...limits, capabilities });
    return { gpu, driver, compile: (traced, options) => compileOn(gpu, traced, { reproducible: false, ...options }) };
  });
}
