import { isUnavailable } from "../../src/base/support.ts";
import { knownFaultOf } from "../../src/runtime/gpu/gpu.ts";
import { openDevice } from "../../src/runtime/gpu/vulkan/device.ts";
import { openWebGpu } from "../../src/runtime/gpu/webgpu/open.ts";
import { testTools } from "./native.ts";

/** Why `open` finds no device, or undefined if it finds one. In CI, that is an error. */
export async function whyNoDevice(open) {
  try {
    const fault = knownFaultOf(await open());
    return testTools ? undefined : fault;
  } catch (error) {
    if (!isUnavailable(error) || testTools) throw error;
    return error.message;
  }
}

/** vitest calls this once, after all tests. */
export async function teardown() {
  const openers = { vulkan: () => openDevice().facts, webgpu: async () => (await openWebGpu()).device };
  for (const [target, open] of Object.entries(openers)) {
    const reason = await whyNoDevice(open);
    if (reason) console.warn(`Tests of the target ${target} are skipped on this machine. ${reason}\n`);
  }
}
