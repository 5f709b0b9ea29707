import { readFile } from "node:fs/promises";
import type { LoadHook, ResolveHook } from "node:module";
import { fileURLToPath } from "node:url";
import { isTypeScript } from "./source.ts";
import { transform } from "./transform.ts";

// Node's module hooks, which `calotype/register` installs.

export const resolve: ResolveHook = async (specifier, context, nextResolve) => {
  // Per-pixel values are known by identity, so every file has to meet this copy of the package, wherever it lies.
  if (/^calotype(\/|$)/.test(specifier)) return nextResolve(specifier, { ...context, parentURL: import.meta.url });
  try {
    return await nextResolve(specifier, context);
  } catch (error) {
    // TypeScript names a neighbour by the JavaScript file that it would become.
    const fromTypeScript = context.parentURL !== undefined && isTypeScript(new URL(context.parentURL).pathname);
    if (!fromTypeScript || !/^\..*\.m?js$/.test(specifier)) throw error;
    return nextResolve(specifier.replace(/js$/, "ts"), context);
  }
};

export const load: LoadHook = async (url, context, nextLoad) => {
  if (!url.startsWith("file:")) return nextLoad(url, context);
  const file = fileURLToPath(url);
  const result = /\.m?[jt]s$/.test(file) ? transform(await readFile(file, "utf8"), file) : undefined;
  if (!result) return nextLoad(url, context);
  const map = Buffer.from(JSON.stringify({ ...result.map, sources: [url] })).toString("base64");
  const source = `${result.code}\n//# sourceMappingURL=data:application/json;base64,${map}`;
  return { format: "module", source, shortCircuit: true };
};
