import { existsSync, readFileSync } from "node:fs";
import { createRequire, type LoadHook, type ResolveHook } from "node:module";
import { fileURLToPath } from "node:url";
import { transformModule } from "./module.ts";
import { isTypeScript, type TypeScriptCompiler } from "./source.ts";

// Node's module hooks, which `calotype/register` installs. They never wait, and so suit both ways of installing them.

/** Loading it is a third of the time that the hooks take to start, and JavaScript has no need of it. */
const compiler: TypeScriptCompiler = (...args) => createRequire(import.meta.url)("sucrase").transform(...args);

export const resolve: ResolveHook = (specifier, context, nextResolve) => {
  // Per-pixel values are known by identity, so every file has to meet this copy of the package, wherever it lies.
  if (/^calotype(\/|$)/.test(specifier)) return nextResolve(specifier, { ...context, parentURL: import.meta.url });
  // TypeScript names a neighbour by the JavaScript file that it would become.
  const { parentURL } = context;
  const mayBeRenamed = /^\..*\.m?js$/.test(specifier) && parentURL && isTypeScript(new URL(parentURL).pathname);
  const isRenamed = mayBeRenamed && !existsSync(new URL(specifier, parentURL));
  return nextResolve(isRenamed ? specifier.replace(/js$/, "ts") : specifier, context);
};

export const load: LoadHook = (url, context, nextLoad) => {
  if (!url.startsWith("file:")) return nextLoad(url, context);
  const file = fileURLToPath(url);
  const result = /\.m?[jt]s$/.test(file) ? transformModule(readFileSync(file, "utf8"), file, compiler) : undefined;
  if (!result) return nextLoad(url, context);
  const map = Buffer.from(JSON.stringify({ ...result.map, sources: [url] })).toString("base64");
  const source = `${result.code}\n//# sourceMappingURL=data:application/json;base64,${map}`;
  return { format: "module", source, shortCircuit: true };
};
