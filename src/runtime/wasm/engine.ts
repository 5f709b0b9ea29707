import type { Variants } from "../../base/call-block.ts";
import type { Signature } from "../../base/signature.ts";
import type { WasmProgram } from "../../base/wasm-abi.ts";
import { createCpuEngine, type Executable } from "../cpu-engine.ts";
import type { Engine } from "../engine.ts";
import { MAX_THREADS } from "./board.ts";
import { LoadedProgram } from "./loaded-program.ts";
import { compileOptimized, hasWorkers, mayBlock } from "./node.ts";
import { currentPool } from "./pool.ts";

export function createWasmEngine(programs: Variants<WasmProgram>, signature: Signature, threads: number): Engine {
  return createCpuEngine(programs, load, signature, Math.min(threads, MAX_THREADS));
}

/** A program moves to a new pool once its own has broken. */
function load(program: WasmProgram): Executable {
  const module = compileOptimized(program.bytes);
  let latest = new LoadedProgram(currentPool(), program, module);
  const loaded = (): LoadedProgram => {
    if (latest.pool.isBroken) latest = new LoadedProgram(currentPool(), program, module);
    return latest;
  };
  return {
    measure: (scalars, sizeCount) => loaded().measure(scalars, sizeCount),
    runHere: (call, outputs, threads) => loaded().runHere(call, outputs, mayBlock ? threads : 1),
    runElsewhere: async (call, outputs, threads) =>
      hasWorkers ? loaded().runElsewhere(call, outputs, threads) : loaded().runHere(call, outputs, threads),
  };
}
