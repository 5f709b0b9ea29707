import { existsSync } from "node:fs";
import { testTools } from "../support/native.ts";

export const CHROMIUM = process.env.CALOTYPE_TEST_CHROMIUM ?? "/usr/bin/chromium";

/** Why no browser can run here, or undefined if one can. Tests in a browser use `describe.skipIf(noBrowser)`. */
export const noBrowser =
  testTools || existsSync(CHROMIUM) ? undefined : `There is no ${CHROMIUM}. CALOTYPE_TEST_CHROMIUM names another.`;

/** vitest calls this once, after all tests. */
export function teardown() {
  if (noBrowser) console.warn(`Tests in a browser are skipped on this machine. ${noBrowser}\n`);
}
