import { constant } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import { cast, op } from "./operations.ts";
import { realOfWords, wordsOfReal } from "./reals.ts";

// A GPU's f32 quotients and roots may be a few ulp off, so that `Math.floor(6 / 3)` could be 1. These correct them:
// the residue of a close guess at the mantissa is small, and so is exact in a word, though its terms overflow.

const HIDDEN_BIT = 2 ** 23;

interface Fields {
  readonly bits: Expr;
  readonly exponent: Expr;
  readonly mantissa: Expr;
}

function fieldsOf(real: Expr): Fields {
  const [bits] = wordsOfReal(real);
  return {
    bits,
    exponent: op("and", op("shr_u", bits, 23), 255),
    mantissa: op("or", op("and", bits, HIDDEN_BIT - 1), HIDDEN_BIT),
  };
}

const isNormal = (exponent: Expr): Expr => op("lt_u", op("sub", exponent, 1), 254);
const real = (whole: Expr): Expr => cast("convert_s", "f32", whole);
const nearest = (value: Expr): Expr => cast("to_s", "b32", op("nearest", value));
const oneIf = (test: Expr): Expr => op("select", test, 1, 0);
/** Adding the hidden bit of `mantissa` raises the exponent by one. */
const encode = (mantissa: Expr, exponent: Expr): Expr => op("add", mantissa, op("shl", op("sub", exponent, 1), 23));

/** Correctly rounded wherever the operands and the result are normal. */
export function quotient(a: Expr, b: Expr): Expr {
  const [top, bottom] = [a, b].map(fieldsOf);
  const lift = oneIf(op("lt_s", top.mantissa, bottom.mantissa));
  const dividend = op("shl", top.mantissa, lift);
  const residueOf = (guess: Expr): Expr => op("sub", op("shl", dividend, 23), op("mul", guess, bottom.mantissa));
  const perUnit = op("div", constant("f32", 1), real(bottom.mantissa));
  const rough = nearest(op("mul", op("mul", real(dividend), perUnit), constant("f32", HIDDEN_BIT)));
  // This guess is the rounded quotient, or one short of it.
  const guess = op("add", rough, cast("to_s", "b32", op("floor", op("mul", real(residueOf(rough)), perUnit))));
  const mantissa = op("add", guess, oneIf(op("lt_s", bottom.mantissa, op("shl", residueOf(guess), 1))));
  const exponent = op("sub", op("add", op("sub", top.exponent, bottom.exponent), 127), lift);
  const bits = op("or", encode(mantissa, exponent), op("and", op("xor", top.bits, bottom.bits), -(2 ** 31)));
  const applies = [top.exponent, bottom.exponent, exponent].map(isNormal).reduce((p, q) => op("and", p, q));
  return op("select", applies, realOfWords([bits]), op("div", a, b));
}

/** Correctly rounded wherever the operand is normal. */
export function squareRoot(a: Expr): Expr {
  const { bits, exponent, mantissa } = fieldsOf(a);
  const shift = op("sub", 24, op("and", exponent, 1));
  const residueOf = (guess: Expr): Expr => op("sub", op("shl", mantissa, shift), op("mul", guess, guess));
  const rough = nearest(op("sqrt", op("mul", real(mantissa), real(op("shl", 1, shift)))));
  const guess = op(
    "add",
    rough,
    cast("to_s", "b32", op("floor", op("div", real(residueOf(rough)), real(op("shl", rough, 1))))),
  );
  const root = op("add", guess, oneIf(op("lt_s", guess, residueOf(guess))));
  const applies = op("and", isNormal(exponent), op("lt_s", 0, bits));
  return op("select", applies, realOfWords([encode(root, op("shr_u", op("add", exponent, 127), 1))]), op("sqrt", a));
}
