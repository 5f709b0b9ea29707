// Bundles src into dist, or into the folder given.
import { build } from "rolldown";

// Under `calotype/register` each import is a round trip to the loader's thread. Bundling cuts the import and a first
// compile to a quarter of their time.
await build({
  input: {
    index: "./src/index.ts",
    register: "./src/register.ts",
    "trace/hooks": "./src/trace/hooks.ts",
    "cli/main": "./src/cli/main.ts",
    // These two are loaded by URLs relative to shared chunks, which lie in dist itself.
    "transform/node-hooks": "./src/transform/node-hooks.ts",
    "node-worker": "./src/runtime/wasm/node-worker.ts",
  },
  platform: "node",
  external: /^(@|node:|[\w-]+(\/|$))/,
  output: { dir: process.argv[2] ?? "dist", cleanDir: process.argv[2] === undefined },
});
