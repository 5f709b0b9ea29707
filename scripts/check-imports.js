// Checks that imports in src point one way, and that only Node's own files import Node's modules.
import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { posix, sep } from "node:path";
import { parseSync } from "vite";

const PASSES = ["simplify", "analyze", "rewrite", "schedule", "lower", "legalize", "emit", "compiler"];

/** What each folder may import besides itself and `base`. "." holds the package's entry points. */
const ALLOWED = {
  base: [],
  formats: [],
  ir: [],
  math: ["ir"],
  interpreter: ["ir"],
  transform: [],
  trace: ["ir"],
  language: ["formats", "ir", "trace"],
  ...Object.fromEntries(PASSES.map((pass, index) => [pass, ["ir", "math", ...PASSES.slice(0, index)]])),
  tune: ["ir", "schedule"],
  llvm: [],
  runtime: ["formats"],
  api: ["ir", "interpreter", "language", "emit", "compiler", "llvm", "runtime"],
  ".": ["formats", "transform", "trace", "language", "runtime", "api"],
  io: ["formats"],
  cli: [".", "formats", "language", "schedule", "emit", "compiler", "tune", "llvm", "runtime", "api", "io"],
};

const NODE_ONLY = /^(io\/|cli\/|llvm\/|runtime\/native\/|register\.ts$)|\/node(-[\w-]+)?\.ts$/;

function folderOf(path) {
  return path.includes("/") ? path.split("/")[0] : ".";
}

function specifiersOf(file) {
  const source = readFileSync(`src/${file}`, "utf8");
  const { staticImports, staticExports, dynamicImports } = parseSync(file, source).module;
  return [...staticImports, ...staticExports.flatMap(({ entries }) => entries), ...dynamicImports]
    .flatMap(({ moduleRequest }) => moduleRequest ?? [])
    .map(({ start, end }) => source.slice(start + 1, end - 1));
}

function isAllowed(file, specifier) {
  if (isBuiltin(specifier)) return NODE_ONLY.test(file);
  if (!specifier.startsWith(".")) return true;
  const [from, to] = [file, posix.join(posix.dirname(file), specifier)].map(folderOf);
  return [from, "base", ...(ALLOWED[from] ?? [])].includes(to);
}

const files = readdirSync("src", { recursive: true })
  .filter((path) => path.endsWith(".ts"))
  .map((path) => path.replaceAll(sep, "/"));
const faults = files.flatMap((file) =>
  [...new Set(specifiersOf(file))]
    .filter((specifier) => !isAllowed(file, specifier))
    .map((specifier) => `src/${file} may not import ${specifier}`),
);
console.log([...faults, `Checked the imports of ${files.length} files.`].join("\n"));
process.exitCode = faults.length > 0 ? 1 : 0;
