/** Takes the place of node.ts in the browser build. */
import { unavailable } from "../../../base/support.ts";
import type * as Node from "./node.ts";

export const NO_ADAPTER_REMEDY: string = 'Turn WebGPU on in the browser, or choose the target "wasm".';

export const findGpu: typeof Node.findGpu = async () => {
  if (navigator.gpu) return navigator.gpu;
  const message = "This page has no WebGPU, which browsers offer only over HTTPS and on localhost.";
  throw unavailable({ message, remedy: NO_ADAPTER_REMEDY });
};
