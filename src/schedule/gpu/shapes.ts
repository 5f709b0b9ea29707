import { isAccess, isFromData, weightOf } from "../../analyze/cost.ts";
import { ELEMENTS } from "../../base/elements.ts";
import { WORD_BYTES } from "../../base/gpu-signature.ts";
import { rangeOfComponent } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Buffer, Stage } from "../../ir/graph.ts";
import { rootsOf } from "../../ir/stages.ts";
import { nodesOf, uses } from "../../ir/traverse.ts";
import { bytesOf, isShortAxis, type Layout, lengthOf, MOST_CHANNELS } from "../axes.ts";
import { contractionOf } from "../contraction.ts";
import { loopedRank } from "../schedule.ts";
import { packingOf } from "./outputs.ts";

/** The points of a stage that one invocation computes. */
export interface Shape {
  /** Short axes, such as the channel, that it computes whole. */
  readonly whole: readonly number[];
  /** The axes that invocations share out, the one that neighbours step along first, and the steps that each takes. */
  readonly long: readonly { readonly axis: number; readonly steps: number }[];
  /** Whether its steps along the first long axis fill whole words of narrow elements. */
  readonly pads: boolean;
  /** Whether it is a tile of a contraction, whose loads come straight from the cache. */
  readonly isContraction: boolean;
  /** The axes in memory, innermost first. */
  readonly order: readonly number[];
}

const LONGEST_RUN = 4;
/** Runs of whole words put neighbours' stores apart, which pays only where they share more narrow loads than this. */
const MOST_LONE_TAPS = 4;
const TALLEST = 4;
const REGISTER_TILE = [4, 8];
/** An invocation takes more rows only while its code stays within this weight. */
const HEAVIEST = 320;

export function bytesOfComponent(stage: Stage, component: number): number {
  return bytesOf(stage.values[component].type, rangeOfComponent(stage, component));
}

export function shapeOf(stage: Stage, layout: Layout, output?: Buffer): Shape {
  const { variables } = stage;
  const packing = output && packingOf(output);
  const looped = layout.order.filter(
    (axis) => axis < loopedRank(stage) && !(stage.kind === "scan" && axis === stage.axis),
  );
  const whole = packing?.channel === undefined ? [] : [packing.channel];
  const channels = (): number => whole.reduce((count, axis) => count * lengthOf(variables[axis]), 1);
  for (const axis of stage.kind === "scatter" || packing ? [] : looped)
    if (
      !(stage.kind === "func" && stage.partialAlong === axis) &&
      channels() * lengthOf(variables[axis]) <= MOST_CHANNELS
    )
      whole.push(axis);
  const axes = looped
    .filter((axis) => !whole.includes(axis))
    .sort((a, b) => Number(b === packing?.axis) - Number(a === packing?.axis));
  const shape = (steps: readonly number[], order = axes): Shape => ({
    whole,
    long: order.map((axis, index) => ({ axis, steps: steps[index] ?? 1 })),
    pads: false,
    isContraction: false,
    order: layout.order,
  });
  // Partial results are few, and each is long work already.
  if (stage.kind !== "func" || stage.partialAlong !== undefined || axes.length === 0) return shape([]);

  const narrowest = Math.min(...stage.values.map((_, component) => bytesOfComponent(stage, component)));
  const pads = output ? (packing?.run ?? 1) > 1 : (narrowest * channels()) % WORD_BYTES !== 0;
  const packedRun = pads ? (packing?.run ?? LONGEST_RUN) : undefined;
  const order = narrowest < WORD_BYTES ? [...whole, ...axes] : layout.order;
  const rows = contractionOf(stage, { ...layout, along: axes[0], across: whole[0], turned: undefined })?.rows;
  if (rows !== undefined) {
    const tiled = shape(REGISTER_TILE.with(0, packedRun ?? REGISTER_TILE[0]), [...new Set([axes[0], rows, ...axes])]);
    return { ...tiled, pads, order, isContraction: true };
  }

  const nodes = nodesOf(rootsOf(stage));
  const isShared = (node: Expr): boolean => whole.every((axis) => !uses(node, variables[axis]));
  const weight = nodes.reduce((total, node) => total + weightOf(node) * (isShared(node) ? 1 : channels()), 2);
  const streams = nodes.filter(
    (node) => isAccess(node) && uses(node, variables[axes[0]]) && !node.args.some(isFromData),
  );
  const gainsFromRun = streams.filter(sharesWords).length > MOST_LONE_TAPS && weight * LONGEST_RUN <= 2 * HEAVIEST;
  const run = packedRun ?? (gainsFromRun ? LONGEST_RUN : 1);
  const isSteady = !nodes.some(({ op }) => op === "loop");
  const tallest = isSteady && axes.length > 1 && !isShortAxis(variables[axes[1]]) ? TALLEST : 1;
  const height = [4, 2].find((each) => each <= tallest && each * run * weight <= HEAVIEST) ?? 1;
  return { ...shape([run, height]), pads, order };
}

/** Whether neighbouring pixels of what a node reads lie in one word. */
function sharesWords(node: Expr): boolean {
  if (node.op === "read") {
    const last = node.buffer.extents.at(-1);
    const channels = last?.op === "const" && last.value <= MOST_CHANNELS ? last.value : 1;
    return (ELEMENTS[node.buffer.element].bytes * channels) % WORD_BYTES !== 0;
  }
  if (node.op !== "call" || node.stage.kind !== "func") return false;
  const channels = node.stage.variables.filter(isShortAxis).reduce((count, each) => count * lengthOf(each), 1);
  return (bytesOfComponent(node.stage, node.component) * channels) % WORD_BYTES !== 0;
}
