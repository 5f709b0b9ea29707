import { expect, test } from "vitest";
import { chooseProcessor } from "../../src/llvm/processor.ts";
import { refusal } from "./scratch.ts";

const PENRYN = "sse2 pni ssse3 sse4_1 cx16 lahf_lm";
const HASWELL = `${PENRYN} sse4_2 popcnt avx avx2 fma f16c bmi1 bmi2 abm movbe xsave`;
const SKYLAKE = `${HASWELL} avx512f avx512bw avx512cd avx512dq avx512vl`;
const ICE_LAKE = `${SKYLAKE} avx512vbmi avx512_vbmi2 avx512_vnni`;
const choose = (flags, ceiling, arch = "x64") => chooseProcessor(arch, new Set(flags.split(" ")), ceiling);

test.each([
  ["Penryn", PENRYN, undefined, "sse4.1", []],
  ["Haswell", HASWELL, undefined, "avx2", []],
  ["Haswell with FMA hidden", HASWELL.replace(" fma", ""), undefined, "sse4.1", []],
  ["Alder Lake", `${HASWELL} avx_vnni`, undefined, "avx2", ["avxvnni"]],
  ["Knights Landing", `${HASWELL} avx512f avx512cd`, undefined, "avx2", []],
  ["Skylake", SKYLAKE, "", "avx512", []],
  ["Ice Lake", ICE_LAKE, undefined, "avx512", ["avx512vbmi", "avx512vbmi2", "avx512vnni"]],
  ["Ice Lake held to AVX2", ICE_LAKE, "avx2", "avx2", []],
  ["Ice Lake held to SSE4.1", ICE_LAKE, "sse4.1", "sse4.1", []],
  ["Haswell, which a ceiling cannot raise", HASWELL, "avx512", "avx2", []],
])("%s", (_, flags, ceiling, level, features) => {
  expect(choose(flags, ceiling)).toMatchObject({ triple: "x86_64-unknown-linux-gnu", level, features });
});

test("every AArch64 processor has NEON, and some have dot products", () => {
  expect(choose("", undefined, "arm64")).toMatchObject({ level: "neon", features: [] });
  expect(choose("fp asimd asimddp", undefined, "arm64").features).toEqual(["dotprod"]);
});

test("an older processor and an unknown level are refused", () => {
  expect(() => choose("sse2 pni")).toThrow(refusal("unavailable-target", /SSE4\.1/));
  expect(() => choose(HASWELL, "neon")).toThrow(refusal("unavailable-target", /"neon".*\n.*sse4\.1, avx2, avx512/));
});
