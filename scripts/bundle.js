// Bundles src into dist, or into the folder given.
import { createHash } from "node:crypto";
import { isBuiltin } from "node:module";
import { build } from "rolldown";

/** Tells src/llvm/cache.ts which compiler this is, so that no build takes the objects of another. */
const buildHash = {
  name: "build-hash",
  generateBundle(_, bundle) {
    const chunks = Object.values(bundle).sort((a, b) => (a.fileName < b.fileName ? -1 : 1));
    const hash = createHash("sha256")
      .update(chunks.map(({ code }) => code).join(""))
      .digest("hex");
    for (const chunk of chunks) chunk.code = chunk.code.replaceAll("<build hash>", hash);
  },
};

// Under `calotype/register` each import is a round trip to the loader's thread, so chunks are few. Workers and the
// loader's own thread get what they share with the library without the rest of it.
const groups = [
  {
    name: "base",
    priority: 2,
    test: /src\/(base\/|llvm\/job|runtime\/(refusals|wasm\/(board|failure|heap|scratch|thread|worker)))/,
  },
  { name: "library", priority: 1, test: /src\/(index|api\/(compile|native-backend|wasm-backend)|trace\/hooks)/ },
];

const folder = process.argv[2] ?? "dist";

await build({
  input: {
    index: "./src/index.ts",
    vite: "./src/vite.ts",
    register: "./src/register.ts",
    "trace/hooks": "./src/trace/hooks.ts",
    "cli/main": "./src/cli/main.ts",
    "cli/sampler": "./src/cli/sampler.ts",
    "cli/trial-process": "./src/cli/trial-process.ts",
    // These are loaded by URLs relative to shared chunks, which lie in dist itself.
    "transform/node-hooks": "./src/transform/node-hooks.ts",
    "node-worker": "./src/runtime/wasm/node-worker.ts",
    "node-llvm": "./src/llvm/node-llvm.ts",
  },
  plugins: [buildHash],
  platform: "node",
  external: /^(@|node:|[\w-]+(\/|$))/,
  output: { dir: folder, cleanDir: process.argv[2] === undefined, codeSplitting: { groups } },
});

/** A browser gets any `browser.ts` that lies beside a `node.ts`, and may reach none of Node's modules. */
const browserHost = {
  name: "browser-host",
  resolveId(specifier, importer) {
    if (isBuiltin(specifier)) this.error(`${importer} imports ${specifier}, and a browser would load it.`);
    if (!specifier.endsWith("/node.ts")) return undefined;
    return this.resolve(specifier.replace(/node\.ts$/, "browser.ts"), importer);
  },
  transform(code, file) {
    if (code.includes("process.env")) this.error(`${file} reads process.env, and a browser would load it.`);
  },
};

await build({
  input: {
    index: "./src/index.ts",
    hooks: "./src/trace/hooks.ts",
    "browser-worker": "./src/runtime/wasm/browser-worker.ts",
  },
  plugins: [browserHost],
  platform: "browser",
  output: { dir: `${folder}/browser` },
});
