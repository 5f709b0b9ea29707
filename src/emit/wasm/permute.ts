import { times, unique } from "../../base/collections.ts";
import type { Expr } from "../../ir/expr.ts";
import { wasm } from "./scalars.ts";

/** A byte of a register, a constant byte, or nothing that matters. */
export type Byte = { readonly register: Expr; readonly at: number } | number | undefined;

export function registerConstant(bytes: readonly number[]): Expr {
  return wasm("v128.const", "register", [], bytes);
}

/** Takes turns between two registers' low or high halves, `size` bytes at a time. */
export function zipPattern(size: number, half: number): number[] {
  return times(
    16,
    (at) => 16 * (Math.floor(at / size) % 2) + 8 * half + size * Math.floor(at / (2 * size)) + (at % size),
  );
}

export function shuffleBytes(a: Expr, b: Expr, pattern: readonly number[]): Expr {
  return wasm("i8x16.shuffle", "register", [a, b], pattern);
}

/**
 * The two-register shuffles that are one instruction on x86 and Arm: zips and slides. Engines build the masks of any
 * other inside the loop, where a swizzle's mask is a value that hoists.
 */
const QUICK_PATTERNS: readonly (readonly number[])[] = [
  ...[1, 2, 4, 8].flatMap((size) => [zipPattern(size, 0), zipPattern(size, 1)]),
  ...times(15, (slide) => times(16, (at) => at + slide + 1)),
];

/** Builds a register from its 16 bytes. */
export function permute(bytes: readonly Byte[]): Expr {
  const sources = unique(bytes.filter((byte) => typeof byte === "object").map((byte) => byte.register));
  const fixed = bytes.map((byte) => (typeof byte === "number" ? byte : 0));
  if (sources.length === 0) return registerConstant(fixed);
  const hasFixed = bytes.some((byte) => typeof byte === "number");
  const quick = hasFixed ? undefined : permuteQuickly(bytes as Exclude<Byte, number>[], sources);
  if (quick) return quick;

  const parts = sources.map((source) => {
    const picks = bytes.map((byte) => (typeof byte === "object" && byte.register === source ? byte.at : 0x80));
    const staysPut = picks.every((pick, at) => pick === at || pick === 0x80);
    if (staysPut)
      return wasm("v128.and", "register", [source, registerConstant(picks.map((pick) => (pick === 0x80 ? 0 : 0xff)))]);
    return wasm("i8x16.swizzle", "register", [source, registerConstant(picks)]);
  });
  if (fixed.some((byte) => byte !== 0)) parts.push(registerConstant(fixed));
  return parts.reduce((a, b) => wasm("v128.or", "register", [a, b]));
}

function permuteQuickly(bytes: readonly Exclude<Byte, number>[], sources: readonly Expr[]): Expr | undefined {
  const [first, second = first] = sources;
  if (sources.length === 1 && bytes.every((byte, at) => !byte || byte.at === at)) return first;
  for (const [a, b] of sources.length <= 2
    ? [
        [first, second],
        [second, first],
      ]
    : []) {
    const gives = (pick: number, at: number): boolean =>
      !bytes[at] || (bytes[at].at === pick % 16 && bytes[at].register === (pick < 16 ? a : b));
    const pattern = QUICK_PATTERNS.find((each) => each.every(gives));
    if (pattern) return shuffleBytes(a, b, pattern);
  }
  if (!movesInUnitsOf(4, bytes) && !(sources.length === 2 && isBlendOfHalfWords(bytes))) return undefined;
  // Each step keeps what is in place, and brings in one more source.
  const step = (sofar: Expr, source: Expr, index: number): Expr => {
    const pickAt = (at: number): number => {
      const byte = bytes[at];
      if (byte?.register === source) return 16 + byte.at;
      return index <= 1 && byte?.register === first ? byte.at : at;
    };
    return shuffleBytes(sofar, source, times(16, pickAt));
  };
  return sources.length === 1 ? step(first, first, 0) : sources.reduce(step);
}

function movesInUnitsOf(size: number, bytes: readonly Exclude<Byte, number>[]): boolean {
  return bytes.every((byte, at) => {
    const leader = bytes[at - (at % size)];
    return byte && leader
      ? byte.register === leader.register && byte.at === leader.at + (at % size) && leader.at % size === 0
      : byte === leader;
  });
}

function isBlendOfHalfWords(bytes: readonly Exclude<Byte, number>[]): boolean {
  return movesInUnitsOf(2, bytes) && bytes.every((byte, at) => !byte || byte.at === at);
}
