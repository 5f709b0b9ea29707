import { isUnavailable } from "../../src/base/support.ts";
import { hostToolchain } from "../../src/llvm/toolchain.ts";

/** Why native code cannot run here, or undefined if it can. Tests of it use `test.skipIf(noNative)`. */
export const noNative = whyNot();

function whyNot() {
  try {
    hostToolchain();
    return undefined;
  } catch (error) {
    // Whoever names an LLVM means to test it.
    if (!isUnavailable(error) || process.env.CALOTYPE_LLVM) throw error;
    return error.message;
  }
}
