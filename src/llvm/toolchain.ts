/** LLVM IR in, an ELF object out. libLLVM runs in a child process, so that nothing it does can end this one. */
import { type ExecFileException, execFile, spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { CalotypeError } from "../base/errors.ts";
import { loadKoffi } from "../base/node-ffi.ts";
import { unavailable } from "../base/support.ts";
import { findLlvm, installRemedy, type Library } from "./find.ts";
import { type Job, READY } from "./job.ts";
import { hostProcessor, type Processor } from "./processor.ts";

/**
 * The IR comes in whole registers, with shared values named once, so `default<O2>` takes twice as long for code that is
 * no faster. A bare `instcombine` would end the process on LLVM 19 and later.
 */
const PASSES = "function(instsimplify,early-cse,simplifycfg,loop-mssa(loop-rotate,licm),instsimplify,simplifycfg)";

const TIME_LIMIT_MS = 300_000;
const LONGEST_REPORT = 2000;

export interface Toolchain {
  readonly processor: Processor;
  readonly llvm: Library;
}

/**
 * Throws an `unavailable-target` error unless native code can be built here. It starts no process and loads no
 * libLLVM, so a library that is there but broken shows only in `compileObject`, with the same code.
 */
export function hostToolchain(): Toolchain {
  const toolchain = { processor: hostProcessor(), llvm: findLlvm() };
  loadKoffi();
  return toolchain;
}

/** The IR needs no triple, data layout or target attributes: they come from `processor`. */
export async function compileObject(ir: string, processor: Processor): Promise<Uint8Array> {
  const llvm = findLlvm();
  const { args, options } = command(llvm, processor);
  const ending = await new Promise<Ending>((resolve) => {
    const child = execFile(process.execPath, args, options, (error, stdout, stderr) =>
      resolve({ failure: error ? failureOf(error) : undefined, stdout, stderr }),
    );
    // A child that dies before it has read everything is reported by its exit.
    child.stdin?.on("error", () => {}).end(ir);
  }).catch(notStarted);
  return objectFrom(ending, llvm);
}

export function compileObjectSync(ir: string, processor: Processor): Uint8Array {
  const llvm = findLlvm();
  const { args, options } = command(llvm, processor);
  let ending: Ending;
  try {
    const { status, signal, error, stdout, stderr } = spawnSync(process.execPath, args, {
      ...options,
      input: Buffer.from(ir),
    });
    const code = status ?? (error as NodeJS.ErrnoException | undefined)?.code;
    ending = { failure: status === 0 ? undefined : failureOf({ code, signal }), stdout, stderr };
  } catch (error) {
    ending = notStarted(error);
  }
  return objectFrom(ending, llvm);
}

interface Command {
  readonly args: string[];
  readonly options: { env: NodeJS.ProcessEnv; encoding: "buffer"; maxBuffer: number; timeout: number };
}

function command({ path }: Library, { triple, cpu, features }: Processor): Command {
  const job: Job = { library: path, triple, cpu, features: features.map((name) => `+${name}`).join(), passes: PASSES };
  // Node's own variables would run the user's preloads in the child, or slow its start.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("NODE_"));
  const env = { ...Object.fromEntries(inherited), ELECTRON_RUN_AS_NODE: "1" };
  return {
    args: [fileURLToPath(new URL("./node-llvm.js", import.meta.url)), JSON.stringify(job)],
    options: { env, encoding: "buffer", maxBuffer: 2 ** 30, timeout: TIME_LIMIT_MS },
  };
}

interface Ending {
  readonly failure: string | undefined;
  readonly stdout?: Buffer | null;
  readonly stderr?: Buffer | null;
}

function failureOf({ code, signal }: { code?: ExecFileException["code"]; signal?: string | null }): string {
  return signal ? `its process was ended by ${signal}` : `its process ended with ${code}`;
}

function notStarted(error: unknown): Ending {
  return { failure: `its process did not start (${(error as Error).message})` };
}

function objectFrom({ failure, stdout, stderr }: Ending, { major, path }: Library): Uint8Array {
  const wasReady = stdout?.toString("latin1", 0, READY.length) === READY;
  if (stdout && wasReady && failure === undefined) return new Uint8Array(stdout.subarray(READY.length));
  const reason = stderr?.toString().trim().slice(0, LONGEST_REPORT) || failure || "its process gave no answer";
  if (!wasReady) throw unavailable({ message: `${path} could not be run: ${reason}`, remedy: installRemedy() });
  throw new CalotypeError({
    code: "llvm-failed",
    message: `LLVM ${major} could not compile the pipeline: ${reason}`,
    remedy: "Choose another major with CALOTYPE_LLVM, or the wasm target. Please report this with the pipeline.",
  });
}
