import { fileURLToPath } from "node:url";
import type { Plugin } from "vite";
import { defineConfig } from "vitest/config";
import { mayHaveDirective, transform } from "./src/transform/transform.ts";
import { workerPlugin } from "./test/support/worker-plugin.ts";

const inSource = (path: string): string => fileURLToPath(new URL(`src/${path}`, import.meta.url));
const inCache = (path: string): string => fileURLToPath(new URL(`node_modules/.cache/${path}`, import.meta.url));

const transformPlugin: Plugin = {
  name: "calotype-transform",
  enforce: "pre",
  transform(text, id) {
    const result = /\.m?[jt]s$/.test(id) && mayHaveDirective(text) ? transform(text, id) : undefined;
    return result && { code: result.code, map: JSON.stringify(result.map) };
  },
};

export default defineConfig({
  // Without workerPlugin, no worker thread starts from src.
  plugins: [transformPlugin, workerPlugin()],
  test: {
    globalSetup: ["test/support/native.ts", "test/support/gpu-drivers.ts", "test/browser/chromium.ts"],
    // Tests leave the user's own caches of compiled code alone.
    env: { CALOTYPE_CACHE: inCache("calotype"), MESA_SHADER_CACHE_DIR: inCache("mesa") },
  },
  resolve: {
    alias: [
      { find: /^calotype$/, replacement: inSource("index.ts") },
      { find: /^calotype\/hooks$/, replacement: inSource("trace/hooks.ts") },
    ],
  },
});
