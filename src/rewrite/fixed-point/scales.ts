import type { Expr } from "../../ir/expr.ts";
import { between, magnitude, type Range } from "../../ir/range.ts";

/** `weight * gain * value`, where the value is an integer. */
export interface Piece {
  readonly value: Expr;
  readonly weight: number;
  readonly gain?: Expr;
}

/** Moves a scale to the nearest one that is cheap to round off. */
export type Snap = (scale: number) => number;

const MOST_TRIALS = 256;
/** An error of this many units in the last place is just the rounding of a weight that was meant to be whole. */
const NEGLIGIBLE = 2 ** -12;

/** The most that a piece's value is multiplied by. */
export const sizeOf = ({ weight, gain }: Piece): number => Math.abs(weight) * (gain ? magnitude(gain.range) : 1);

export function rangeOfPieces(pieces: readonly Piece[]): Range {
  let [min, max] = [0, 0];
  for (const { value, weight, gain } of pieces) {
    const gains = gain ? [gain.range.min, gain.range.max] : [1];
    const corners = gains.flatMap((each) => [weight * each * value.range.min, weight * each * value.range.max]);
    min += Math.min(...corners);
    max += Math.max(...corners);
  }
  return between(min, max);
}

/**
 * The scale, up to `largest`, at which the weights of all the sums come nearest to whole numbers, and the worst sum's
 * error there. The best scale makes some weight exactly whole, so only those are tried. Of equals the smallest wins.
 */
export function bestScale(
  sums: readonly (readonly Piece[])[],
  largest: number,
  snap: Snap = (scale) => scale,
): { scale: number; error: number } {
  const trials = [snap(largest), snap(largest / Math.SQRT2)];
  for (const { weight, gain } of sums.flat().sort((a, b) => sizeOf(b) - sizeOf(a))) {
    const step = gain ? Infinity : 1 / Math.abs(weight);
    for (let count = 1; count * step <= largest && trials.length < MOST_TRIALS; count++)
      trials.push(snap(count * step));
  }
  const meters = sums.map(errorMeter);
  let best = { scale: largest, error: Infinity, score: Infinity };
  for (const scale of Float64Array.from(new Set(trials)).sort()) {
    if (!(scale > 0 && scale <= largest)) continue;
    let error = 0;
    let score = 0;
    for (let index = 0; index < meters.length && score < best.score; index++) {
      const { worst, flat } = meters[index](scale);
      error = Math.max(error, worst);
      score = Math.max(score, worst + Math.abs(flat));
    }
    if (score < best.score - NEGLIGIBLE / best.scale) best = { scale, error, score };
  }
  return best;
}

/** Measures a scale's error on the worst input, and on flat white. People notice the latter, so it counts again. */
function errorMeter(pieces: readonly Piece[]): (scale: number) => { worst: number; flat: number } {
  const plain = pieces.filter(({ gain }) => !gain);
  const weights = plain.map(({ weight }) => weight);
  const radii = plain.map(({ value: { range } }) => (range.max - range.min) / 2);
  const gained = pieces.reduce((total, { value, gain }) => total + (gain ? magnitude(value.range) / 2 : 0), 0);
  return (scale) => {
    let worst = gained;
    let flat = 0;
    for (let index = 0; index < weights.length; index++) {
      const factor = weights[index] * scale;
      const missed = (factor - Math.round(factor)) * radii[index];
      worst += Math.abs(missed);
      flat += missed;
    }
    return { worst: worst / scale, flat: flat / scale };
  };
}
