import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { serialize } from "node:v8";
import { build } from "rolldown";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { getOrInsert, times } from "../../src/base/collections.ts";
import { LLVM_RELEASES } from "../../src/base/support.ts";
import { compileToLlvm } from "../../src/compiler/native.ts";
import { findLlvm } from "../../src/llvm/find.ts";
import { hostProcessor, processorAt } from "../../src/llvm/processor.ts";
import { compileObject } from "../../src/llvm/toolchain.ts";
import { POOL_IR } from "../../src/runtime/native/pool-ir.ts";
import { buildPackage } from "../cli/installation.ts";
import { LIBRARY_IR, PROGRAM_IR } from "../llvm/linked-program.ts";
import { scratchFolder, setVariable } from "../llvm/scratch.ts";
import { noNative, testTools } from "../support/native.ts";
import { CASES } from "./cases.ts";
import { onHost, onQemu } from "./machines.ts";

vi.setConfig({ testTimeout: 900_000 });

const [madeCases, sources] = [new Map(), new Map()];

/** Neither the expected results nor the IR depend on the LLVM, so they are made once. */
async function compileCase(name, processor) {
  const { traced, reproducible, variants, calls } = await getOrInsert(madeCases, name, CASES.get(name));
  const { graph, signature, tolerance } = traced;
  const compiled = {};
  for (const variant of variants) {
    const { ir, ...program } = getOrInsert(sources, JSON.stringify([name, variant, processor]), () =>
      compileToLlvm(graph, signature, { reproducible, tolerance }, variant, processor),
    );
    compiled[variant] = { ...program, object: await compileObject(ir, processor) };
  }
  return { name, signature, variants: compiled, calls };
}

async function compileCases(processor) {
  const [waiting, cases, failures] = [[...CASES.keys()], [], []];
  await Promise.all(
    times(availableParallelism(), async () => {
      for (let name = waiting.shift(); name; name = waiting.shift()) {
        await compileCase(name, processor).then(
          (compiled) => cases.push(compiled),
          (error) => failures.push(`${name}: ${error.message}`),
        );
      }
    }),
  );
  return { cases, failures };
}

async function expectConformance(processor, machine) {
  const { cases, failures } = await compileCases(processor);
  const [poolObject, ...linkedObjects] = await Promise.all(
    [POOL_IR, LIBRARY_IR, PROGRAM_IR].map((ir) => compileObject(ir, processor)),
  );

  const folder = join(scratchFolder(), "work");
  mkdirSync(folder);
  writeFileSync(join(folder, "cases.bin"), serialize({ poolObject, linkedObjects, cases }));
  const input = fileURLToPath(new URL("replay.ts", import.meta.url));
  await build({ input, platform: "node", output: { file: join(folder, "main.mjs") } });
  const lines = (await machine(folder)).split("\n");

  const right = ["the loader", ...CASES.keys()].map((name) => `${name}: right`);
  const others = [...failures, ...lines.filter((line) => !right.includes(line))].join("\n");
  expect(
    right.filter((line) => !lines.includes(line)),
    others,
  ).toEqual([]);
}

test.skipIf(noNative || testTools)("native code conforms with this machine's LLVM and processor", () =>
  expectConformance(hostProcessor(), onHost),
);

describe.runIf(testTools)("native code conforms", () => {
  function useLlvm(major) {
    setVariable("CONDA_PREFIX", join(testTools, "conda"));
    setVariable("CALOTYPE_LLVM", String(major));
    expect(findLlvm().major).toBe(major);
  }
  const majors = LLVM_RELEASES.map(({ major }) => major);
  const [oldest, newest] = [Math.min(...majors), Math.max(...majors)];
  const [plain, extended] = [() => false, () => true];

  test.each(majors)("for avx2 with LLVM %i", (major) => {
    useLlvm(major);
    return expectConformance(processorAt("avx2", plain), onHost);
  });

  // The two ends of the range bracket every intrinsic that LLVM has added or dropped.
  test.each([
    ["sse4.1", oldest, plain, onHost],
    ["sse4.1", newest, plain, onHost],
    ["neon", oldest, plain, onQemu],
    ["neon", newest, extended, onQemu],
  ])("for %s with LLVM %i", (level, major, extensions, machine) => {
    useLlvm(major);
    return expectConformance(processorAt(level, extensions), machine);
  });

  // No emulator here has AVX-512, so its code runs only where the processor has it.
  const runsWide = !noNative && hostProcessor().features.includes("avx512vbmi2");
  test.each([
    ["without", oldest, plain],
    ["with", oldest, extended],
    ["with", newest, extended],
  ])(
    `${runsWide ? "" : "as far as compiling "}for avx512 %s its extensions, with LLVM %i`,
    async (_, major, extensions) => {
      useLlvm(major);
      const processor = processorAt("avx512", extensions);
      if (runsWide) await expectConformance(processor, onHost);
      else expect((await compileCases(processor)).failures).toEqual([]);
    },
  );

  test("when the whole package runs on AArch64, with that system's own libLLVM", async () => {
    const folder = buildPackage();
    onTestFinished(() => rmSync(folder, { recursive: true }));
    setVariable("CALOTYPE_CACHE", folder);
    setVariable("CALOTYPE_LLVM", "");
    setVariable("LD_LIBRARY_PATH", join(testTools, "arm64/usr/lib/aarch64-linux-gnu"));
    writeFileSync(join(folder, "main.mjs"), 'await import("calotype/register"); await import("./program.js");');
    writeFileSync(
      join(folder, "program.js"),
      `"use calotype";
      import { compile, image, pipeline, toImage, u8 } from "calotype";
      const scale = pipeline({ src: image(u8) }, ({ src }) => toImage(u8, [40, 1], (x, y) => 7 * src(x, y)));
      const run = await compile(scale, { target: "native" });
      const { data } = await run({ src: { data: Uint8Array.from({ length: 40 }, (_, x) => x), width: 40, height: 1 } });
      console.log(process.arch, run.target, data.join());`,
    );
    expect(await onQemu(folder)).toBe(`arm64 native ${times(40, (x) => Math.min(7 * x, 255))}\n`);
  });
});
