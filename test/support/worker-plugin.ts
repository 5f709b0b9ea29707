import { fileURLToPath } from "node:url";
import { build } from "rolldown";
import type { Plugin } from "vite";

const WORKER_URL = 'new URL("./node-worker.js", import.meta.url)';
const WORKER_SOURCE = fileURLToPath(new URL("../../src/runtime/wasm/node-worker.ts", import.meta.url));

/** Workers start in plain Node, which cannot load the TypeScript in src. This hands them a bundle of it. */
export function workerPlugin(): Plugin {
  return {
    name: "calotype-worker",
    enforce: "pre",
    async transform(code) {
      if (!code.includes(WORKER_URL)) return undefined;
      const { output } = await build({ input: WORKER_SOURCE, platform: "node", write: false });
      const url = `data:text/javascript;base64,${Buffer.from(output[0].code).toString("base64")}`;
      return { code: code.replace(WORKER_URL, `new URL("${url}")`), map: null };
    },
  };
}
