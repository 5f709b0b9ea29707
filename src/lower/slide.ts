import { directionOf } from "../analyze/direction.ts";
import type { Box } from "../analyze/regions.ts";
import { add, eq, max, select, sub } from "../ir/build.ts";
import type { Span, Stage } from "../ir/graph.ts";
import { substitute, uses } from "../ir/traverse.ts";
import { loopedRank } from "../schedule/schedule.ts";
import { simplify } from "../simplify/simplify.ts";

/**
 * The part of `box` that the loop's previous iteration has not already computed, which may be empty: the rows
 * `y - 1` to `y + 1` become the row `y + 1`, after the first time round. A box that does anything but move forwards
 * along one axis is left whole.
 */
export function slide(stage: Stage, box: Box, { variable, from }: Span): Box {
  const moving = box.filter((interval) => uses(interval.min, variable) || uses(interval.max, variable));
  const axis = box.indexOf(moving[0]);
  if (moving.length !== 1 || axis >= loopedRank(stage)) return box;
  const { min: first, max: last } = box[axis];
  if (!(directionOf(first, variable) >= 0 && directionOf(last, variable) >= 0)) return box;
  const fresh = add(substitute(last, [variable], [sub(variable, 1)]), 1);
  return box.with(axis, { min: simplify(select(eq(variable, from), first, max(first, fresh))), max: last });
}
