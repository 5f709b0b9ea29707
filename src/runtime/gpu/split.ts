/** Cuts a launch's grid into boxes that a device can dispatch. */
import type { FormulaInputs } from "../../base/gpu-formulas.ts";

export type Box = NonNullable<FormulaInputs["box"]>;

export function wholeOf(grid: readonly number[]): Box {
  return { first: grid.map(() => 0), last: grid.map((count) => count - 1) };
}

export function extentsOf({ first, last }: Box): number[] {
  return first.map((start, axis) => last[axis] - start + 1);
}

function cut({ first, last }: Box, axis: number, count: number): [Box, Box] {
  return [
    { first, last: last.with(axis, first[axis] + count - 1) },
    { first: first.with(axis, first[axis] + count), last },
  ];
}

/**
 * No box is longer than `groups`, and none has an `excess`: the bytes by which its bindings are too long. Gives
 * undefined if one workgroup alone has some.
 */
export function splitGrid(grid: readonly number[], groups: number, excess: (box: Box) => number): Box[] | undefined {
  const boxes: Box[] = [];
  const pending: Box[] = [wholeOf(grid)];
  for (let box = pending.pop(); box; box = pending.pop()) {
    const extents = extentsOf(box);
    const longAxis = extents.findIndex((extent) => extent > groups);
    if (longAxis >= 0) pending.push(...cut(box, longAxis, groups));
    else if (excess(box) === 0) boxes.push(box);
    else {
      const halvings = extents.flatMap((extent, axis) => (extent > 1 ? [cut(box, axis, extent >> 1)] : []));
      if (halvings.length === 0) return undefined;
      const costs = halvings.map(([one, other]) => excess(one) + excess(other));
      pending.push(...halvings[costs.lastIndexOf(Math.min(...costs))]);
    }
  }
  return boxes;
}
