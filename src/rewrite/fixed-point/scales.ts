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
  const trials = new Set([snap(largest), snap(largest / Math.SQRT2)]);
  for (const { weight, gain } of sums.flat().sort((a, b) => sizeOf(b) - sizeOf(a))) {
    const step = gain ? Infinity : 1 / Math.abs(weight);
    for (let count = 1; count * step <= largest && trials.size < MOST_TRIALS; count++) trials.add(snap(count * step));
  }
  let [best, least] = [{ scale: largest, error: Infinity }, Infinity];
  for (const scale of Float64Array.from(trials).sort()) {
    if (!(scale > 0 && scale <= largest)) continue;
    let [error, score] = [0, 0];
    for (const pieces of sums) {
      const [worst, flat] = errorsAt(pieces, scale);
      [error, score] = [Math.max(error, worst), Math.max(score, worst + Math.abs(flat))];
    }
    if (score < least - 2 ** -12 / best.scale) [best, least] = [{ scale, error }, score];
  }
  return best;
}

/** The error on the worst input, and on flat white. People notice the latter, so it counts again. */
function errorsAt(pieces: readonly Piece[], scale: number): [worst: number, flat: number] {
  let [worst, flat] = [0, 0];
  for (const { value, weight, gain } of pieces) {
    const missed = gain ? 0 : ((weight * scale - Math.round(weight * scale)) * (value.range.max - value.range.min)) / 2;
    worst += gain ? magnitude(value.range) / 2 : Math.abs(missed);
    flat += missed;
  }
  return [worst / scale, flat / scale];
}
