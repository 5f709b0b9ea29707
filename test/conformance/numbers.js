"use calotype";
import {
  clamp,
  f32,
  f64,
  func,
  i8,
  i16,
  i32,
  maximum,
  minimum,
  range,
  scalar,
  sum,
  u8,
  u16,
  u32,
  wrap,
} from "calotype";
import { formulas, program } from "./inputs.js";

const INTEGER_TYPES = [u8, i8, u16, i16, u32, i32];
const ROUNDINGS = [Math.floor, Math.ceil, Math.round, Math.trunc];
const ELEMENTARY =
  "sqrt cbrt exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh".split(" ");

export const exact = {
  "integers never wrap": formulas(({ grey, tiny, word, short, int, uint }) => [
    (x, y) => grey(x, y) + word(x, y) - short(x, y),
    (x, y) => int(x, y) * word(x, y) - uint(x + 1, y),
    (x, y) => grey(x, y) ** 5 - tiny(x, y) ** 7 + 2 ** (grey(x, y) & 31),
    (x, y) => Math.abs(int(x, y + 1)) - int(x, y),
    (x, y) => Math.min(1e30, int(x, y)),
  ]),
  "scalars at their extremes": formulas(
    ({ grey, int, most, least, top }) => [
      (x, y) => most + least * grey(x, y) - top * x,
      (x, y) => Math.floor(int(x, y) / most) + Math.floor(int(x, y) / least) + (int(x, y) % top),
      (x, y) => grey(x * most, y + least),
    ],
    { most: scalar(i32, 2 ** 31 - 1), least: scalar(i32, -(2 ** 31)), top: scalar(u32, 2 ** 32 - 1) },
  ),
  "rounded quotients": formulas(({ short, word, int, uint }) => [
    ...ROUNDINGS.map((round) => (x, y) => (short(x, y) === 0 ? 0 : round(int(x, y) / short(x, y)))),
    (x, y) => Math.floor((int(x, y) * word(x, y)) / 1000003) + Math.floor(uint(x, y) / 7),
  ]),
  "converted quotients": program(({ grey, word, short, int, zero, out }) => [
    out(u8, (x, y) => word(x, y) / grey(x, y)),
    out(u8, (x, y) => (grey(x, y) + grey(x + 1, y)) / 2),
    out(i16, (x, y) => int(x, y) / short(x, y)),
    out(i32, (x, y) => int(x, y) / zero),
  ]),
  "quotients through stages and comparisons": formulas(({ grey, int }) => {
    const seventh = func((x, y) => int(x, y) / 7);
    return [
      (x, y) => Math.floor(seventh(x - 1, y)) + Math.ceil(seventh(x + 1, y)) + Math.round(seventh(x, y + 1)),
      (x, y) => (grey(x, y) / grey(x + 1, y) > 0.3) + 2 * (grey(x, y) / 10 === 0.3) + 4 * (grey(x, y) / 255 >= 0.2),
    ];
  }),
  remainders: formulas(({ tiny, short, int, wild }) => [
    (x, y) => (tiny(x, y) ? int(x, y) % tiny(x, y) : 0),
    (x, y) => (short(x, y) % 7) + (int(x, y) % -4) + ((x - y) % 3),
    (x, y) => wild(x, y) % wild(x + 1, y),
  ]),
  bits: formulas(({ short, int, uint, wild }) => [
    (x, y) => (int(x, y) & uint(x, y)) + (int(x, y) | uint(x + 1, y)) - (int(x, y) ^ uint(x, y + 1)) + ~uint(x, y),
    (x, y) => (int(x, y) << short(x, y)) + (int(x, y) >> short(x, y)) + (int(x, y) >>> short(x, y)),
    (x, y) => Math.imul(int(x, y), uint(x, y)) + Math.clz32(uint(x, y)),
    (x, y) => (wild(x, y) | 0) + (wild(x + 1, y) >>> 0),
    (x, y) => wrap(i8, int(x, y)) + wrap(u16, wild(x, y)) + wrap(u32, int(x, y) * 5),
  ]),
  conversions: program(({ int, uint, wild, out }) =>
    INTEGER_TYPES.map((type) => out(type, (x, y) => [wild(x, y), wild(x + 1, y), int(x, y) + uint(x, y)], 3)),
  ),
  "conversions in f64": program(({ wildDouble, out }) => INTEGER_TYPES.map((type) => out(type, wildDouble))),
  rounding: formulas(({ wild }) => [...ROUNDINGS, Math.sign].map((round) => (x, y) => round(wild(x, y)))),
  "rounding in f64": formulas(({ wildDouble }) =>
    [...ROUNDINGS, Math.sign].map((round) => (x, y) => round(wildDouble(x, y))),
  ),
  "NaN and infinities": formulas(({ wild, real, zero, width, height }) => [
    (x, y) => (Number.isNaN(wild(x, y)) ? 7 : wild(x, y)),
    (x, y) => (wild(x, y) || 7) * 0,
    (x, y) => !(wild(x, y) < 1) + 2 * Number.isFinite(wild(x, y)) + 4 * Number.isInteger(wild(x, y)),
    (x, y) => clamp(wild(x, y), 0, 1),
    (x, y) => minimum(range(-1, 2), (i) => wild(x + i, y)),
    (x, y) => maximum(range(zero), (i) => real(x + i, y)),
    () => maximum([range(width), range(Math.min(height, 2))], wild),
  ]),
  "uniform reals are doubles": formulas(({ gain, three }) => [() => gain / three + 1e-9 - gain / three]),
  "totals keep their low bits": formulas(({ word, three, width, height }) => {
    const [mass, moment] = sum([range(width), range(height)], (x, y) => [word(x, y), x * word(x, y)]);
    const totalBelow = (limit) => {
      let total = 0;
      for (let k = 0; k < limit; k++) total += k;
      return total;
    };
    const [fixed, variable] = [totalBelow(12000), totalBelow(4000 * three)];
    return [() => mass, (x) => moment + x, () => fixed, () => variable];
  }),
};

export const approximate = {
  "Math in f32": program(({ wild, out }) => ELEMENTARY.map((name) => out(f32, (x, y) => Math[name](wild(x, y))))),
  "Math in f64": program(({ wildDouble, out }) =>
    ELEMENTARY.map((name) => out(f64, (x, y) => Math[name](wildDouble(x, y)))),
  ),
  "Math of two arguments": program(({ wild, out }) => [
    ...[Math.atan2, Math.pow, Math.hypot].map((apply) => out(f32, (x, y) => apply(wild(x, y), wild(x + 1, y)))),
    out(f32, (x, y) => Math.atan2(y - 1, x - 1)),
  ]),
};
