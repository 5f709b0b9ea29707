import { bug } from "../../base/errors.ts";
import { loop, variable } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { MachineOp } from "../machine.ts";
import { op, type Word, word } from "./operations.ts";

/** A 64-bit integer as two words. */
export type Pair = readonly [low: Expr, high: Expr];

export function pairOf(value: number): Pair {
  const bits = BigInt(value);
  return [word(Number(BigInt.asIntN(32, bits))), word(Number(BigInt.asIntN(32, bits >> 32n)))];
}

export const isNegative = ([, high]: Pair): Expr => op("lt_s", high, 0);
export const choose = (test: Expr, a: Pair, b: Pair): Pair => [
  op("select", test, a[0], b[0]),
  op("select", test, a[1], b[1]),
];
export const negate = (a: Pair): Pair => subtract(pairOf(0), a);
export const magnitudeOf = (a: Pair): Pair => choose(isNegative(a), negate(a), a);

const oneIf = (test: Expr): Expr => op("select", test, 1, 0);

/** A machine operation on 64-bit integers: a pair, or one test. */
export function onPairs(name: MachineOp, [a, b]: readonly Pair[]): readonly Expr[] {
  const sign = name.endsWith("_s") ? "s" : "u";
  switch (name) {
    case "add":
      return sum(a, b);
    case "sub":
      return subtract(a, b);
    case "mul":
      return [
        op("mul", a[0], b[0]),
        [highProduct(a[0], b[0]), op("mul", a[0], b[1]), op("mul", a[1], b[0])].reduce((x, y) => op("add", x, y)),
      ];
    case "neg":
      return negate(a);
    case "abs":
      return magnitudeOf(a);
    case "and":
    case "or":
    case "xor":
      return [op(name, a[0], b[0]), op(name, a[1], b[1])];
    case "eq":
      return [op("and", op("eq", a[0], b[0]), op("eq", a[1], b[1]))];
    case "lt_s":
    case "lt_u":
      return [isLess(a, b, sign)];
    case "le_s":
    case "le_u":
      return [op("not", isLess(b, a, sign))];
    case "min_s":
    case "min_u":
      return choose(isLess(a, b, sign), a, b);
    case "max_s":
    case "max_u":
      return choose(isLess(a, b, sign), b, a);
    case "shl":
      return shiftLeft(a, b[0]);
    case "shr_s":
    case "shr_u":
      return shiftRight(a, b[0], sign);
    // Only a remainder is left with signed operands.
    case "div_s":
    case "div_u":
      return divide(a, b).quotient;
    case "rem_s":
    case "rem_u": {
      const { rest } = divide(magnitudeOf(a), magnitudeOf(b));
      return choose(isNegative(a), negate(rest), rest);
    }
    default:
      return bug(`${name} does not take 64-bit integers`);
  }
}

export function sum(a: Pair, b: Pair): Pair {
  const low = op("add", a[0], b[0]);
  return [low, op("add", op("add", a[1], b[1]), oneIf(op("lt_u", low, b[0])))];
}

export function subtract(a: Pair, b: Pair): Pair {
  return [op("sub", a[0], b[0]), op("sub", op("sub", a[1], b[1]), oneIf(op("lt_u", a[0], b[0])))];
}

export function isLess(a: Pair, b: Pair, sign: "s" | "u"): Expr {
  return op("select", op("eq", a[1], b[1]), op("lt_u", a[0], b[0]), op(`lt_${sign}`, a[1], b[1]));
}

/** The high word of a product of unsigned words, from their halves. */
function highProduct(a: Expr, b: Expr): Expr {
  const [low, high] = [(x: Word): Expr => op("and", x, 0xffff), (x: Word): Expr => op("shr_u", x, 16)];
  const first = op("add", op("mul", high(a), low(b)), high(op("mul", low(a), low(b))));
  const second = op("add", op("mul", low(a), high(b)), low(first));
  return op("add", op("add", op("mul", high(a), high(b)), high(first)), high(second));
}

/** The bits that a shift moves from one word to the other. It takes two steps, since no count may be 32. */
function spilt(direction: "shl" | "shr_u", from: Expr, count: Expr): Expr {
  if (count.op === "const") return count.value === 0 ? word(0) : op(direction, from, 32 - count.value);
  return op(direction, op(direction, from, 1), op("sub", 31, count));
}

export function shiftLeft([low, high]: Pair, count: Expr): Pair {
  const part = op("and", count, 31);
  const moved = op("shl", low, part);
  return choose(
    op("lt_u", count, 32),
    [moved, op("or", op("shl", high, part), spilt("shr_u", low, part))],
    [word(0), moved],
  );
}

export function shiftRight([low, high]: Pair, count: Expr, sign: "s" | "u"): Pair {
  const part = op("and", count, 31);
  const moved = op(`shr_${sign}`, high, part);
  const fill = sign === "s" ? op("shr_s", high, 31) : word(0);
  return choose(
    op("lt_u", count, 32),
    [op("or", op("shr_u", low, part), spilt("shl", high, part)), moved],
    [moved, fill],
  );
}

/** Long division of unsigned integers, a bit at a time. It takes no steps where both fit a word. */
function divide(a: Pair, b: Pair): { quotient: Pair; rest: Pair } {
  const isShort = op("eq", op("or", a[1], b[1]), 0);
  const divisor = op("max_u", b[0], 1);
  const state = ["quotient", "quotient", "rest", "rest", "left"].map((name) => variable(name, "b32"));
  const [bits, rest]: Pair[] = [
    [state[0], state[1]],
    [state[2], state[3]],
  ];
  const [doubled, shifted] = [rest, bits].map((each) => shiftLeft(each, word(1)));
  const raised: Pair = [op("or", doubled[0], op("shr_u", bits[1], 31)), doubled[1]];
  const isUnder = isLess(raised, b, "u");
  const initial = [
    ...choose(isShort, [op("div_u", a[0], divisor), word(0)], a),
    ...[op("select", isShort, op("rem_u", a[0], divisor), 0), word(0), op("select", isShort, 0, 64)],
  ];
  const next = [
    op("or", shifted[0], op("select", isUnder, 0, 1)),
    shifted[1],
    ...choose(isUnder, raised, subtract(raised, b)),
    op("sub", state[4], 1),
  ];
  const final = loop(state, initial, op("lt_s", 0, state[4]), next);
  return { quotient: [final[0], final[1]], rest: [final[2], final[3]] };
}
