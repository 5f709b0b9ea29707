/** Runs modules of this repository in headless Chromium, against the package's browser build. */
import { once } from "node:events";
import { cp, readFile, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import * as vite from "vite";
import { afterAll, beforeAll } from "vitest";
import { transform } from "../../src/transform/transform.ts";
import { buildPackage, root } from "../cli/installation.ts";
import { CHROMIUM } from "./chromium.ts";

/** Without all of the first five, SwiftShader loses the device on a canvas or a video frame. */
const FLAGS = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
  "--use-webgpu-adapter=swiftshader",
  "--disable-quic",
];

const ISOLATION = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };

async function serve(packageFolder, { url }, response) {
  const { pathname, searchParams } = new URL(url, "http://localhost");
  const headers = pathname !== "/" || searchParams.has("isolated") ? ISOLATION : {};
  const send = (type, body) => response.writeHead(200, { ...headers, "Content-Type": type }).end(body);
  if (pathname === "/") {
    const { exports } = JSON.parse(await readFile(join(packageFolder, "package.json"), "utf8"));
    const imports = { calotype: exports["."].browser, "calotype/hooks": exports["./hooks"].browser };
    return send("text/html", `<script type="importmap">${JSON.stringify({ imports })}</script>`);
  }
  const isBuilt = pathname.startsWith("/dist/");
  const file = join(isBuilt ? packageFolder : root, pathname);
  const text = await readFile(file, "utf8");
  return send("text/javascript", isBuilt ? text : (transform(text, file)?.code ?? text));
}

async function bundle(packageFolder, file) {
  for (const part of ["tsconfig.json", "examples", file])
    await cp(join(root, part), join(packageFolder, part), { recursive: true });
  const { default: calotype } = await import(join(packageFolder, "dist/vite.js"));
  const entry = { input: join(packageFolder, file), preserveEntrySignatures: "strict" };
  const build = {
    outDir: "dist/app",
    modulePreload: false,
    rolldownOptions: { ...entry, output: { entryFileNames: "main.js" } },
  };
  await vite.build({
    root: packageFolder,
    base: "/dist/app/",
    configFile: false,
    logLevel: "warn",
    plugins: [calotype()],
    build,
  });
}

/**
 * Starts a browser for the enclosing suite. The function that this gives calls an export of `module` in a page, and
 * resolves to its result. Typed arrays pass both ways. `module` may import `calotype` and files of the repository.
 * With `isBundled`, Vite first builds it as a user's application.
 */
export function inBrowser(module: URL, { isBundled = false } = {}) {
  const file = relative(root, fileURLToPath(module));
  let packageFolder: string;
  let browser: import("playwright-core").Browser;
  const server = createServer((request, response) =>
    serve(packageFolder, request, response).catch((error) => response.writeHead(404).end(String(error))),
  );
  const pages = new Map();

  beforeAll(async () => {
    packageFolder = buildPackage();
    if (isBundled) await bundle(packageFolder, file);
    await once(server.listen(0, "127.0.0.1"), "listening");
    // The browser brings its own Vulkan driver.
    const { VK_DRIVER_FILES, VK_ICD_FILENAMES, VK_INSTANCE_LAYERS, ...env } = process.env;
    browser = await chromium.launch({ executablePath: CHROMIUM, args: FLAGS, env });
  }, 120_000);

  afterAll(async () => {
    await browser?.close();
    server.close();
    await rm(packageFolder, { recursive: true });
  }, 60_000);

  async function open(query) {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}/${query}`);
    return page;
  }

  const caller =
    (query) =>
    async (name, ...args) => {
      if (!pages.has(query)) pages.set(query, open(query));
      const page = await pages.get(query);
      const path = isBundled ? "/dist/app/main.js" : `/${file}`;
      // As text, since vitest would rewrite an import in a function.
      const exports = await page.evaluateHandle(`import(${JSON.stringify(path)})`);
      return exports.evaluate((module, [name, args]) => module[name](...args), [name, args]);
    };
  /** `isolated` does the same in a cross-origin isolated page. */
  return Object.assign(caller(""), { isolated: caller("?isolated") });
}
