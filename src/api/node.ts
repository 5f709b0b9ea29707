import type { CpuBackend, GpuBackend } from "./backend.ts";

/** The targets that load native libraries. */
export const HOST_BACKENDS = {
  native: (): Promise<CpuBackend> => import("./native-backend.ts"),
  vulkan: (): Promise<GpuBackend> => import("./vulkan-backend.ts"),
};
