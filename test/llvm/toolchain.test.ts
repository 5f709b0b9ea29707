import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { hostProcessor, processorAt } from "../../src/llvm/processor.ts";
import { compileObject, compileObjectSync } from "../../src/llvm/toolchain.ts";
import { readElf } from "../../src/runtime/native/elf.ts";
import { noNative } from "../support/native.ts";
import { hollowLibrary, refusal, scratchFolder, setVariable } from "./scratch.ts";

vi.setConfig({ testTimeout: 60_000 });

const GOOD = "define i32 @answer() { ret i32 42 }";
/** More than a pipe holds, so that a child that has died cannot have read it. */
const LONG = `${"; comment\n".repeat(200_000)}${GOOD}`;
const namesIn = (object) => readElf(object).symbols.map(({ name }) => name);

describe.skipIf(noNative).each([
  ["compileObject", compileObject],
  ["compileObjectSync", async (ir, processor) => compileObjectSync(ir, processor)],
])("%s", (_, compile) => {
  test.each([
    ["sse4.1", 62],
    ["avx512", 62],
    ["neon", 183],
  ])("gives an object for %s", async (level, machine) => {
    const object = await compile(
      LONG,
      processorAt(level, () => true),
    );
    expect(readElf(object).machine).toBe(machine);
    expect(namesIn(object)).toContain("answer");
  });

  test.each([
    ["a parse error", "\ndefine nonsense", /pipeline:2:.*error/],
    ["invalid IR", "define i32 @f() {\n%a = add i32 %b, 1\n%b = add i32 1, 1\nret i32 %a }", /does not dominate/],
    ["bad assembly", 'define void @f() { call void asm sideeffect "nonsense", ""()\nret void }', /nonsense/],
    [
      "a fatal error",
      `declare <32 x i8> @llvm.x86.avx2.pshuf.b(<32 x i8>, <32 x i8>)
       define <32 x i8> @f(<32 x i8> %a, <32 x i8> %b) {
         %c = call <32 x i8> @llvm.x86.avx2.pshuf.b(<32 x i8> %a, <32 x i8> %b)
         ret <32 x i8> %c }`,
      /LLVM \d+ could not compile/,
    ],
  ])("reports %s", async (_, ir, text) => {
    await expect(
      compile(
        ir,
        processorAt("sse4.1", () => false),
      ),
    ).rejects.toEqual(refusal("llvm-failed", text));
  });

  test("reports a library that does not load", async () => {
    const path = join(scratchFolder(), "libLLVM.so.19.1");
    writeFileSync(path, hollowLibrary());
    setVariable("CALOTYPE_LLVM", path);
    await expect(compile(LONG, hostProcessor())).rejects.toEqual(refusal("unavailable-target", /could not be run/));
  });

  function replaceNode(script) {
    const { execPath } = process;
    process.execPath = join(scratchFolder(), "node");
    if (script) writeFileSync(process.execPath, `#!/bin/sh\n${script}`, { mode: 0o700 });
    onTestFinished(() => {
      process.execPath = execPath;
    });
  }

  test("reports a crash, and keeps no part of an object", async () => {
    replaceNode("echo ready; echo half; kill -KILL $$");
    await expect(compile(LONG, hostProcessor())).rejects.toEqual(refusal("llvm-failed", /ended by SIGKILL/));
  });

  test("reports a process that cannot start", async () => {
    replaceNode(undefined);
    await expect(compile(GOOD, hostProcessor())).rejects.toEqual(refusal("unavailable-target", /ENOENT/));
  });

  test("runs none of the user's preloads", async () => {
    setVariable("NODE_OPTIONS", "--require ./no-such-preload.js");
    expect(namesIn(await compile(GOOD, hostProcessor()))).toContain("answer");
  });
});
