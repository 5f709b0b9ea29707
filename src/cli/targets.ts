import { availableParallelism } from "node:os";
import type { GpuBackend } from "../api/backend.ts";
import { BACKENDS } from "../api/compile.ts";
import { isUnavailable, llvmSupport, platformSupport, type Support, TARGET_SUPPORT } from "../base/support.ts";
import { cacheFolder } from "../llvm/store.ts";
import { compileObject, hostToolchain } from "../llvm/toolchain.ts";
import { loadObject } from "../runtime/native/loader.ts";

interface Report {
  readonly state: Support["state"] | "unavailable";
  readonly details: readonly string[];
}

export async function targetsCommand(): Promise<void> {
  const cores = availableParallelism();
  const threads = `${cores} thread${cores === 1 ? "" : "s"}`;
  const native = await orUnavailable(reportNative(threads));
  const reports: Partial<Record<string, Report>> = {
    native,
    wasm: { state: TARGET_SUPPORT.wasm.state, details: [`V8 ${process.versions.v8}, 128-bit SIMD, ${threads}`] },
    interpreter: { state: TARGET_SUPPORT.interpreter.state, details: ["the reference: slow, on one thread"] },
    vulkan: await orUnavailable(reportGpu("vulkan")),
    webgpu: await orUnavailable(reportGpu("webgpu")),
  };
  for (const [target, support] of Object.entries(TARGET_SUPPORT)) {
    const { state, details: lines } = reports[target] ?? {
      ...support,
      details: "reason" in support ? [support.reason] : [],
    };
    console.log(target.padEnd(13) + state.padEnd(13) + lines.join(`\n${" ".repeat(26)}`));
  }
  console.log(`\nauto takes ${native.state === "unavailable" ? "wasm" : "native"}.`);
}

/** Compiles and loads a function, since a library that is there may still not work. */
async function reportNative(threads: string): Promise<Report> {
  const { processor, llvm } = hostToolchain();
  loadObject(await compileObject("define void @probe() { ret void }", processor)).dispose();
  const supports = [llvmSupport(llvm.major), platformSupport(`${process.platform}-${process.arch}`)];
  return {
    state: (supports.find(({ state }) => state !== "tested") ?? TARGET_SUPPORT.native).state,
    details: [
      `LLVM ${llvm.major}, ${[processor.level, ...processor.features].join(" + ")}, ${threads}`,
      `library: ${llvm.path}`,
      `cache: ${cacheFolder() ?? "off"}`,
    ],
  };
}

async function reportGpu(target: "webgpu" | "vulkan"): Promise<Report> {
  const { facts } = await ((await BACKENDS[target]()) as GpuBackend).currentGpu();
  const { narrowStorage, f64, subgroups } = facts.capabilities;
  const features = { "8- and 16-bit storage": narrowStorage, f64, subgroups, "timing queries": facts.timestamps };
  const present = Object.entries(features).flatMap(([name, isPresent]) => (isPresent ? [name] : []));
  const bindings = `bindings of ${Math.floor(facts.bindingBytes / 2 ** 20)} MiB`;
  return { state: TARGET_SUPPORT[target].state, details: [facts.name, [bindings, ...present].join(", ")] };
}

function orUnavailable(report: Promise<Report>): Promise<Report> {
  return report.catch((error) => {
    if (!isUnavailable(error)) throw error;
    return { state: "unavailable", details: error.message.split(/\n\s*/) };
  });
}
