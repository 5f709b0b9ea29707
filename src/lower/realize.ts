import { boundsIn, type Interval } from "../analyze/bounds.ts";
import {
  addFootprints,
  type Box,
  boxOfOutput,
  computedBox,
  regionsOf,
  scopeOf,
  withSpans,
} from "../analyze/regions.ts";
import { times } from "../base/collections.ts";
import { add, bool, int, le, max, min, variable } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import type { Func, Graph, Scan, Stage } from "../ir/graph.ts";
import { producersOf, stagesOf } from "../ir/stages.ts";
import { block, branch, type Program, rewriteStatement, type Statement, serialLoop } from "../ir/statement.ts";
import { holding, substituter } from "../ir/traverse.ts";
import { inWholeSteps } from "../schedule/gpu/tiles.ts";
import {
  axisNames,
  isForGpu,
  isSameLevel,
  type Level,
  levelsAround,
  type Schedule,
  type Split,
  splitAlong,
} from "../schedule/schedule.ts";
import { simplify } from "../simplify/simplify.ts";
import { fillBins } from "./bins.ts";
import { fillBinsAtomically } from "./gpu/atomic-bins.ts";
import { reduceInTrees } from "./gpu/trees.ts";
import { type LoopNest, loopNestOf, type ScheduledLoop } from "./loops.ts";
import { Memory } from "./memory.ts";
import { computePoint } from "./point.ts";
import { slide } from "./slide.ts";
import { type Allocation, allocate, allocationFor, ringFor } from "./storage.ts";

/** Builds the loop nests of a graph with no inlined stages, each stage's inside its consumers' as scheduled. */
export function realize(graph: Graph, schedule: Schedule, threads: Expr): Program {
  const memory = new Memory(graph.outputs);
  const stages = stagesOf(graph);
  const outputs = new Set(graph.outputs.map(({ stage }) => stage));
  const around = new Map(stages.map((stage) => [stage, levelsAround(schedule, schedule.stages[stage.name].computeAt)]));
  const storedBoxes = new Map<Stage, Box>();
  const allocations = new Map<Stage, Allocation>();

  /** Puts before `rest` the stages that belong at `level`. `seed` gives what the owner of the level reads. */
  function atLevel(level: Level, seed: () => Map<Stage, Box>, rest: () => Statement, loop?: ScheduledLoop): Statement {
    const inside = stages.filter((stage) => around.get(stage)?.some((each) => isSameLevel(each, level)));
    const placed = (where: "computeAt" | "storeAt"): Stage[] =>
      inside.filter((stage) => isSameLevel(schedule.stages[stage.name][where], level));
    const [computed, stored] = [placed("computeAt"), placed("storeAt").filter((stage) => !outputs.has(stage))];
    if (computed.length + stored.length === 0) return rest();

    const boxes = seed();
    for (const stage of inside.toReversed()) {
      const needed = computedBox(stage, boxes.get(stage) as Box);
      const box = level !== "root" && isForGpu(schedule.stages[stage.name]) ? tileBox(stage, needed) : needed;
      boxes.set(stage, box);
      addFootprints(stage, scopeOf(stage, box), boxes);
    }
    for (const stage of stored) storedBoxes.set(stage, boxes.get(stage) as Box);
    const producers = computed.map((stage) => {
      const box = boxes.get(stage) as Box;
      if (!outputs.has(stage)) layOut(stage, box);
      if (!loop || stored.includes(stage) || outputs.has(stage)) return produce(stage, box);
      const fresh = slide(stage, box, loop);
      const moved = fresh.find((interval, axis) => interval !== box[axis]);
      return branch(moved ? simplify(le(moved.min, moved.max)) : bool(true), produce(stage, fresh));
    });
    const body = block([...producers, rest()]);
    return stored.reduceRight((inner, stage) => allocate(allocations.get(stage) as Allocation, inner), body);
  }

  function tileBox(stage: Stage, needed: Box): Box {
    const stepsAlong = (axis: number): Pick<Split, "factor" | "pads"> =>
      splitAlong(schedule.stages[stage.name], axisNames(stage)[axis]) ?? { factor: 1 };
    return inWholeSteps(stage, needed, stepsAlong, regionsOf(graph).get(stage) as Box);
  }

  /** A padded tile may start before the stage's region, whose first point then stands in. */
  function heldToRegion(stage: Stage, nest: LoopNest): LoopNest {
    const entry = schedule.stages[stage.name];
    const mayStray = (axis: number): boolean =>
      entry.computeAt !== "root" &&
      splitAlong(entry, axisNames(stage)[axis])?.pads === true &&
      producersOf(stage).length === 0;
    const held = (at: Expr, axis: number): Expr => simplify(max(at, (regionsOf(graph).get(stage) as Box)[axis].min));
    return { ...nest, coordinates: nest.coordinates.map((at, axis) => (mayStray(axis) ? held(at, axis) : at)) };
  }

  /** Waits until the stage's own level, since only the box that is live there shows how long a ring must be. */
  function layOut(stage: Stage, live: Box): void {
    const entry = schedule.stages[stage.name];
    const ring = entry.fold === undefined ? undefined : ringFor(live[axisNames(stage).indexOf(entry.fold)]);
    const allocation = allocationFor(stage, entry, storedBoxes.get(stage) as Box, ring);
    allocations.set(stage, allocation);
    memory.place(stage, allocation);
  }

  function produce(stage: Stage, box: Box): Statement {
    const entry = schedule.stages[stage.name];
    const nest = heldToRegion(stage, loopNestOf(stage, entry, box, threads));
    if (stage.kind === "scatter" && entry.team) return fillBinsAtomically(stage, entry, box, nest, memory);
    const recurrence = stage.kind === "scan" ? axisNames(stage)[stage.axis] : undefined;
    const isFirst = variable("first", "bool");
    const from = (depth: number): Statement => {
      const loop = nest.loops[depth];
      if (stage.kind === "scatter" && (!loop || loop.kind === "vector"))
        return fillBins(stage, box, nest.coordinates, memory, loop);
      if (!loop) {
        const point = computePoint(stage as Func | Scan, nest, isFirst, memory);
        return entry.team ? reduceInTrees(point, entry.team) : point;
      }
      const footprints = (): Map<Stage, Box> => {
        const boxes = new Map<Stage, Box>();
        addFootprints(stage, scopeOf(stage, boxInside(nest, depth, box)), boxes);
        return boxes;
      };
      const slides = loop.kind === "serial" ? loop : undefined;
      const body = atLevel({ stage: stage.name, loop: loop.name }, footprints, () => from(depth + 1), slides);
      return loop.name === recurrence ? peelFirst(loop, isFirst, body) : makeLoop(loop, body);
    };
    return block([from(0)], stage.name);
  }

  const wholeOutputs = (): Map<Stage, Box> => new Map(graph.outputs.map((each) => [each.stage, boxOfOutput(each)]));
  const loops = atLevel("root", wholeOutputs, () => block([]));
  // Sizes and bounds may hold elementary functions too.
  const [flatten, isUnflat] = [memory.flattener(new Map()), holding("elementary", "read")];
  return {
    body: rewriteStatement(loops, (root) => (isUnflat(root) ? flatten(root) : root)),
    addresses: memory.addresses,
  };
}

/** The part of `box` that one iteration of the loop at `depth` covers. */
function boxInside({ loops, coordinates, pieceInside }: LoopNest, depth: number, box: Box): Box {
  const bound = boundsIn(withSpans(new Map(), loops.slice(depth + 1)));
  return box.map((whole, axis): Interval => {
    if (axis >= coordinates.length) return whole;
    if (!coordinates[axis].free.some((each) => loops.findIndex((loop) => loop.variable === each) > depth))
      return bound(coordinates[axis]);
    const piece = loops[depth].kind === "block" && pieceInside(axis, depth);
    if (piece) return piece;
    const own = loops.slice(depth + 1).find((loop) => loop.variable === coordinates[axis]);
    const exact = own && [own.from, own.to].every((end) => bound(end).min === bound(end).max);
    if (exact) return { min: own.from, max: simplify(add(own.to, -1)) };
    const part = bound(coordinates[axis]);
    return { min: simplify(max(part.min, whole.min)), max: simplify(min(part.max, whole.max)) };
  });
}

function bind(body: Statement, values: readonly (readonly [Variable, Expr])[]): Statement {
  const replace = substituter(new Map(values));
  return rewriteStatement(body, (root) => simplify(replace(root)));
}

function makeLoop(loop: ScheduledLoop, body: Statement): Statement {
  const { variable: counter, from, to } = loop;
  if (loop.kind === "unrolled") return block(times(to.range.max, (index) => bind(body, [[counter, int(index)]])));
  if (loop.kind !== "vector") return { ...serialLoop(counter, from, to, body), mode: loop.kind };
  return { ...serialLoop(counter, from, to, body, loop.lanes), mode: loop.kind, jammed: loop.jammed };
}

function peelFirst({ variable: position, from, to }: ScheduledLoop, isFirst: Variable, body: Statement): Statement {
  const first = bind(body, [
    [isFirst, bool(true)],
    [position, from],
  ]);
  return block([first, serialLoop(position, simplify(add(from, 1)), to, bind(body, [[isFirst, bool(false)]]))]);
}
