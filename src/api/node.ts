import type { Backend } from "./backend.ts";

/** The targets that load native libraries. */
export const HOST_BACKENDS = {
  native: (): Promise<Backend> => import("./native-backend.ts"),
};
