import { availableParallelism } from "node:os";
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
  const native = await reportNative(threads);
  const details: Partial<Record<string, string[]>> = {
    wasm: [`V8 ${process.versions.v8}, 128-bit SIMD, ${threads}`],
    interpreter: ["the reference: slow, on one thread"],
  };
  for (const [target, support] of Object.entries(TARGET_SUPPORT)) {
    const general = { state: support.state, details: details[target] ?? ("reason" in support ? [support.reason] : []) };
    const { state, details: lines } = target === "native" ? native : general;
    console.log(target.padEnd(13) + state.padEnd(13) + lines.join(`\n${" ".repeat(26)}`));
  }
  console.log(`\nauto takes ${native.state === "unavailable" ? "wasm" : "native"}.`);
}

/** Compiles and loads a function, since a library that is there may still not work. */
async function reportNative(threads: string): Promise<Report> {
  try {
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
  } catch (error) {
    if (!isUnavailable(error)) throw error;
    return { state: "unavailable", details: error.message.split(/\n\s*/) };
  }
}
