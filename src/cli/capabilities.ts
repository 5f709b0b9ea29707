import type { Capabilities } from "../base/capabilities.ts";
import { isUnavailable } from "../base/support.ts";
import { nativeTarget } from "../emit/llvm/capabilities.ts";
import { WASM } from "../emit/wasm/capabilities.ts";
import { hostToolchain } from "../llvm/toolchain.ts";

/** What a target is scheduled for on this machine. */
export function capabilitiesOf(target: string): Capabilities {
  try {
    return target === "native" || target === "auto" ? nativeTarget(hostToolchain().processor) : WASM;
  } catch (error) {
    if (target === "auto" && isUnavailable(error)) return WASM;
    throw error;
  }
}
