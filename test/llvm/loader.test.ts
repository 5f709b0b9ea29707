import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { hostProcessor, processorAt } from "../../src/llvm/processor.ts";
import { compileObject } from "../../src/llvm/toolchain.ts";
import { loadObject } from "../../src/runtime/native/loader.ts";
import { noNative } from "../support/native.ts";
import { LIBRARY_IR, PROGRAM_IR, PROGRAM_RESULTS, runProgram } from "./linked-program.ts";
import { refusal } from "./scratch.ts";

function protectionAt(address) {
  const lines = readFileSync("/proc/self/maps", "utf8").matchAll(/^(\w+)-(\w+) (...)/gm);
  return [...lines].find(([, start, end]) => BigInt(`0x${start}`) <= address && address < BigInt(`0x${end}`))?.[3];
}

describe.skipIf(noNative)("the loader", () => {
  let [library, program] = [];
  beforeAll(async () => {
    [library, program] = await Promise.all([LIBRARY_IR, PROGRAM_IR].map((ir) => compileObject(ir, hostProcessor())));
  }, 60_000);

  test("links constants, variables, tables of addresses, imports and the C library", () => {
    expect(runProgram(library, program)).toEqual(PROGRAM_RESULTS);
  });

  test("gives each page one kind of access, and unmaps them", () => {
    const loaded = loadObject(library);
    const addresses = ["twice", "primes", "shared"].map(loaded.address);
    expect(addresses.map(protectionAt)).toEqual(["r-x", "r--", "rw-"]);
    loaded.dispose();
    loaded.dispose();
    expect(protectionAt(addresses[0])).not.toBe("r-x");
    expect(() => loaded.address("twice")).toThrow(refusal("internal", /unloaded/));
  });

  test("refuses what it cannot run", async () => {
    const foreign = await compileObject(
      LIBRARY_IR,
      processorAt(process.arch === "x64" ? "neon" : "avx2", () => false),
    );
    expect(() => loadObject(foreign)).toThrow(refusal("internal", /cannot run on/));
    expect(() => loadObject(program)).toThrow(refusal("internal", /needs (twice|shared|primes)/));
    expect(() => loadObject(library.subarray(0, 200))).toThrow(refusal("internal", /cut short/));
    expect(() => loadObject(new Uint8Array(100))).toThrow(refusal("internal", /no 64-bit ELF/));
    expect(() => loadObject(library).address("absent")).toThrow(refusal("internal", /does not define absent/));
  }, 60_000);
});
