import type { Site } from "./errors.ts";

function pathOf(location: string): string {
  if (!location.startsWith("file:")) return location.replaceAll("\\", "/");
  return decodeURIComponent(new URL(location).pathname).replace(/^\/(?=\w:)/, "");
}

/** Bundling may have lifted this file out of its folder. */
const PACKAGE_FOLDER = pathOf(import.meta.url).replace(/(base\/)?[^/]*$/, "");

/** The places in a stack trace that lie outside calotype, innermost first. */
export function sitesIn(stack = ""): Site[] {
  const frames = stack.matchAll(/^(?:\s*at (?:.*? \(|async )?|.*?@)(.+?):(\d+):(\d+)\)?$/gm);
  const sites = Array.from(frames, ([, location, line, column]) => ({
    file: pathOf(location),
    line: Number(line),
    column: Number(column),
  }));
  return sites.filter(({ file }) => !file.startsWith(PACKAGE_FOLDER));
}

/** Where the user's code called into calotype. Untransformed code passes no site, so this reads the stack. */
export function callerSite(): Site | undefined {
  return sitesIn(new Error().stack)[0];
}
