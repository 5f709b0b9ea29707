import { isAccess, isFromData, weightOf } from "../analyze/cost.ts";
import { isPowerOfTwo } from "../base/arithmetic.ts";
import type { Capabilities } from "../base/capabilities.ts";
import type { Call, Expr, Variable } from "../ir/expr.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { isElementary } from "../ir/operators.ts";
import { callsOf, rootsOf, stagesOf } from "../ir/stages.ts";
import { nodesOf, readsMemory, uses } from "../ir/traverse.ts";
import { coefficientOf, linearOf } from "../simplify/linear.ts";
import { bytesOf, isBandAxis, isShortAxis, type Layout, lengthOf, MOST_CHANNELS, orderOf } from "./axes.ts";
import { loopedRank } from "./schedule.ts";
import { withTurns } from "./turns.ts";

/** An output's layout is its buffer's. Each other stage follows its first consumer, so that loads are dense. */
export function chooseLayouts(graph: Graph, target: Capabilities): Map<Stage, Layout> {
  const layouts = new Map<Stage, Layout>();
  const orders = new Map<Stage, number[]>();
  for (const { stage, buffer } of graph.outputs) {
    orders.set(stage, orderOf(buffer));
  }
  const outputs = new Set(orders.keys());
  const followers = new Set<Stage>();
  for (const stage of stagesOf(graph).reverse()) {
    const layout = layoutOf(stage, orders.get(stage) as number[], outputs.has(stage), target);
    layouts.set(stage, layout);
    for (const node of callsOf(stage).filter((each) => !outputs.has(each.stage))) {
      const { order, isDense } = orderFor(node, stage, layout, target);
      if (!orders.has(node.stage) || (isDense && !followers.has(node.stage))) orders.set(node.stage, order);
      if (isDense) followers.add(node.stage);
    }
  }
  return withTurns(layouts, target);
}

/** Puts the producer's axes in the order of the consumer's axes that they follow. */
function orderFor(
  { args, stage }: Call,
  consumer: Stage,
  { order, along }: Layout,
  target: Capabilities,
): { order: number[]; isDense: boolean } {
  const walked = consumer.kind === "scatter" ? consumer.domain.map((span) => span.variable) : [];
  const leaders = [...walked, ...order.map((axis) => consumer.variables[axis])];
  const innerRank = along === undefined ? -0.5 : leaders.indexOf(consumer.variables[along]) + 0.5;
  // Where many lanes share a cell of a coarse grid, a permute picks from the cell's few entries.
  const isCoarse = (at: Expr): boolean =>
    along !== undefined &&
    linearOf(at).terms.some(
      ([
        {
          op,
          args: [dividend, divisor],
        },
      ]) => op === "div" && dividend === consumer.variables[along] && divisor.range.min >= target.vectorBytes / 8,
    );
  const isCellTable = (axis: number): boolean =>
    args.some(isCoarse) && 8 * (args[axis].range.max - args[axis].range.min + 1) <= (target.permutes?.reach ?? 0);
  const ranks = args.map((at, axis) => {
    const leader = leaders.findIndex((each) => uses(at, each));
    // An axis that a reduction walks, or that data or a constant picks, goes just outside the vector's.
    // One that a gather can fetch in one piece goes innermost.
    const isBand = (isBandAxis(stage.variables[axis]) || isCellTable(axis)) && args.length > 1 && readsMemory(at);
    const isFetchedWhole = isShortAxis(stage.variables[axis]) && args.some(isFromData);
    const apart = isBand || isFetchedWhole ? -1 : innerRank;
    if (leader < 0 || at.op === "read" || at.op === "call") return apart;
    const isPicked =
      readsMemory(at) && at.free.filter((each) => leaders.includes(each) && !isShortAxis(each)).length > 1;
    return isPicked || (isShortAxis(stage.variables[axis]) && !isShortAxis(leaders[leader])) ? apart : leader;
  });
  const isDense = along !== undefined && args.some((at) => uses(at, consumer.variables[along]) && !readsMemory(at));
  return { order: [...args.keys()].sort((a, b) => ranks[a] - ranks[b]), isDense };
}

function layoutOf(stage: Stage, asked: readonly number[], isFixed: boolean, target: Capabilities): Layout {
  const { variables } = stage;
  const partial = stage.kind === "func" ? stage.partialAlong : undefined;
  const wanted = partial === undefined ? asked : [partial, ...asked.filter((axis) => axis !== partial)];
  if (stage.kind === "scatter") {
    const isPrivate = (axis: number): boolean => axis < loopedRank(stage) && lengthOf(variables[axis]) <= 64;
    const order = [...wanted.filter((axis) => !isPrivate(axis)), ...wanted.filter(isPrivate)];
    const along = order.find((axis) => axis < loopedRank(stage) && !isPrivate(axis));
    return along === undefined ? { order, lanes: 1 } : { order, along, lanes: target.vectorBytes };
  }
  const free = wanted.filter((axis) => stage.kind !== "scan" || axis !== stage.axis);
  const band = free.length > 1 && isBandAxis(variables[free[0]]) && !isFixed ? free[0] : undefined;
  const along = free.find((axis) => axis !== band && !isShortAxis(variables[axis]));
  const across = band ?? free.find((axis) => isChannel(variables[axis], stage));
  if (along === undefined) return { order: wanted, across, lanes: 1 };
  // A scan along the innermost axis runs down several lines at once, which then lie side by side.
  const inner = wanted.filter(
    (axis) => axis === along || (axis === across && wanted.indexOf(axis) < wanted.indexOf(along)),
  );
  const order = isFixed ? wanted : [...inner, ...wanted.filter((axis) => !inner.includes(axis))];
  const lanes = lanesFor(stage, across === undefined ? undefined : variables[across], target);
  return { order, along, across, lanes: Math.min(lanes, 2 ** Math.floor(Math.log2(lengthOf(variables[along])))) };
}

/** A short axis is a channel unless it is an offset along some other axis. */
function isChannel(axis: Variable, stage: Stage): boolean {
  const isOffset = (at: Expr): boolean =>
    at.free.length > 1 && coefficientOf(linearOf(at), axis) !== 0 && !readsMemory(at);
  return isShortAxis(axis) && lengthOf(axis) > 1 && !callsOf(stage).some(({ args }) => args.some(isOffset));
}

/** Past this many instructions in a loop's body for each register, more lanes only make more code. */
const LONGEST_BODY = 45;

/** A scan along rows keeps whole lines, and more of them than this would not stay in cache. */
const MOST_LINES = 32;

/** The share of the registers that loops' state may take. */
const STATE_SHARE = 0.7;

/** Enough lanes to fill a register with the narrowest values, and few enough to keep loops' state in registers. */
function lanesFor(stage: Stage, across: Variable | undefined, { vectorBytes, vectorRegisters }: Capabilities): number {
  const nodes = nodesOf(stage.kind === "func" ? stage.values : rootsOf(stage));
  const channels = across ? lengthOf(across) : 1;
  const sizeOf = ({ type, range }: Expr): number => Math.min(bytesOf(type, range), type === "int" ? 4 : 8);
  /** A node's bytes for each step along the vector. */
  const widthOf = (node: Expr, owner = node): number => sizeOf(node) * (across && uses(owner, across) ? channels : 1);
  const streams = nodes.filter((node) => isAccess(node) && !node.args.some(isFromData));
  const narrowest = Math.min(...[...stage.values, ...streams].map(sizeOf));
  const stateOf = (tuple: Expr): number =>
    (tuple.op === "loop" ? tuple.state : tuple.args.slice(2)).reduce((total, each) => total + widthOf(each, tuple), 0);
  const state = Math.max(0, ...nodes.filter(({ type }) => type === "tuple").map(stateOf));
  // A gather's instructions go by its lanes, however narrow they are.
  const body = nodes.reduce(
    (total, node) => total + weightOf(node) * (isAccess(node) && !streams.includes(node) ? 8 : widthOf(node)),
    0,
  );

  // Recurrences and polynomials wait on their last step, so they need several registers in flight.
  const waits = stage.kind === "scan" || state > 0 || nodes.some(({ op, free }) => isElementary(op) && free.length > 0);
  let lanes =
    Math.max(
      vectorBytes / narrowest,
      waits
        ? stage.kind === "scan" && stage.axis === 0
          ? Math.min(vectorBytes, MOST_LINES)
          : vectorBytes
        : vectorBytes / 2,
    ) / (isPowerOfTwo(channels) ? channels : 1);
  // A sum keeps two pipes busy only with eight registers under way.
  // A rounded filter, which keeps a real sum in reserve beside its integer one, only loses by that.
  const sums = new Set(nodes.flatMap(({ op, args }) => (op === "reduce" ? args[2].type === "int" : [])));
  if (sums.size === 1) lanes *= 2;
  const least = channels > MOST_CHANNELS ? 2 : vectorBytes / 4;
  const isCrowded = (): boolean =>
    lanes * state > STATE_SHARE * vectorRegisters * vectorBytes ||
    lanes * body > LONGEST_BODY * vectorRegisters * vectorBytes;
  while (lanes > least && isCrowded()) lanes /= 2;
  const isTakenApart = streams.some((node) => !across || !uses(node, across));
  return Math.max(
    lanes,
    least,
    isTakenApart && !isCrowded() && state === 0 && channels <= MOST_CHANNELS ? vectorBytes / Math.max(narrowest, 2) : 0,
  );
}
