/** All that the WebAssembly host asks of Node. */
import { Buffer } from "node:buffer";
import { availableParallelism } from "node:os";
import { cachedDataVersionTag, setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import type { Outcome, Request, WorkerSetup } from "./worker.ts";

export const coreCount: () => number = availableParallelism;

/** Whether workers can share this thread's memory. */
export const hasWorkers: boolean = true;

/** Whether this thread may sleep until its helpers are done. */
export const mayBlock: boolean = true;

export interface WorkerHandle {
  send(request: Request): void;
  /** Whether the process waits for this worker before it exits. At first it does not. */
  keepProcessAlive(isKept: boolean): void;
  stop(): void;
}

export function startWorker(
  setup: WorkerSetup,
  onOutcome: (outcome: Outcome) => void,
  onDeath: (cause: unknown) => void,
): WorkerHandle {
  // Node's options, be they arguments or in NODE_OPTIONS, would run the user's preloads and loaders in each worker.
  const worker = new Worker(new URL("./node-worker.js", import.meta.url), { workerData: setup, execArgv: [], env: {} });
  worker.on("message", onOutcome);
  worker.on("error", onDeath);
  worker.on("exit", (code) => onDeath(new Error(`it exited with code ${code}`)));
  worker.unref();
  return {
    send: (request) => worker.postMessage(request),
    keepProcessAlive: (isKept) => (isKept ? worker.ref() : worker.unref()),
    stop: () => void worker.terminate(),
  };
}

/**
 * Compiles straight to optimized code. V8 would start with baseline code, two to three times slower, and cannot
 * replace a function while it runs.
 *
 * The mask covers a module's first 32 functions. `--no-liftoff` would cover all, but V8's background threads read it
 * again and again while they optimize other modules, and abort the process if it changes under them.
 */
export function compileOptimized(bytes: Uint8Array<ArrayBuffer>): WebAssembly.Module {
  const wasLazy = changesFlags("--no-wasm-lazy-compilation");
  setFlagsFromString("--wasm-tier-mask-for-testing=-1");
  try {
    return new WebAssembly.Module(bytes);
  } finally {
    setFlagsFromString("--wasm-tier-mask-for-testing=0");
    if (wasLazy) setFlagsFromString("--wasm-lazy-compilation");
  }
}

/** Sets a flag, and tells whether that made a difference. V8 lets nobody read flags, but this tag is a hash of them. */
function changesFlags(flag: string): boolean {
  const before = cachedDataVersionTag();
  setFlagsFromString(flag);
  return cachedDataVersionTag() !== before;
}

/**
 * Copies between arrays of one length. `set` moves shared memory word by word, or byte by byte where the two
 * differ in alignment, and takes up to nine times as long as the `memcpy` behind this `fill`.
 */
export function copyBytes(target: Uint8Array, source: Uint8Array): void {
  Buffer.prototype.fill.call(target, source);
}
