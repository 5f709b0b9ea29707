import fc from "fast-check";
import { canonicalInteger, type Scalar } from "../../src/base/meaning.ts";
import type { RealType } from "../../src/ir/types.ts";

const nearPowerOfTwo = fc
  .tuple(
    fc.constantFrom(7, 8, 15, 16, 24, 31, 32, 52, 53, 54, 60, 62, 63),
    fc.integer({ min: -3, max: 3 }),
    fc.boolean(),
  )
  .map(([power, offset, negative]) => (negative ? -1n : 1n) * 2n ** BigInt(power) + BigInt(offset));

export const integers: fc.Arbitrary<Scalar> = fc
  .oneof(
    fc.integer({ min: -3, max: 3 }),
    fc.integer({ min: -300, max: 300 }),
    fc.integer(),
    nearPowerOfTwo,
    fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
  )
  .map(canonicalInteger);

const SPECIAL = [0, 0.5, 1, 1.5, 2.5, 0.49999999999999994, 88.7, 709.7, 2 ** 23 + 0.5, 2 ** 52 + 1, 1e-45, 5e-324];

export function reals(type: RealType): fc.Arbitrary<number> {
  const special = [...SPECIAL, 3.4028234e38, Number.MAX_VALUE, Infinity].flatMap((value) => [value, -value]);
  return fc
    .oneof(
      fc.constantFrom(Number.NaN, 0, -0, Infinity, -Infinity),
      fc.constantFrom(...special),
      fc.integer({ min: -4000, max: 4000 }).map((value) => value / 1000),
      fc.integer({ min: -1000, max: 1000 }).map((value) => value / 2),
      type === "f32" ? fc.float() : fc.double(),
    )
    .map((value) => (type === "f32" ? Math.fround(value) : value));
}
