export { type Compiled, compile } from "./api/compile.ts";
export type { CompileOptions, Target } from "./api/options.ts";
export { CalotypeError } from "./base/errors.ts";
export * from "./language/index.ts";
export type { CallOptions } from "./runtime/runner.ts";
