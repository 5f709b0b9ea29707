import { getOrInsert } from "../base/collections.ts";
import type { Expr } from "../ir/expr.ts";
import { addScaled, fromLinear, type Linear, linearOf, partition } from "../simplify/linear.ts";
import type { LaneGrid, Shape } from "./lanes.ts";

/** Lanes whose elements lie near each other in memory. */
export interface Run {
  /** The scalar index of the first element. */
  readonly index: Expr;
  readonly length: number;
  /** In order of their place in the run. */
  readonly members: readonly (readonly [lane: number, place: number])[];
}

/** Sorts the lanes of an access into runs with no gap wider than `widestGap`. `index` uses the grid's variables. */
export function runsOf(index: Linear, grid: LaneGrid, shape: Shape, widestGap: number): Run[] {
  const [varying, common] = partition(index, ([atom]) => atom.free.some((each) => grid.shapeOfVariable(each) !== 0));
  const lanes = grid.pointsOf(shape).map((point, lane) => ({ point, lane, offset: 0, base: common }));
  for (const [atom, factor] of varying.terms) {
    const axis = atom.op === "var" ? grid.variables.indexOf(atom) : -1;
    const values = axis < 0 ? grid.eachLane(atom, shape).map((value) => linearOf(value)) : undefined;
    for (const each of lanes) {
      const value = values?.[each.lane];
      each.offset += factor * (value ? value.constant : each.point[axis]);
      if (value?.terms.length) each.base = addScaled(each.base, { terms: value.terms, constant: 0 }, factor);
    }
  }
  const groups = new Map<Expr | undefined, typeof lanes>();
  for (const each of lanes)
    getOrInsert(groups, each.base === common ? undefined : fromLinear(each.base), () => []).push(each);

  return [...groups.values()].flatMap((group) => {
    const pieces: (typeof lanes)[] = [];
    for (const each of group.sort((a, b) => a.offset - b.offset)) {
      const piece = pieces.at(-1);
      if (piece && each.offset - piece[piece.length - 1].offset <= widestGap + 1) piece.push(each);
      else pieces.push([each]);
    }
    return pieces.map((piece): Run => {
      const [{ base, offset: start }] = piece;
      return {
        index: fromLinear({ terms: base.terms, constant: base.constant + start }),
        length: piece[piece.length - 1].offset - start + 1,
        members: piece.map(({ lane, offset }) => [lane, offset - start]),
      };
    });
  });
}
