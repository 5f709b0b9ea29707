import type { Capabilities } from "../../base/capabilities.ts";

/** What the emitter needs to know of a processor, beside what the scheduler and the legalizer do. */
export interface NativeTarget extends Capabilities {
  /**
   * The intrinsic for a machine operation, by its name and the type of its last operand, as in `avgr_u.b8`. Each
   * takes whole registers. What is not listed is spelt in portable IR.
   */
  readonly intrinsics: Readonly<Partial<Record<string, string>>>;
  /** Lanes of at least this many bytes move anywhere in a register. Narrower ones move cheaply only within a block. */
  readonly freelyShuffled: number;
}

/** Packing, zipping and most shuffling stay within blocks of this many bytes, however wide the register is. */
export const BLOCK_BYTES = 16;

const SHARED_IDIOMS = { add_sat_s: 16, add_sat_u: 16, sub_sat_s: 16, sub_sat_u: 16, avgr_u: 16, q15mulr: 16 };
const SHARED = { addressBits: 64, narrowestLanes: { mul: 16, shr_s: 16, div_s: 32, rem_s: 32 } } as const;

/** Each operation's intrinsic for registers of 16 bytes. Wider ones differ only in the extension's name and a suffix. */
const X86_INTRINSICS = {
  "avgr_u.b8": "sse2.pavg.b",
  "avgr_u.b16": "sse2.pavg.w",
  "q15mulr.b16": "ssse3.pmul.hr.sw.128",
  "mulhi_s.b16": "sse2.pmulh.w",
  "mulhi_u.b16": "sse2.pmulhu.w",
  "dot.b16": "sse2.pmadd.wd",
  "dot_us.b8": "ssse3.pmadd.ub.sw.128",
  "narrow_s.b16": "sse2.packsswb.128",
  "narrow_u.b16": "sse2.packuswb.128",
  "narrow_s.b32": "sse2.packssdw.128",
  "narrow_u.b32": "sse41.packusdw",
  "lookup.b8": "ssse3.pshuf.b.128",
};

function x86Intrinsics(rename: (stem: string) => string): Record<string, string> {
  const entries = Object.entries(X86_INTRINSICS);
  return Object.fromEntries(entries.map(([op, name]) => [op, `x86.${rename(name.replace(/^\w+\.|\.128$/g, ""))}`]));
}

const X86_IDIOMS = { ...SHARED_IDIOMS, mulhi_s: 16, mulhi_u: 16, dot: 16, dot_us: 8, narrow_s: 32, round_word: 32 };

const SSE41: NativeTarget = {
  ...SHARED,
  vectorBytes: 16,
  vectorRegisters: 16,
  cacheBytes: 256 * 1024,
  idioms: X86_IDIOMS,
  permutes: { reach: BLOCK_BYTES, tableBytes: 64, widest: 1 },
  intrinsics: {
    ...Object.fromEntries(Object.entries(X86_INTRINSICS).map(([op, name]) => [op, `x86.${name}`])),
    "round_word.f32": "x86.sse2.cvtps2dq",
  },
  freelyShuffled: 1,
};

const AVX2: NativeTarget = {
  ...SSE41,
  vectorBytes: 32,
  idioms: { ...X86_IDIOMS, fma: 64 },
  permutes: { reach: BLOCK_BYTES, tableBytes: 256, widest: 1 },
  intrinsics: { ...x86Intrinsics((stem) => `avx2.${stem}`), "round_word.f32": "x86.avx.cvt.ps2dq.256" },
  freelyShuffled: Infinity,
};

const AVX512: NativeTarget = {
  ...AVX2,
  vectorBytes: 64,
  vectorRegisters: 32,
  cacheBytes: 1024 * 1024,
  intrinsics: {
    ...x86Intrinsics(
      (stem) => `avx512.${stem === "pmadd.wd" ? "pmaddw.d" : stem.replace("pmadd.ub.sw", "pmaddubs.w")}.512`,
    ),
    "round_word.f32": "x86.avx512.mask.cvtps2dq.512",
  },
  freelyShuffled: 2,
};

const AVX512_VBMI: NativeTarget = {
  ...AVX512,
  permutes: { reach: 128, tableBytes: 1024, widest: 4 },
  intrinsics: {
    ...AVX512.intrinsics,
    "permute.b8": "x86.avx512.vpermi2var.qi.512",
    "permute.b16": "x86.avx512.vpermi2var.hi.512",
    "permute.b32": "x86.avx512.vpermi2var.d.512",
    "permute.f32": "x86.avx512.vpermi2var.ps.512",
  },
  freelyShuffled: 1,
};

/** LLVM finds its widening multiply-adds and saturating narrows in portable IR. */
const NEON: NativeTarget = {
  ...SHARED,
  vectorBytes: 16,
  vectorRegisters: 32,
  cacheBytes: 256 * 1024,
  narrowestLanes: { div_s: 32, rem_s: 32 },
  idioms: { ...SHARED_IDIOMS, narrow_s: 32, round_word: 32, fma: 64 },
  permutes: { reach: BLOCK_BYTES, tableBytes: 128, widest: 1 },
  intrinsics: {
    "avgr_u.b8": "aarch64.neon.urhadd.v16i8",
    "avgr_u.b16": "aarch64.neon.urhadd.v8i16",
    "q15mulr.b16": "aarch64.neon.sqrdmulh.v8i16",
    "round_word.f32": "aarch64.neon.fcvtns.v4i32.v4f32",
    "trunc_sat.f32": "aarch64.neon.fcvtzs.v4i32.v4f32",
    "min.f32": "aarch64.neon.fmin.v4f32",
    "max.f32": "aarch64.neon.fmax.v4f32",
    "lookup.b8": "aarch64.neon.tbl1.v16i8",
  },
  freelyShuffled: 1,
};

const LEVELS = { "sse4.1": SSE41, avx2: AVX2, avx512: AVX512, neon: NEON };

export interface ProcessorKind {
  readonly level: keyof typeof LEVELS;
  readonly features: readonly string[];
}

export function nativeTarget({ level, features }: ProcessorKind): NativeTarget {
  return features.includes("avx512vbmi") ? AVX512_VBMI : LEVELS[level];
}
