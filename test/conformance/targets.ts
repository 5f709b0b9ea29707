import type { Target } from "calotype";
import { GPU_TARGETS } from "../support/gpu.ts";
import { noNative } from "../support/native.ts";

/** The compiled CPU targets that can run here. */
export const TARGETS: readonly Target[] = noNative ? ["wasm"] : ["wasm", "native"];

/** Those, and the GPU targets that can. */
export const ALL_TARGETS: readonly Target[] = [...TARGETS, ...GPU_TARGETS];
