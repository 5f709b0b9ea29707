/** Takes the place of node.ts in the browser build. */
import type * as Node from "./node.ts";

export const hasWorkers: boolean = globalThis.crossOriginIsolated === true;

export const mayBlock: boolean = typeof document === "undefined";

export const coreCount: typeof Node.coreCount = () => (hasWorkers ? navigator.hardwareConcurrency : 1);

export const startWorker: typeof Node.startWorker = (setup, onOutcome, onDeath) => {
  const worker = new Worker(new URL("./browser-worker.js", import.meta.url), { type: "module" });
  worker.onmessage = ({ data }) => onOutcome(data);
  worker.onerror = ({ message }) => onDeath(message ?? "its script did not load");
  worker.postMessage(setup);
  return {
    send: (request) => worker.postMessage(request),
    keepProcessAlive: () => undefined,
    stop: () => worker.terminate(),
  };
};

export const compileOptimized: typeof Node.compileOptimized = (bytes) => new WebAssembly.Module(bytes);

export const copyBytes: typeof Node.copyBytes = (target, source) => target.set(source);
