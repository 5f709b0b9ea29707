import { isAccess } from "../analyze/cost.ts";
import { nextPowerOfTwo } from "../base/arithmetic.ts";
import type { Capabilities } from "../base/capabilities.ts";
import type { Expr, Read, Variable } from "../ir/expr.ts";
import type { Stage } from "../ir/graph.ts";
import { nodesOf, uses } from "../ir/traverse.ts";
import { bytesPerPoint, isShortAxis, type Layout, lengthOf } from "./axes.ts";
import { cut, outerName, PIECES_PER_THREAD, plainSchedule } from "./entries.ts";
import {
  axisNames,
  inputAxisName,
  type Level,
  type LoopSchedule,
  type Schedule,
  type StageSchedule,
} from "./schedule.ts";

/** A sum of products, such as a matrix product, where a tile of results in registers shares its loads. */
export interface Contraction {
  readonly stage: Stage;
  readonly layout: Layout;
  /** The axis that the tile spans beside the vector's. */
  readonly rows: number;
  /** The vector loads that all of the tile's rows share. */
  readonly shared: readonly Expr[];
}

export function contractionOf(stage: Stage, layout: Layout): Contraction | undefined {
  const { order, along, across } = layout;
  if (stage.kind !== "func" || along === undefined || across !== undefined || layout.turned) return undefined;
  const sums = nodesOf(stage.values).filter((node) => node.op === "reduce");
  const loads = sums.flatMap((sum) =>
    nodesOf(sum.args.slice(2)).filter((node) => isAccess(node) && uses(node, sum.variable)),
  );
  const isVector = (load: Expr): boolean => uses(load, stage.variables[along]);
  for (const rows of order) {
    const row = stage.variables[rows];
    if (rows === along || isShortAxis(row)) continue;
    const shared = loads.filter((load) => isVector(load) && !uses(load, row));
    if (shared.length > 0 && loads.some((load) => !isVector(load) && uses(load, row)))
      return { stage, layout, rows, shared };
  }
  return undefined;
}

/** A register tile is this many vectors wide, and as tall as the registers allow beside its operands. */
const TILE_VECTORS = 2;
const OPERAND_REGISTERS = 4;
const TALLEST_TILE = 8;
const TILES_PER_PANEL = 4;
const SHORTEST_BAND = 48;
const BLOCK = "panel#band";

/**
 * Computes a tile of rows by vectors in registers. An input that the rows share, and whose own rows lie far apart,
 * is copied a panel at a time, since walking down it would miss the cache at every step.
 */
export function scheduleContraction(
  { stage, layout, rows, shared }: Contraction,
  target: Capabilities,
  nameFor: (wanted: string) => string,
): Schedule {
  const names = axisNames(stage);
  const along = layout.along as number;
  const widest = nextPowerOfTwo((TILE_VECTORS * target.vectorBytes) / Math.max(bytesPerPoint(stage), 4));
  const lanes = Math.min(widest, nextPowerOfTwo(lengthOf(stage.variables[along]) + 1) / 2);
  const height = Math.min(Math.floor((target.vectorRegisters - OPERAND_REGISTERS) / TILE_VECTORS), TALLEST_TILE);
  const plain = plainSchedule(stage, { ...layout, lanes }, "root");
  const outer = plain.loops.filter(({ name, kind }) => kind !== "vector" && name !== names[rows]);
  const tile: LoopSchedule[] = [
    { name: names[rows], kind: "vector", lanes: height },
    { name: names[along], kind: "vector", lanes },
  ];
  const tiled = { ...plain, loops: [...outer, ...tile] };

  const isSparse = (load: Expr): load is Read =>
    load.op === "read" && load.buffer.strides.some(({ op }) => op !== "const");
  const sparse = [...new Map(shared.filter(isSparse).map((load) => [load.buffer, load])).values()];
  if (sparse.length === 0) {
    const size = { factor: outer.length > 0 ? 1 : 4 * height, piecesPerThread: PIECES_PER_THREAD };
    return { wrappers: [], stages: { [stage.name]: cut(tiled, tiled.loops[0].name, "parallel", size) } };
  }
  const level = { stage: stage.name, loop: BLOCK };
  const wrappers = sparse.map(({ buffer }) => ({
    name: nameFor(`${buffer.name}.panel`),
    of: { input: buffer.name },
    consumers: [stage.name],
  }));
  const panels = sparse.map((load, index) => [
    wrappers[index].name,
    panelOf(load, stage.variables[along], lanes, level),
  ]);
  const [columns, bands] = [along, rows].map((axis) => outerName(names[axis]));
  const paneled = cut(tiled, names[along], "serial", { factor: TILES_PER_PANEL * lanes });
  // Where there are fewer panels than threads, each thread copies one for its own band of rows.
  const banded = cut(paneled, names[rows], "serial", { factor: SHORTEST_BAND, piecesPerThread: 1, within: columns });
  const entry: StageSchedule = {
    ...banded,
    steps: [...banded.steps, { fuse: [columns, bands], into: BLOCK }],
    loops: [{ name: BLOCK, kind: "parallel" }, ...banded.loops.slice(2)],
  };
  return { wrappers, stages: Object.fromEntries([...panels, [stage.name, entry]]) };
}

/** The copy's innermost axis is the one that the consumer's vectors run along. */
function panelOf({ args }: Read, along: Variable, lanes: number, level: Level): StageSchedule {
  const rank = (axis: number): number => Number(uses(args[axis], along));
  const storage = [...args.keys()]
    .reverse()
    .sort((a, b) => rank(b) - rank(a))
    .map(inputAxisName);
  const loops = storage.map(
    (name, index): LoopSchedule => (index === 0 ? { name, kind: "vector", lanes } : { name, kind: "serial" }),
  );
  return { computeAt: level, storeAt: level, steps: [], loops: loops.reverse(), storage };
}
