import { times } from "../base/collections.ts";

// Constants to more digits than a double holds, as fixed-point BigInts.

/** Enough bits after the point to reduce the largest double by π / 2. */
const POINT = 1280;
const ONE = 1n << BigInt(POINT);

/** atanh(1 / n), or atan(1 / n) if the terms alternate in sign. */
function inverseTangent(n: bigint, sign: 1n | -1n): bigint {
  let total = 0n;
  for (let power = ONE / n, odd = 1n; power !== 0n; power /= sign * n * n, odd += 2n) total += power / odd;
  return total;
}

export const LN_2 = 2n * inverseTangent(3n, 1n);
export const LOG10_2 = (LN_2 * ONE) / (3n * LN_2 + 2n * inverseTangent(9n, 1n));
export const HALF_PI = 8n * inverseTangent(5n, -1n) - 2n * inverseTangent(239n, -1n);
export const TWO_OVER_PI = (ONE * ONE) / HALF_PI;

/** The `count` bits of a constant that end `place` bits after the point. */
export function bitsOf(constant: bigint, place: number, count: number): number {
  return Number(BigInt.asUintN(count, constant >> BigInt(POINT - place)));
}

/**
 * Positive pieces that add up to a constant. All but the last have only `bits` significant bits, so that their small
 * multiples are exact.
 */
export function piecesOf(constant: bigint, count: number, bits: number): number[] {
  let rest = constant;
  return times(count, (index) => {
    const dropped = rest.toString(2).length - (index < count - 1 ? bits : 64);
    const piece = rest >> BigInt(dropped);
    rest -= piece << BigInt(dropped);
    return Number(piece) * 2 ** (dropped - POINT);
  });
}
