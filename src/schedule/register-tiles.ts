import { isAccess, isFromData } from "../analyze/cost.ts";
import { hasBinder } from "../analyze/inner-variables.ts";
import { laneBytesOf, laneWorkOf } from "../analyze/lane-work.ts";
import { type Family, shiftsAlong } from "../analyze/shifts.ts";
import { isPowerOfTwo } from "../base/arithmetic.ts";
import type { Capabilities } from "../base/capabilities.ts";
import type { Expr } from "../ir/expr.ts";
import type { Stage } from "../ir/graph.ts";
import { holding, nodesOf, readsMemory, uses } from "../ir/traverse.ts";
import { bytesPerPoint, channelsOf, type Layout, lengthOf, rowsOf } from "./axes.ts";

/** How many rows a stencil takes at a time, and the work that then falls to one point. */
export interface RegisterTile {
  readonly rows: number;
  readonly work: number;
  /** How much less that is than with one row at a time. */
  readonly saving: number;
}

/** Two rows would stream too little memory at once. */
const HEIGHTS = [4, 8];
/** What loading and storing a register cost, in arithmetic instructions. */
const [LOAD_WORK, STORE_WORK] = [2, 5];
/** More rows make more code, so each doubling must save this share of the work. */
const LEAST_SAVING = 0.1;
const MOST_NODES = 700;
const MOST_PLANES = 64;

const isLong = holding("elementary");

/** Whether a stage is straight-line arithmetic on dense loads, so that its work is easy to count. */
export function isStencil(stage: Stage, layout: Layout): boolean {
  const { kind, values } = stage;
  if (kind !== "func" || layout.along === undefined || layout.turned || values.some(hasBinder)) return false;
  return !values.some(isLong) && nodesOf(values).every((node) => !isAccess(node) || !node.args.some(isFromData));
}

/** The best tile for a stencil. Each row after the first computes only what the rows above it have not. */
export function registerTileOf(stage: Stage, layout: Layout, target: Capabilities): RegisterTile {
  const channel = stage.variables[layout.across ?? -1];
  const shareOf = (node: Expr): number => (channel && !uses(node, channel) ? 1 / channelsOf(stage, layout) : 1);
  const nodes = nodesOf(stage.values, readsMemory);
  // A load is widened for its users.
  const widths = new Map<Expr, number>();
  for (const user of nodes)
    for (const load of user.args.filter(isAccess)) widths.set(load, Math.max(laneBytesOf(user), laneBytesOf(load)));
  const workOf = (node: Expr): number =>
    (isAccess(node) ? LOAD_WORK * (widths.get(node) ?? laneBytesOf(node)) : laneWorkOf(node)) * shareOf(node);
  const single = nodes.reduce((total, node) => total + workOf(node), STORE_WORK * bytesPerPoint(stage));
  let best = { rows: 1, work: single, saving: 0 };
  const axis = rowsOf(stage, layout);
  const isPlane = stage.variables.every(
    (each, at) => at === axis || at === layout.along || lengthOf(each) <= MOST_PLANES,
  );
  if (axis === undefined || axis === layout.along || !isPlane) return best;

  const shifts = shiftsAlong(stage.variables[axis], stage.values);
  const families = new Set(nodes.flatMap((node) => shifts.get(node)?.family ?? []));
  // A value waits in a register from the row that first needs it to the row that needs it last.
  const oldest = new Map<Family, number>();
  for (const family of families) {
    for (const { family: used, steps } of newestOf(family).node.args.flatMap((arg) => shifts.get(arg) ?? []))
      oldest.set(used, Math.min(steps, oldest.get(used) ?? Infinity));
  }
  const narrowest = Math.min(...stage.values.map(laneBytesOf));
  let [registers, bytes] = [0, 0];
  for (const family of families) {
    const { node, steps } = newestOf(family);
    const waiting = steps - (oldest.get(family) ?? steps);
    registers += waiting * Math.max((laneBytesOf(node) * shareOf(node)) / narrowest, 1);
    bytes += waiting * laneBytesOf(node) * shareOf(node);
  }
  const spilling = Math.max(1 - (0.75 * target.vectorRegisters) / registers, 0) * bytes * LOAD_WORK;
  for (const rows of HEIGHTS) {
    let [work, size] = [single + spilling, 0];
    for (const { members } of families) {
      const count = new Set(
        [...members.keys()].flatMap((steps) => Array.from({ length: rows }, (_, row) => steps + row)),
      ).size;
      work -= (members.size - count / rows) * workOf(members.values().next().value as Expr);
      size += count;
    }
    if (size <= MOST_NODES && work < (1 - LEAST_SAVING) * best.work) best = { rows, work, saving: single - work };
  }
  return best;
}

/** The rows of a tile are enough work to have in flight, so each is only as wide as its narrowest stream needs. */
export function withHeight(stage: Stage, layout: Layout, height: number | undefined, target: Capabilities): Layout {
  if (height === undefined || layout.turned) return layout;
  const hasShorts = nodesOf(stage.values, readsMemory).some((node) => !isAccess(node) && laneBytesOf(node) === 2);
  const narrowest = Math.min(...stage.values.map(laneBytesOf), hasShorts ? 2 : Infinity);
  const channels = channelsOf(stage, layout);
  const full = target.vectorBytes / narrowest / (isPowerOfTwo(channels) ? channels : 1);
  return { ...layout, height, lanes: Math.min(layout.lanes, Math.max(full, 4)) };
}

function newestOf({ members }: Family): { readonly node: Expr; readonly steps: number } {
  const steps = Math.max(...members.keys());
  return { node: members.get(steps) as Expr, steps };
}
