import { defineConfig } from "vitest/config";
import { workerPlugin } from "./test/support/worker-plugin.ts";

// Keep workerPlugin: without it, no worker thread starts from src.
export default defineConfig({ plugins: [workerPlugin()] });
