import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import calotype from "./src/vite.ts";
import { workerPlugin } from "./test/support/worker-plugin.ts";

const inSource = (path: string): string => fileURLToPath(new URL(`src/${path}`, import.meta.url));
const inCache = (path: string): string => fileURLToPath(new URL(`node_modules/.cache/${path}`, import.meta.url));

export default defineConfig({
  // Without workerPlugin, no worker thread starts from src.
  plugins: [calotype(), workerPlugin()],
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
