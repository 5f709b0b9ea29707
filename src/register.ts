import { register } from "node:module";

// `calotype/register`: modules imported after this one are transformed, and TypeScript ones lose their types.

process.setSourceMapsEnabled(true);
register("./transform/node-hooks.js", import.meta.url);
