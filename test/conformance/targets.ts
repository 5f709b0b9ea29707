import type { Target } from "calotype";
import { noNative } from "../support/native.ts";

/** The compiled CPU targets that can run here. */
export const TARGETS: readonly Target[] = noNative ? ["wasm"] : ["wasm", "native"];
