import { transform as compileTypeScript } from "sucrase";
import type { Rendered } from "./code.ts";
import { transformModule } from "./module.ts";

export { mayHaveDirective } from "./module.ts";

/**
 * Applies the `"use calotype"` transform to a module, and removes its types if `file` is TypeScript. Gives
 * `undefined` for JavaScript that has no directive.
 */
export function transform(text: string, file: string): Rendered | undefined {
  return transformModule(text, file, compileTypeScript);
}
