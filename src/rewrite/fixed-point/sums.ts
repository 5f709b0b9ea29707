import { isPowerOfTwo, nextPowerOfTwo } from "../../base/arithmetic.ts";
import { getOrInsert, times } from "../../base/collections.ts";
import { add, int, mul, neg, sub } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import { between, magnitude, type Range } from "../../ir/range.ts";
import {
  atOrigin,
  exactly,
  type Fixed,
  fitsIn,
  headroomOf,
  highHalf,
  MOST_I16,
  MOST_U16,
  narrowed,
  powerOfTwoBelow,
  Q15,
  reachOf,
  rescaled,
  shiftedDown,
  timesWhole,
} from "./fixed.ts";
import { type Form, ROUNDING } from "./forms.ts";
import { bestScale, type Piece, rangeOfPieces, type Snap, sizeOf } from "./scales.ts";
import { variationOf } from "./variation.ts";

// Weighted sums in fixed point. Several ways are tried, from the cheapest, until one is accurate enough.

/** What the users of a value need. */
export interface Want {
  /** The error that it should stay within. */
  readonly allowance: number;
  /** The magnitude that its integer should stay within. */
  readonly limit: number;
}

export interface Request extends Want {
  /** What comes next: the offset is moved into the value, and perhaps the fraction is then rounded off. */
  readonly next?: "origin" | "rounding";
}

export interface Operands {
  fixedOf(atom: Expr): Fixed;
  /** An integer within a half of `real * factor`. */
  quantize(real: Expr, factor: number): Expr;
}

/** A form whose atoms have become integers. */
interface Sum {
  readonly pieces: readonly Piece[];
  readonly offset: number;
  readonly error: number;
}

/** Pieces whose weights are nearly whole at a scale of their own. */
interface Bundle {
  readonly pieces: readonly Piece[];
  readonly scale: number;
  readonly error: number;
}

const MOST_I32 = 2 ** 31 - 1;
const FINEST_SCALE = 2 ** 30;
/** A bundle takes one multiplication more than it has pieces, where pieces on their own take two each. */
const SMALLEST_BUNDLE = 3;
const MOST_BUNDLES = 3;
/** A piece with less headroom than this needs no shift before its rounded product, and gains nothing in a bundle. */
const BUNDLED_HEADROOM = 16;

/** Gives the forms one scale, so that they share their common terms and can be compared, and then applies `finish`. */
export function fixSums(
  forms: readonly Form[],
  request: Request,
  operands: Operands,
  finish: (sums: Fixed[]) => Fixed[],
): Fixed[] {
  let [best, least]: [Fixed[], number] = [[], Infinity];
  for (const sums of candidates(forms, request, operands)) {
    const results = finish(sums);
    const error = Math.max(...results.map((each) => each.error));
    if (error <= request.allowance) return results;
    // Where nothing will do, a dearer way must be clearly better.
    if (best.length === 0 || error < 0.9 * least) [best, least] = [results, error];
  }
  return best;
}

function* candidates(forms: readonly Form[], request: Request, operands: Operands): Generator<Fixed[]> {
  const { allowance, limit, next } = request;
  const largestScale = (sums: readonly Sum[], signed: number, unsigned = signed): number => {
    const origin = next ? 0 : (sums.find(({ pieces }) => pieces.length > 0)?.offset ?? 0);
    const scales = sums.map(({ pieces, offset }) => {
      const { min, max } = rangeOfPieces(pieces);
      const range: Range = between(min + offset - origin, max + offset - origin + (next === "rounding" ? 0.5 : 0));
      return Math.max((range.min >= 0 ? unsigned : signed) - pieces.length + 1, 1) / magnitude(range);
    });
    return Math.min(...scales, FINEST_SCALE);
  };
  const build = (sums: readonly Sum[], scale: number, parts: (pieces: readonly Piece[]) => Fixed[]): Fixed[] =>
    sums.map(({ pieces, offset, error }) => total(parts(pieces), { value: int(0), scale, offset, error }));
  const whole = (sums: readonly Sum[], scale: number): Fixed[] =>
    build(sums, scale, (pieces) => pieces.map((piece) => wholeProduct(piece, scale, operands)));

  // Whole weights in 16 bits: one multiplication for each piece.
  const long = forms.map((form) => sumOf(form, MOST_U16, operands));
  const spare = allowance - Math.max(...long.map(({ error }) => error)) - (next === "rounding" ? 0.5 : 0);
  const [signed, unsigned] = [largestScale(long, limit), largestScale(long, MOST_I16, MOST_U16)];
  const searches: [number, Snap?][] =
    next === "rounding"
      ? [
          [unsigned, (scale) => 2 ** Math.max(Math.round(Math.log2(scale)), 0)],
          [signed, (scale) => Q15 / Math.round(Q15 / scale)],
          [unsigned, (scale) => (2 * Q15) / Math.round((2 * Q15) / scale)],
        ]
      : [[signed], [unsigned]];
  const lists = long.map(({ pieces }) => pieces);
  for (const [largest, snap] of searches) {
    const { scale, error } = bestScale(lists, largest, snap);
    if (error <= spare) yield whole(long, scale);
  }

  // Rounded products in 16 bits, of bundles that have whole weights among themselves, or else of single pieces.
  const short = forms.map((form) => sumOf(form, MOST_I16, operands));
  const all = short.flatMap(({ pieces }) => pieces);
  const reachable = all.map((piece) => (isWholeWeight(piece) ? Infinity : MOST_I16 / Q15) * unitScale(piece));
  const scale = powerOfTwoBelow(Math.min(largestScale(short, limit), ...reachable));
  const bundled = Math.max(...short.map(({ pieces }) => pieces.filter(isBundled).length));
  const alone = (pieces: readonly Piece[]): Fixed[] => pieces.map((piece) => roundedProduct(piece, scale, operands));
  for (let count = 2; count <= Math.min(MOST_BUNDLES, bundled / SMALLEST_BUNDLE); count++) {
    const bundles = new Map(short.map(({ pieces }) => [pieces, bundlesOf(pieces.filter(isBundled), count)]));
    if ([...bundles.values()].some((list) => list.reduce((sum, { error }) => sum + error, 0) > spare)) continue;
    yield build(short, scale, (pieces) => [
      ...(bundles.get(pieces) as Bundle[]).map((bundle) => bundleProduct(bundle, scale, operands)),
      ...alone(pieces.filter((piece) => !isBundled(piece))),
    ]);
  }
  yield build(short, scale, alone);

  // 16-bit weights, summed in 32 bits.
  const heaviest = Math.max(0, ...all.filter(({ value }) => value.op !== "const").map(sizeOf));
  yield whole(short, powerOfTwoBelow(Math.min(largestScale(short, MOST_I32), MOST_I16 / heaviest)));
}

/** Atoms of equal weight are added before they are multiplied, as far as `limit` lets them. */
function sumOf({ terms, constant }: Form, limit: number, { fixedOf }: Operands): Sum {
  let { value: offset, doubt: error } = constant;
  const alike = new Map<string, Piece[]>();
  for (const { weight, atom, gain } of terms) {
    const fixed = gain ? atOrigin(fixedOf(atom), limit) : narrowed(fixedOf(atom), limit);
    const [size, gained] = [Math.abs(weight.value), gain ? magnitude(gain.range) : 1];
    const doubt = weight.doubt + (gain ? size * ROUNDING : 0);
    offset += weight.value * fixed.offset;
    error += gained * ((size + doubt) * fixed.error + doubt * reachOf(fixed));
    if (size === 0) continue;

    const piece = { value: fixed.value, weight: weight.value / fixed.scale, gain };
    const pieces = getOrInsert(alike, `${size / fixed.scale} ${gain?.id} ${variationOf(piece.value)}`, () => []);
    const last = pieces.at(-1);
    const joined = last && (last.weight === piece.weight ? add : sub)(last.value, piece.value);
    if (last && joined && fitsIn(joined, limit)) pieces[pieces.length - 1] = { ...last, value: joined };
    else pieces.push(piece);
  }
  return { pieces: [...alike.values()].flat(), offset, error };
}

function wholeProduct({ value, weight, gain }: Piece, scale: number, { quantize }: Operands): Fixed {
  if (!gain) return rescaled(exactly(value), scale, weight);
  const factor = quantize(gain, weight * scale);
  const error = magnitude(value.range) / 2 / scale;
  return { value: value === int(1) ? factor : mul(value, factor), scale, offset: 0, error };
}

/** The scale at which a piece's multiplier reaches 1, once its value is shifted up as far as it goes. */
const unitScale = (piece: Piece): number => headroomOf(piece.value) / sizeOf(piece);

const isWholeWeight = ({ value, weight, gain }: Piece): boolean =>
  gain ? value.op === "const" : isPowerOfTwo(Math.abs(weight)) || isPowerOfTwo(1 / Math.abs(weight));

function roundedProduct(piece: Piece, scale: number, operands: Operands): Fixed {
  const { value, weight, gain } = piece;
  const factor = weight * scale;
  const missed = Math.abs(factor - Math.round(factor)) * (value.range.max - value.range.min);
  if (gain ? value.op === "const" : missed <= 1) return wholeProduct(piece, scale, operands);
  if (!gain && isPowerOfTwo(1 / factor)) return shiftedDown({ ...exactly(value), scale: 1 / weight }, 1 / factor);
  const shift = nextPowerOfTwo((sizeOf(piece) * scale * Q15) / MOST_I16);
  const shifted = { value: timesWhole(value, shift), weight: weight / shift, gain };
  return highHalf(wholeProduct(shifted, scale * Q15, operands));
}

const isBundled = ({ value, gain }: Piece): boolean => !gain && headroomOf(value) >= BUNDLED_HEADROOM;

/** Pieces of like weight share a bundle, so that light ones get a fine scale. */
function bundlesOf(pieces: readonly Piece[], count: number): Bundle[] {
  const sorted = pieces.toSorted((a, b) => sizeOf(b) - sizeOf(a));
  const edge = (index: number): number => Math.floor((sorted.length * index) / count);
  return times(count, (index) => sorted.slice(edge(index), edge(index + 1))).map((own) => {
    const largest = Math.min((MOST_I16 - own.length) / magnitude(rangeOfPieces(own)), FINEST_SCALE);
    return { pieces: own, ...bestScale([own], largest) };
  });
}

function bundleProduct({ pieces, scale: own }: Bundle, scale: number, operands: Operands): Fixed {
  const parts = pieces.map((piece) => wholeProduct(piece, own, operands));
  const sum = total(parts, { ...exactly(int(0)), scale: own });
  return total([roundedProduct({ value: sum.value, weight: 1 / own }, scale, operands)], { ...sum, scale });
}

/** Adds parts that have the scale of `base`, whose offset and error count too. What varies least is added first. */
function total(parts: readonly Fixed[], base: Fixed): Fixed {
  const levels = new Map<number, Expr[]>();
  for (const { value } of parts) if (value !== int(0)) getOrInsert(levels, variationOf(value), () => []).push(value);
  const sums = [...levels].sort(([a], [b]) => a - b).map(([, values]) => inPairs(values).reduce(combined));
  return {
    value: sums.length === 0 ? int(0) : sums.reduce(combined),
    scale: base.scale,
    offset: parts.reduce((sum, { offset }) => sum + offset, base.offset),
    error: parts.reduce((sum, { error }) => sum + error, base.error),
  };
}

const isNegation = ({ op, args }: Expr): boolean => op === "mul" && args[1] === int(-1);

/** Vector units multiply and add two pairs at once. */
function inPairs(values: readonly Expr[]): Expr[] {
  const plain = values.map((value) => (isNegation(value) ? neg(value.args[0]) : value));
  const products = plain.filter(({ op }) => op === "mul");
  const pairs = times(Math.ceil(products.length / 2), (index) => products.slice(2 * index, 2 * index + 2).reduce(add));
  return [...pairs, ...plain.filter(({ op }) => op !== "mul")];
}

function combined(a: Expr, b: Expr): Expr {
  if (b.op === "neg") return sub(a, b.args[0]);
  return a.op === "neg" ? sub(b, a.args[0]) : add(a, b);
}
