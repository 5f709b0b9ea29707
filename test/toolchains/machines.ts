/** Ways to run the script `main.mjs` of a folder in Node, with koffi at hand. Each gives all that it printed. */
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../cli/installation.ts";
import { testTools } from "../support/native.ts";

const TIME_LIMIT_MS = 600_000;

function output(file, args, cwd, env = {}) {
  const options = { cwd, env: { ...process.env, ...env }, timeout: TIME_LIMIT_MS, killSignal: "SIGKILL" };
  return new Promise((resolve) => {
    execFile(file, args, options, (error, stdout, stderr) => {
      resolve(`${stdout}${stderr}${error ? `\n${file} ended with ${error.signal ?? error.code}` : ""}`);
    });
  });
}

export const onHost = (folder) =>
  output(process.execPath, ["main.mjs"], folder, { NODE_PATH: join(root, "node_modules") });

export function onQemu(folder) {
  const system = join(testTools, "arm64");
  // The system cannot start an AArch64 program by itself, so Node's children start through this script too.
  const node = join(folder, "node");
  const script = 'exec qemu-aarch64 -cpu neoverse-n1 -L "$SYSTEM" "$SYSTEM/usr/bin/node" "$@"';
  writeFileSync(node, `#!/bin/sh\nexport NODE_PATH="$SYSTEM/work/node_modules"\n${script}\n`, { mode: 0o700 });
  writeFileSync(join(folder, "exec-path.cjs"), `process.execPath = ${JSON.stringify(node)};`);
  return output(node, ["--require", "./exec-path.cjs", "main.mjs"], folder, { SYSTEM: system });
}
