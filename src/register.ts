import module from "node:module";

// `calotype/register`: modules imported after this one are transformed, and TypeScript ones lose their types.

process.setSourceMapsEnabled(true);

// Node 20 has only `register`, which runs the hooks on a thread of their own. Later versions deprecate it.
const { registerHooks } = module as { registerHooks?: (hooks: object) => void };
if (registerHooks) registerHooks(await import("./transform/node-hooks.ts"));
else module.register("./transform/node-hooks.js", import.meta.url);
