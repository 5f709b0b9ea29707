import type { Site } from "../base/errors.ts";

function pathOf(location: string): string {
  if (!location.startsWith("file:")) return location.replaceAll("\\", "/");
  return decodeURIComponent(new URL(location).pathname).replace(/^\/(?=\w:)/, "");
}

/** Bundling may have lifted this file out of its folder. */
const PACKAGE_FOLDER = pathOf(import.meta.url).replace(/(trace\/)?[^/]*$/, "");

/** Where the user's code called into calotype. Untransformed code passes no site, so this reads the stack. */
export function callerSite(): Site | undefined {
  const frames = (new Error().stack ?? "").matchAll(/^(?:.*? \(|\s*at (?:async )?|.*?@)(.+?):(\d+):(\d+)\)?$/gm);
  for (const [, location, line, column] of frames) {
    const file = pathOf(location);
    if (!file.startsWith(PACKAGE_FOLDER)) return { file, line: Number(line), column: Number(column) };
  }
  return undefined;
}
