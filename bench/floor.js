// The least time that this machine could take for a workload. docs/performance.md explains the estimate.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { sizeOf, WORKLOADS } from "./cases.js";
import { cache } from "./engines/toolbox.js";

const WASM_VECTOR_BYTES = 16;
const program = join(cache, "machine");

export function buildMachineProbe() {
  mkdirSync(cache, { recursive: true });
  const source = fileURLToPath(new URL("machine.cpp", import.meta.url));
  execFileSync("g++", ["-std=c++17", "-O3", "-march=native", "-ffp-contract=fast", "-pthread", source, "-o", program]);
}

/** Milliseconds for each target. Copying is timed on as many bytes as the workload moves, so caches count. */
export function floorsOf(name, size) {
  const { bytes, laneBytes, lookUps = 0 } = WORKLOADS[name].floor;
  const { w, h } = sizeOf(name, size);
  const pixels = w * h;
  const machine = JSON.parse(execFileSync(program, [availableParallelism(), pixels * bytes].map(String)));
  const floor = (vectorBytes) =>
    pixels * Math.max(bytes / machine.bytesPerMs, (laneBytes / vectorBytes + lookUps) / machine.instructionsPerMs);
  return { native: floor(machine.vectorBytes), wasm: floor(WASM_VECTOR_BYTES) };
}
