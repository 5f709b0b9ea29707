import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "rolldown";
import type { Plugin } from "vite";
import writeFileAtomic from "write-file-atomic";

const ENTRY_URL = /new URL\("\.\/(node-\w+)\.js", import\.meta\.url\)/;
const BUNDLES = fileURLToPath(new URL("../../node_modules/.cache/calotype", import.meta.url));

/** Workers and child processes start in plain Node, which cannot load the TypeScript in src. They get bundles of it. */
export function workerPlugin(): Plugin {
  return {
    name: "calotype-worker",
    enforce: "pre",
    async transform(code, id) {
      const name = ENTRY_URL.exec(code)?.[1];
      if (name === undefined) return undefined;
      const input = join(dirname(id), `${name}.ts`);
      const { output } = await build({
        input,
        platform: "node",
        write: false,
        output: { entryFileNames: "[hash].mjs" },
      });
      const path = join(BUNDLES, output[0].fileName);
      mkdirSync(BUNDLES, { recursive: true });
      await writeFileAtomic(path, output[0].code);
      return { code: code.replace(ENTRY_URL, () => `new URL(${JSON.stringify(pathToFileURL(path))})`), map: null };
    },
  };
}
