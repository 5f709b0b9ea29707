import { bug } from "../base/errors.ts";
import type { Expr } from "../ir/expr.ts";
import { isReal, type RealType } from "../ir/types.ts";

/** The facts of a binary floating-point format. */
export interface Format {
  readonly type: RealType;
  /** Significant bits, the hidden one included. */
  readonly precision: number;
  /** The most significant bits that two factors can each have, if their product is to be exact. */
  readonly halfPrecision: number;
  readonly exponentBits: number;
  /** Also the largest exponent. */
  readonly bias: number;
  readonly smallestNormal: number;
  /** What 1 in the exponent adds to the encoding. */
  readonly exponentUnit: number;
  /** What the sign adds to the encoding, which is a signed integer. */
  readonly signBit: number;
  /** Adding it rounds a small real to a whole one, which the sum's encoding then holds in its low bits. */
  readonly rounder: number;
}

function describe(type: RealType, precision: number, exponentBits: number): Format {
  const bias = 2 ** (exponentBits - 1) - 1;
  const exponentUnit = 2 ** (precision - 1);
  return {
    type,
    precision,
    halfPrecision: Math.floor(precision / 2),
    exponentBits,
    bias,
    smallestNormal: 2 ** (1 - bias),
    exponentUnit,
    signBit: -exponentUnit * 2 ** exponentBits,
    rounder: 1.5 * exponentUnit,
  };
}

const FORMATS = { f32: describe("f32", 24, 8), f64: describe("f64", 53, 11) };

export function formatOf({ type }: Expr): Format {
  return isReal(type) ? FORMATS[type] : bug(`${type} is not a real type`);
}
