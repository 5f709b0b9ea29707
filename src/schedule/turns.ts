import { isAccess, isFromData } from "../analyze/cost.ts";
import { hasBinder } from "../analyze/inner-variables.ts";
import { nextPowerOfTwo } from "../base/arithmetic.ts";
import type { Capabilities } from "../base/capabilities.ts";
import { unique } from "../base/collections.ts";
import type { Call, Expr, Read } from "../ir/expr.ts";
import type { Stage } from "../ir/graph.ts";
import { callsOf, producersOf, rootsOf } from "../ir/stages.ts";
import { nodesOf, uses } from "../ir/traverse.ts";
import { bytesPerPoint, channelsOf, isBandAxis, isShortAxis, type Layout, orderOf } from "./axes.ts";
import type { Wrapper } from "./schedule.ts";

// Where vectors along a stage's own axis would load lane by lane, data is transposed in blocks instead.

type Layouts = ReadonlyMap<Stage, Layout>;

const SHIFTING: ReadonlySet<string> = new Set(["var", "add", "sub", "neg", "min", "max"]);

/** The stage's axis that a coordinate follows step by step. */
function axisFollowedBy(at: Expr | undefined, { variables }: Stage): number | undefined {
  const follows = at?.free.length === 1 && nodesOf([at]).every(({ op, free }) => free.length === 0 || SHIFTING.has(op));
  return follows && variables.includes(at.free[0]) ? variables.indexOf(at.free[0]) : undefined;
}

/** The loads that vary along a stage's vectors, each with the axis along which it is dense. */
function vectorLoadsOf(stage: Stage, layouts: Layouts): { load: Call | Read; dense?: number }[] {
  const { along } = layouts.get(stage) as Layout;
  const loads = nodesOf(rootsOf(stage)).filter(
    (node) => along !== undefined && isAccess(node) && uses(node, stage.variables[along]),
  );
  return (loads as (Call | Read)[]).map((load) => {
    const axes = load.op === "call" ? (layouts.get(load.stage) as Layout).order : orderOf(load.buffer);
    const isLong = (at: Expr): boolean => at.free.some((each) => !isShortAxis(each) && !isBandAxis(each));
    return { load, dense: axisFollowedBy(axes.map((axis) => load.args[axis]).find(isLong), stage) };
  });
}

export function withTurns(plain: Layouts, target: Capabilities): Map<Stage, Layout> {
  const layouts = new Map(plain);
  for (const [stage, layout] of plain) {
    if (stage.kind !== "func" || layouts.get(stage) !== layout) continue;
    if (stage.values.some(hasBinder)) {
      for (const [each, turned] of turnResampler(stage, plain, target)) layouts.set(each, turned);
      continue;
    }
    const [axis, ...others] = unique(vectorLoadsOf(stage, plain).map(({ dense }) => dense));
    if (axis === undefined || axis === layout.along || others.length > 0) continue;
    const lanes = bytesPerPoint(stage) * channelsOf(stage, layout) > 2 ? target.vectorBytes / 4 : 8;
    layouts.set(stage, { ...layout, lanes, turned: { axis, lanes } });
  }
  return layouts;
}

/**
 * A filter along rows whose taps start where data says, as in resizing, gathers every tap. If its source is stored
 * with a few rows side by side, each tap is a plain load across those rows. Returns both stages' layouts.
 */
function turnResampler(
  stage: Stage,
  layouts: Layouts,
  { vectorBytes, vectorRegisters }: Capabilities,
): [Stage, Layout][] {
  const layout = layouts.get(stage) as Layout;
  const isTap = ({ args, free }: Call): boolean =>
    args.some((at) => isFromData(at) && uses(at, stage.variables[layout.along as number])) &&
    free.some((each) => !stage.variables.includes(each));
  const [tap, ...others] = layout.along === undefined ? [] : callsOf(stage).filter(isTap);
  if (!tap || others.length > 0 || tap.stage.kind !== "func") return [];
  const source = layouts.get(tap.stage) as Layout;
  const sourceRows = source.order.find((axis) => axis !== source.along && axis !== source.across);
  const rows = sourceRows === undefined ? undefined : axisFollowedBy(tap.args[sourceRows], stage);
  const isOnlyReader = [...layouts.keys()].every((each) => each === stage || !producersOf(each).includes(tap.stage));
  if (
    rows === undefined ||
    rows === layout.along ||
    rows === layout.across ||
    isShortAxis(stage.variables[rows]) ||
    !isOnlyReader
  )
    return [];
  if (source.along === undefined || uses(tap.args[source.along], stage.variables[rows])) return [];

  const full = vectorBytes / 4;
  // Every column of the block keeps its sums in registers, and a quarter of those is left for the taps.
  const columns = Math.floor((0.75 * vectorRegisters) / (channelsOf(stage, layout) * stage.values.length));
  const lanes = Math.min(Math.max(nextPowerOfTwo(columns + 1) / 2, 2), full);
  const order = [sourceRows as number, ...source.order.filter((axis) => axis !== sourceRows)];
  const blocks = isCopy(tap.stage) ? { lanes: full, turned: { axis: sourceRows as number, lanes: full } } : {};
  return [
    [stage, { ...layout, lanes, turned: { axis: rows, lanes: full } }],
    [tap.stage, { ...source, order, ...blocks }],
  ];
}

export function isCopy({ kind, values }: Stage): boolean {
  return kind === "func" && values.every(isAccess);
}

/** Narrower vectors are as quickly stored lane by lane as transposed in a pass of their own. */
const NARROWEST_TURNED_BYTES = 32;

/**
 * A scan along rows runs down several at once, so it gets a transposed copy of whatever lies in plain rows. So does
 * a resampler, where vectors are wide.
 */
export function turnedCopies(layouts: Layouts, target: Capabilities, nameFor: (wanted: string) => string): Wrapper[] {
  const isAcross = ({ order, along, across }: Layout): boolean => order[0] !== along && order[0] !== across;
  const crossingLoadsOf = (stage: Stage): (Call | Read)[] => {
    if (stage.kind === "scan")
      return vectorLoadsOf(stage, layouts).flatMap(({ load, dense }) => (dense === stage.axis ? load : []));
    if (!layouts.get(stage)?.turned || target.vectorBytes < NARROWEST_TURNED_BYTES) return [];
    return callsOf(stage).filter((tap) => isAcross(layouts.get(tap.stage) as Layout) && !isCopy(tap.stage));
  };
  return [...layouts.keys()].flatMap((stage) => {
    const sources = new Map(
      crossingLoadsOf(stage).map((load) => [load.op === "call" ? load.stage : load.buffer, load.op]),
    );
    return [...sources].map(([{ name }, op]) => ({
      name: nameFor(`${name}.turned`),
      of: op === "call" ? { stage: name } : { input: name },
      consumers: [stage.name],
    }));
  });
}
