import { constant } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Type } from "../../ir/types.ts";
import { cast, op, word } from "./operations.ts";
import { choose, isNegative, magnitudeOf, negate, type Pair, shiftRight } from "./pairs.ts";

// JavaScript's meaning for reals, on devices that leave NaN and conversions out of range to chance.

/** A real's encoding, low word first. */
export function wordsOfReal(real: Expr): Expr[] {
  return real.type === "f32"
    ? [cast("reinterpret", "b32", real)]
    : [cast("low", "b32", real), cast("high", "b32", real)];
}

export function realOfWords(words: readonly Expr[]): Expr {
  return words.length === 1 ? cast("reinterpret", "f32", words[0]) : cast("join", "f64", ...words);
}

/** Looks at the bits, since a shader compiler may take `x == x` for true. */
export function isNotANumber(real: Expr): Expr {
  const [high, low] = wordsOfReal(real).reverse();
  const size = op("and", high, 0x7fffffff);
  return low ? op("lt_s", 0x7ff00000, op("or", size, op("min_u", low, 1))) : op("lt_s", 0x7f800000, size);
}

/** `Math.min`. Where neither is less, the union of their bits is NaN if either is, and −0 if either is. */
export function minimum(a: Expr, b: Expr): Expr {
  const others = wordsOfReal(b);
  const either = realOfWords(wordsOfReal(a).map((bits, index) => op("or", bits, others[index])));
  return op("select", op("lt", a, b), a, op("select", op("lt", b, a), b, either));
}

/** `Math.max` */
export function maximum(a: Expr, b: Expr): Expr {
  const others = wordsOfReal(b);
  const both = realOfWords(wordsOfReal(a).map((bits, index) => op("and", bits, others[index])));
  const tie = op("select", op("eq", a, b), both, op("add", a, b));
  return op("select", op("lt", a, b), b, op("select", op("lt", b, a), a, tie));
}

/** A whole real as a saturated signed integer of one word or of two, with 0 for NaN. */
export function saturate(real: Expr, words: number): readonly Expr[] {
  const [{ type }, limit] = [real, 2 ** (32 * words - 1)];
  const size = op("abs", real);
  const fits = op("lt", size, constant(type, limit));
  const isBelow = op("lt", real, constant(type, 0));
  const held = op("select", fits, words === 1 ? real : size, constant(type, 0));
  const pick = (inside: Expr, least: number): Expr =>
    op("select", isNotANumber(real), 0, op("select", fits, inside, op("select", isBelow, least, ~least)));
  if (words === 1) return [pick(cast("to_s", "b32", held), -(2 ** 31))];
  const high = op("floor", op("mul", held, constant(type, 2 ** -32)));
  const pair: Pair = [
    cast("to_u", "b32", op("sub", held, op("mul", high, constant(type, 2 ** 32)))),
    cast("to_u", "b32", high),
  ];
  const [low, top] = choose(isBelow, negate(pair), pair);
  return [pick(low, 0), pick(top, -(2 ** 31))];
}

/** Rounds once. For an f32, the bits that do not fit a word are kept as one sticky bit. */
export function realOfPair(pair: Pair, type: Type, sign: "s" | "u"): Expr {
  if (type === "f64")
    return op(
      "add",
      op("mul", cast(`convert_${sign}`, type, pair[1]), constant(type, 2 ** 32)),
      cast("convert_u", type, pair[0]),
    );
  const size = sign === "s" ? magnitudeOf(pair) : pair;
  const spare = op("clz", size[1]);
  const count = op("sub", 32, spare);
  const isExact = op("or", op("eq", spare, 32), op("eq", op("shl", size[0], op("and", spare, 31)), 0));
  const top = op("or", shiftRight(size, count, "u")[0], op("select", isExact, 0, 1));
  const real = op("mul", cast("convert_u", type, top), realOfWords([op("shl", op("add", count, 127), word(23))]));
  return sign === "s" ? op("select", isNegative(pair), op("neg", real), real) : real;
}

/** Which real operations to hide from a shader compiler: none, those that it would most harm, or all. */
export type Hiding = "none" | "fragile" | "all";

const FAMILIES: Partial<Record<string, string>> = { add: "sum", sub: "sum", mul: "product" };

/**
 * Shader compilers regroup arithmetic, which would turn `(x + 2²³) - 2²³` into `x` and undo every compensated sum.
 * They cannot see through bits that are combined with a `zero` that only the host knows to be one.
 */
export function keptInOrder(
  name: "add" | "sub" | "mul",
  operands: readonly Expr[],
  hiding: Hiding,
  zero: () => Expr,
): Expr {
  const hasConstant = (args: readonly Expr[]): boolean => args.some((arg) => arg.op === "const");
  const [a, b] = operands;
  // `x - x` and `x * 0` are NaN for an infinity, and `x + 0` is not −0.
  const seemsIdle = (name === "sub" && a === b) || (b.op === "const" && b.value === 0);
  const opaque = (operand: Expr): Expr => realOfWords(wordsOfReal(operand).map((bits) => op("or", bits, zero())));
  if (seemsIdle && hiding !== "none") return op(name, a, opaque(b));
  const hide = (operand: Expr): Expr => {
    const family = operand.op === "instruction" ? FAMILIES[operand.name] : undefined;
    const isFragile =
      family === FAMILIES[name] && (name === "sub" || (hasConstant(operands) && hasConstant(operand.args)));
    const isHidden = hiding === "all" ? family !== undefined : hiding === "fragile" && isFragile;
    return isHidden ? opaque(operand) : operand;
  };
  return op(name, ...operands.map(hide));
}
