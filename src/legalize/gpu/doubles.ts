import { isPowerOfTwo } from "../../base/arithmetic.ts";
import { bug } from "../../base/errors.ts";
import { loop, variable } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import { finder } from "../../ir/traverse.ts";
import type { MachineOp } from "../machine.ts";
import { op, type Word, word } from "./operations.ts";
import {
  choose,
  isLess,
  isNegative,
  magnitudeOf,
  negate,
  type Pair,
  pairOf,
  shiftLeft,
  shiftRight,
  subtract,
  sum,
} from "./pairs.ts";
import { wordsOfReal } from "./reals.ts";

// A device without f64 still meets it where no user asked for f64 arithmetic: a quotient of integers is compared as
// JavaScript would compare it, and an output may hold f64. These work on the encodings.

const isWhole = (node: Expr): boolean =>
  node.op === "const" ? Number.isSafeInteger(node.value) : node.op === "toF64" && node.args[0].type === "int";
const CARRYING: ReadonlySet<string> = new Set(["const", "param", "toF64", "select", "mux", "eq", "lt", "le"]);

/** Whether a value takes more of f64 than conversions to it, quotients of integers, choices and comparisons. */
export const needsNativeF64 = finder((node) => {
  if (node.type !== "f64" && node.args.every(({ type }) => type !== "f64")) return false;
  // The simplifier divides by a power of two with a product.
  if (node.op === "mul")
    return !(isWhole(node.args[0]) && node.args[1].op === "const" && isPowerOfTwo(1 / node.args[1].value));
  return node.op === "divide" ? !node.args.every(isWhole) : !CARRYING.has(node.op);
});

export function encodingOf(value: number): Pair {
  const [low, high] = new Int32Array(Float64Array.of(value).buffer);
  return [word(low), word(high)];
}

const [SIGN, INFINITY, HIDDEN_BIT] = [-(2 ** 31), 0x7ff00000, 2 ** 20];

const isZero = ([low, high]: Pair): Expr => op("eq", op("or", low, high), 0);
const unsigned = ([low, high]: Pair): Pair => [low, op("and", high, ~SIGN)];
const signed = ([low, high]: Pair, sign: Word): Pair => [low, op("or", high, op("and", sign, SIGN))];
/** Adding the hidden bit of `mantissa` raises the exponent by one, as does a carry out of it. */
const encode = (mantissa: Pair, exponent: Expr): Pair => [
  mantissa[0],
  op("add", mantissa[1], op("shl", op("sub", exponent, 1), 20)),
];

export function onEncodings(name: MachineOp, [a, b]: readonly (readonly Expr[])[]): readonly Expr[] {
  switch (name) {
    case "convert":
      return ofSingle(a[0]);
    case "convert_u":
      return scaled([a[0], a[1] ?? word(0)], word(0));
    case "convert_s": {
      const pair: Pair = [a[0], a[1] ?? op("shr_s", a[0], 31)];
      return signed(scaled(magnitudeOf(pair), word(0)), pair[1]);
    }
    case "div":
      return quotient(a as Pair, b as Pair);
    case "mul": {
      const power = op("sub", b[1], encodingOf(1)[1]);
      return choose(isZero(a as Pair), a as Pair, [a[0], op("add", a[1], power)]);
    }
    case "eq":
    case "lt":
    case "le":
      return [compare(name, a as Pair, b as Pair)];
    default:
      return bug(`${name} reached a device without f64`);
  }
}

/** An unsigned integer times a power of two, rounded to even. */
function scaled(size: Pair, power: Expr): Pair {
  const zeros = op("select", op("eq", size[1], 0), op("add", op("clz", size[0]), 32), op("clz", size[1]));
  const top = shiftLeft(size, op("and", zeros, 63));
  const kept = shiftRight(top, word(11), "u");
  const roundsUp = op("lt_s", 0x400, op("add", op("and", top[0], 0x7ff), op("and", kept[0], 1)));
  const mantissa = sum(kept, [op("select", roundsUp, 1, 0), word(0)]);
  return choose(isZero(size), pairOf(0), encode(mantissa, op("sub", op("add", power, 1023 + 63), zeros)));
}

function ofSingle(real: Expr): Pair {
  const [bits] = wordsOfReal(real);
  const [exponent, fraction] = [op("extract_u", bits, 23, 8), op("and", bits, 2 ** 23 - 1)];
  const mantissa = op("select", op("eq", exponent, 0), fraction, op("or", fraction, 2 ** 23));
  const finite = scaled([mantissa, word(0)], op("sub", op("max_s", exponent, 1), 127 + 23));
  const infinite: Pair = [word(0), op("or", op("shl", op("min_s", fraction, 1), 19), INFINITY)];
  return signed(choose(op("eq", exponent, 255), infinite, finite), bits);
}

function compare(name: "eq" | "lt" | "le", a: Pair, b: Pair): Expr {
  const [x, y] = [a, b].map((each) => choose(isNegative(each), negate(unsigned(each)), each));
  const eitherIsNaN = [a, b]
    .map((each) => isLess([word(0), word(INFINITY)], unsigned(each), "s"))
    .reduce((p, q) => op("or", p, q));
  const [isBelow, isAbove] = [isLess(x, y, "s"), isLess(y, x, "s")];
  const holds = name === "lt" ? isBelow : op("not", name === "le" ? isAbove : op("or", isBelow, isAbove));
  return op("and", holds, op("not", eitherIsNaN));
}

/** Of whole numbers, so it is never subnormal or too large. A quotient never lies halfway between two f64s. */
function quotient(a: Pair, b: Pair): Pair {
  const [top, bottom] = [a, b].map(([low, high]): Pair => [low, op("or", op("and", high, HIDDEN_BIT - 1), HIDDEN_BIT)]);
  const [above, below] = [a, b].map(([, high]) => op("extract_u", high, 20, 11));
  const isSmaller = isLess(top, bottom, "u");
  const state = ["rest", "rest", "digits", "digits", "left"].map((name) => variable(name, "b32"));
  const [rest, digits]: Pair[] = [
    [state[0], state[1]],
    [state[2], state[3]],
  ];
  const isUnder = isLess(rest, bottom, "u");
  const [low, high] = shiftLeft(digits, word(1));
  const final = loop(
    state,
    [...choose(isSmaller, shiftLeft(top, word(1)), top), ...pairOf(0), word(54)],
    op("lt_s", 0, state[4]),
    [
      ...shiftLeft(choose(isUnder, rest, subtract(rest, bottom)), word(1)),
      op("or", low, op("select", isUnder, 0, 1)),
      high,
      op("sub", state[4], 1),
    ],
  );
  const mantissa = shiftRight(sum([final[2], final[3]], pairOf(1)), word(1), "u");
  const exponent = op("add", op("sub", above, below), op("select", isSmaller, 1022, 1023));
  const [noTop, noBottom] = [above, below].map((each) => op("eq", each, 0));
  const size = choose(
    noBottom,
    choose(noTop, encodingOf(Number.NaN), encodingOf(Infinity)),
    choose(noTop, pairOf(0), encode(mantissa, exponent)),
  );
  return signed(size, op("xor", a[1], b[1]));
}
