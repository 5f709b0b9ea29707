import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** Builds the package in a new folder, so that tests never meet a stale dist. Returns that folder. */
export function buildPackage() {
  const folder = mkdtempSync(join(tmpdir(), "calotype-package-"));
  copyFileSync(join(root, "package.json"), join(folder, "package.json"));
  symlinkSync(join(root, "node_modules"), join(folder, "node_modules"), "junction");
  execFileSync(process.execPath, ["scripts/bundle.js", join(folder, "dist")], { cwd: root });
  return folder;
}
