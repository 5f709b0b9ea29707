/** Takes the place of node.ts in the browser build. */
import { unavailable } from "../base/support.ts";
import type * as Node from "./node.ts";

const refusing = (target: string, other: string) => async (): Promise<never> => {
  throw unavailable({ message: `The target ${target} needs Node.`, remedy: `In a browser, choose ${other}.` });
};

export const HOST_BACKENDS: typeof Node.HOST_BACKENDS = {
  native: refusing("native", "wasm"),
  vulkan: refusing("vulkan", "webgpu"),
};
