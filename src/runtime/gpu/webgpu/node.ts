import { unavailable } from "../../../base/support.ts";

export const NO_ADAPTER_REMEDY: string =
  "Install your GPU's driver. Without a GPU, set VK_DRIVER_FILES to a software driver that docs/gpu.md lists.";

/** Dawn ends the process if this is collected while a device lives. */
let gpu: GPU | undefined;

export async function findGpu(): Promise<GPU> {
  try {
    const { create } = await import("webgpu");
    gpu ??= create([]);
    return gpu;
  } catch (cause) {
    const message = `The webgpu package, which runs WebGPU in Node, did not load: ${String(cause).split("\n")[0]}`;
    throw unavailable({ message, remedy: "Install it with: npm install webgpu@0.6.2" }, { cause });
  }
}
