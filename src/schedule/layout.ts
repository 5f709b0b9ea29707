import { isAccess, weightOf } from "../analyze/cost.ts";
import { hasBinder } from "../analyze/inner-variables.ts";
import type { Capabilities } from "../base/capabilities.ts";
import { ELEMENTS } from "../base/elements.ts";
import { rangeOfComponent } from "../ir/build.ts";
import type { Call, Expr, Variable } from "../ir/expr.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { narrowestElement, type Range } from "../ir/range.ts";
import { callsOf, rootsOf, stagesOf } from "../ir/stages.ts";
import { nodesOf, readsMemory, uses } from "../ir/traverse.ts";
import { isReal, type Type } from "../ir/types.ts";
import { loopedRank } from "./schedule.ts";

/** How a stage's axes lie in lanes and in memory. */
export interface Layout {
  /** Innermost first. */
  readonly order: readonly number[];
  /** The axis that vectors run along. */
  readonly along?: number;
  readonly lanes: number;
  /** A short axis, such as the channel, that is computed whole in each vector. */
  readonly across?: number;
}

const MOST_CHANNELS = 4;

export function lengthOf({ range }: Variable): number {
  return range.max - range.min + 1;
}

export function isShortAxis(axis: Variable): boolean {
  return lengthOf(axis) <= MOST_CHANNELS;
}

export function bytesOf(type: Type, range: Range): number {
  return ELEMENTS[isReal(type) ? type : narrowestElement(range)].bytes;
}

export function bytesPerPoint(stage: Stage): number {
  return stage.values.reduce(
    (total, { type }, component) => total + bytesOf(type, rangeOfComponent(stage, component)),
    0,
  );
}

/** An output's layout is its buffer's. Each other stage follows its first consumer, so that loads are dense. */
export function chooseLayouts(graph: Graph, target: Capabilities): Map<Stage, Layout> {
  const layouts = new Map<Stage, Layout>();
  const orders = new Map<Stage, number[]>();
  for (const { stage, buffer } of graph.outputs) {
    orders.set(
      stage,
      [...buffer.strides.keys()].sort((a, b) => buffer.strides[a].range.max - buffer.strides[b].range.max),
    );
  }
  const followers = new Set<Stage>();
  for (const stage of stagesOf(graph).reverse()) {
    const layout = layoutOf(
      stage,
      orders.get(stage) as number[],
      graph.outputs.some((each) => each.stage === stage),
      target,
    );
    layouts.set(stage, layout);
    for (const node of callsOf(stage)) {
      const { order, isDense } = orderFor(node, stage, layout);
      if (!orders.has(node.stage) || (isDense && !followers.has(node.stage))) orders.set(node.stage, order);
      if (isDense) followers.add(node.stage);
    }
  }
  return layouts;
}

/** Puts the producer's axes in the order of the consumer's axes that they follow. */
function orderFor(
  { args, stage }: Call,
  consumer: Stage,
  { order, along }: Layout,
): { order: number[]; isDense: boolean } {
  const walked = consumer.kind === "scatter" ? consumer.domain.map((span) => span.variable) : [];
  const leaders = [...walked, ...order.map((axis) => consumer.variables[axis])];
  const innerRank = along === undefined ? -0.5 : leaders.indexOf(consumer.variables[along]) + 0.5;
  const ranks = args.map((at, axis) => {
    const leader = leaders.findIndex((each) => uses(at, each));
    // An axis that a reduction walks, or that data or a constant picks, goes just outside the vector's.
    if (leader < 0 || at.op === "read" || at.op === "call") return innerRank;
    const isPicked =
      readsMemory(at) && at.free.filter((each) => leaders.includes(each) && !isShortAxis(each)).length > 1;
    return isPicked || (isShortAxis(stage.variables[axis]) && !isShortAxis(leaders[leader])) ? innerRank : leader;
  });
  const isDense = along !== undefined && args.some((at) => uses(at, consumer.variables[along]) && !readsMemory(at));
  return { order: [...args.keys()].sort((a, b) => ranks[a] - ranks[b]), isDense };
}

function layoutOf(stage: Stage, wanted: readonly number[], isFixed: boolean, target: Capabilities): Layout {
  const { variables } = stage;
  if (stage.kind === "scatter") {
    const isPrivate = (axis: number): boolean => axis < loopedRank(stage) && lengthOf(variables[axis]) <= 64;
    return { order: [...wanted.filter((axis) => !isPrivate(axis)), ...wanted.filter(isPrivate)], lanes: 1 };
  }
  const free = wanted.filter((axis) => stage.kind !== "scan" || axis !== stage.axis);
  const along = free.find((axis) => !isShortAxis(variables[axis]));
  const across = free.find((axis) => isShortAxis(variables[axis]) && lengthOf(variables[axis]) > 1);
  if (along === undefined) return { order: wanted, across, lanes: 1 };
  // A scan along the innermost axis runs down several lines at once, which then lie side by side.
  const inner = wanted.filter(
    (axis) => axis === along || (axis === across && wanted.indexOf(axis) < wanted.indexOf(along)),
  );
  const order = isFixed ? wanted : [...inner, ...wanted.filter((axis) => !inner.includes(axis))];
  const lanes = lanesFor(stage, across === undefined ? 1 : lengthOf(variables[across]), target);
  return { order, along, across, lanes: Math.min(lanes, 2 ** Math.floor(Math.log2(lengthOf(variables[along])))) };
}

/** Past this many instructions in a loop's body, more lanes only make more code. */
const LONGEST_BODY = 600;

/** Enough lanes to fill a register with the narrowest values, and few enough to keep loops' state in registers. */
function lanesFor(stage: Stage, channels: number, { vectorBytes, vectorRegisters }: Capabilities): number {
  const nodes = nodesOf(rootsOf(stage));
  const sizeOf = ({ type, range }: Expr): number => bytesOf(type, range);
  const narrowest = Math.min(...[...stage.values, ...nodes.filter(isAccess)].map(sizeOf));
  const carried = nodes.filter(({ op, args }) => op === "pick" && hasBinder(args[0])).map(({ args }) => args[0]);
  const stateBytes = Math.max(
    0,
    ...carried.map((tuple) =>
      (tuple.op === "loop" ? tuple.state : tuple.args.slice(2)).reduce(
        (total, each) => total + Math.min(sizeOf(each), 4),
        0,
      ),
    ),
  );
  const body = nodes.reduce((total, node) => total + weightOf(node) * (node.type === "bool" ? 1 : sizeOf(node)), 0);
  let lanes = Math.max(vectorBytes / narrowest, stage.kind === "scan" ? vectorBytes : vectorBytes / 2);
  const isCrowded = (): boolean =>
    (lanes * channels * stateBytes) / vectorBytes > 0.6 * vectorRegisters ||
    (lanes * channels * body) / vectorBytes > LONGEST_BODY;
  while (lanes > vectorBytes / 4 && isCrowded()) lanes /= 2;
  return lanes;
}
