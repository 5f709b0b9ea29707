import { mayHaveDirective, transform } from "./transform/transform.ts";

/** As much of Vite's `Plugin` as this one has, so that its types are not needed. */
export interface VitePlugin {
  readonly name: string;
  readonly enforce: "pre";
  config(): { optimizeDeps: { exclude: string[] } };
  transform(text: string, id: string): { code: string; map: string } | undefined;
}

/** `calotype/vite`: transforms the files marked `"use calotype"` as Vite loads them. */
export default function calotype(): VitePlugin {
  return {
    name: "calotype",
    enforce: "pre",
    // Pre-bundling would move the package away from its worker's script.
    config: () => ({ optimizeDeps: { exclude: ["calotype"] } }),
    transform(text, id) {
      const file = id.replace(/\?(v|t)=\w+$/, "");
      const result = /\.m?[jt]s$/.test(file) && mayHaveDirective(text) ? transform(text, file) : undefined;
      return result && { code: result.code, map: JSON.stringify(result.map) };
    },
  };
}
