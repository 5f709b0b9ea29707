import { createRequire } from "node:module";
import type * as Koffi from "koffi";
import { unavailable } from "./support.ts";

let koffi: typeof Koffi | undefined;

/** koffi is an optional dependency with a binary for each platform, so it is loaded only when native code is wanted. */
export function loadKoffi(): typeof Koffi {
  try {
    koffi ??= createRequire(import.meta.url)("koffi") as typeof Koffi;
    return koffi;
  } catch (cause) {
    const message = `The koffi package, which calls native code, did not load: ${String(cause).split("\n")[0]}`;
    throw unavailable({ message, remedy: "Install it with: npm install --include=optional" }, { cause });
  }
}
