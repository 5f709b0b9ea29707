import { getOrInsert, times } from "../base/collections.ts";
import { add, clamp, div, int, loop, lt, mod, mul, read, sub, toReal, variable } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Buffer } from "../ir/graph.ts";
import { between } from "../ir/range.ts";
import { bitsOf, HALF_PI, piecesOf, TWO_OVER_PI } from "./constants.ts";
import { type Format, formatOf } from "./format.ts";
import { absolute, like, toBits } from "./reals.ts";

/** An angle written as whole quarter turns plus a `rest` of at most about π / 4 either way. */
export interface Angle {
  /** An integer whose two low bits count the quarter turns. */
  readonly quarters: Expr;
  readonly rest: Expr;
}

/** The bits of a count of quarter turns that four pieces of π / 2 reduce well, even next to a multiple of it. */
const COUNT_BITS = { f32: 12, f64: 22 };

/** Loops are not shared by their structure, so this lets the sine and the cosine of an angle use one. */
const reductions = new WeakMap<Expr, Angle>();

/** Reduces |x|. An infinity leaves a rest of NaN. */
export function reduceAngle(x: Expr): Angle {
  return getOrInsert(reductions, x, () => reduceMagnitude(absolute(x)));
}

function reduceMagnitude(x: Expr): Angle {
  if (x.range.max < 0.78) return { quarters: int(0), rest: x };
  const { type, precision, rounder } = formatOf(x);
  const rounded = add(mul(x, 2 / Math.PI), rounder);
  const count = sub(rounded, rounder);
  const pieces = piecesOf(HALF_PI, 4, precision - COUNT_BITS[type]);
  const rest = pieces.reduce((left, piece) => sub(left, mul(count, piece)), x);
  const largest = 1.5 * 2 ** COUNT_BITS[type];
  if (x.range.max <= largest) return { quarters: toBits(rounded), rest };

  // This loop runs once for a huge angle, and not at all for any other.
  const state = ["angle", "quarters", "rest"].map((name) => variable(name, type));
  const huge = reduceHuge(state[0]);
  const next = [like(x, 0), add(toReal(type, huge.quarters), rounder), huge.rest];
  const final = loop(state, [x, rounded, rest], lt(largest, state[0]), next);
  return { quarters: toBits(final[1]), rest: final[2] };
}

/** The digits after the point that outlast the worst cancellation, which is 30 bits in f32 and 61 in f64. */
const FRACTION_DIGITS = 6;

const digitBits = ({ precision }: Format): number => Math.ceil(precision / 2);

/**
 * Long multiplication of the two digits of the mantissa by 2 / π, leaving out the products that make whole turns.
 * Digits of the result may be negative, so that one just short of a quarter turn needs no subtraction.
 */
function reduceHuge(x: Expr): Angle {
  const format = formatOf(x);
  const { type, bias, exponentUnit, precision } = format;
  const bits = digitBits(format);
  const radix = 2 ** bits;
  const mantissa = add(mod(toBits(x), exponentUnit), exponentUnit);
  const [upper, lower] = [div(mantissa, radix), mod(mantissa, radix)];
  const exponent = clamp(sub(div(toBits(x), exponentUnit), bias), 0, bias);
  const digits = times(FRACTION_DIGITS + 2, (place) => read(windowsOf(format), [add(exponent, place * bits)]));
  const column = (place: number): Expr => add(mul(lower, digits[place]), mul(upper, digits[place + 1]));

  const [high, low] = piecesOf(HALF_PI, 2, precision - bits);
  let carry: Expr = int(0);
  let rest = sub(x, x);
  for (let place = FRACTION_DIGITS; place > 0; place--) {
    const total = add(add(column(place), carry), radix / 2);
    const digit = toReal(type, sub(mod(total, radix), radix / 2));
    carry = div(total, radix);
    rest = mul(add(mul(digit, high), add(mul(digit, low), rest)), 1 / radix);
  }
  return { quarters: mod(add(column(0), carry), 4), rest };
}

const windows = new Map<Format, Buffer>();

/** Entry `e` is the last digit before the point of 2 / π times the ulp of 2^e. */
function windowsOf(format: Format): Buffer {
  return getOrInsert(windows, format, () => {
    const bits = digitBits(format);
    const length = format.bias + 1 + (FRACTION_DIGITS + 1) * bits;
    const source = Int32Array.from({ length }, (_, index) => bitsOf(TWO_OVER_PI, index + 1 - format.precision, bits));
    const name = `twoOverPi${bits}`;
    return {
      name,
      element: "i32",
      range: between(0, 2 ** bits - 1),
      extents: [int(length)],
      strides: [int(1)],
      source,
    };
  });
}
