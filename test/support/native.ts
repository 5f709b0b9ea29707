import { isUnavailable } from "../../src/base/support.ts";
import { hostToolchain } from "../../src/llvm/toolchain.ts";

/** The folder that .ci/install has filled. With it, every toolchain and emulator is tested, and none may be missing. */
export const testTools = process.env.CALOTYPE_TEST_TOOLS;

/** Why native code cannot run here, or undefined if it can. Tests of it use `test.skipIf(noNative)`. */
export const noNative = whyNot();

function whyNot() {
  try {
    hostToolchain();
    return undefined;
  } catch (error) {
    if (!isUnavailable(error) || testTools) throw error;
    return error.message;
  }
}

/** vitest calls this once, after all tests. */
export function teardown() {
  if (noNative) console.warn(`Tests of native code are skipped on this machine. ${noNative}\n`);
}
