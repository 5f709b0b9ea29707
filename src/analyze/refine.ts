import { MAX_EXTENT } from "../base/limits.ts";
import { call } from "../ir/build.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { between, clampRange, contains, magnitude, type Range, union } from "../ir/range.ts";
import { producersOf, rootsOf, stagesOf } from "../ir/stages.ts";
import { nodesOf } from "../ir/traverse.ts";
import { inlineCalls } from "./inline-calls.ts";
import { SIGNED_64_BITS } from "./overflow.ts";
import { rebuildStage } from "./rebuild.ts";

/** The ranges of the coordinates at which stages are called. */
type Demands = Map<Stage, readonly Range[]>;

/** A stage rebuilt for some ranges, on some versions of its producers. */
interface Version {
  readonly stage: Stage;
  readonly ranges: readonly Range[];
  readonly producers: readonly Stage[];
  readonly demands: Demands;
}

/** Each round carries ranges once from values to coordinates. Ranges that move for longer feed on themselves. */
const ROUNDS = 4;

/**
 * Gives each stage's variables the ranges of its calls' coordinates, and works out every other range from those.
 * Coordinates may depend on values, so the two alternate until the variables hold exactly what is asked of them.
 */
export function refineRanges(graph: Graph): Graph {
  const stages = stagesOf(graph);
  const versions = new Map<Stage, Version>();
  const unbounded = new Set<Stage>();
  for (let round = 1; ; round++) {
    const moved = passCoordinatesDown(graph, stages, versions, unbounded);
    const feeding = round > ROUNDS ? moved.filter(usesCoordinates) : [];
    const wide = moved.length > 0 ? [] : stages.filter((stage) => isWide(versions.get(stage) as Version));
    // One set of ranges cannot serve both calls of f(f(x)), but an inlined copy has its own.
    const funcs = [...feeding, ...wide].filter(({ kind }) => kind === "func");
    if (funcs.length > 0) {
      const names = new Set(funcs.map(({ name }) => name));
      return refineRanges(inlineCalls(graph, ({ stage }) => names.has(stage.name)));
    }
    if (moved.length === 0) break;
    for (const stage of feeding) unbounded.add(stage);
    for (const stage of stages) update(stage, (versions.get(stage) as Version).ranges, versions);
  }
  const outputs = graph.outputs.map((output) => ({ ...output, stage: (versions.get(output.stage) as Version).stage }));
  return { ...graph, outputs };
}

/** Rebuilds each stage for its consumers' demands. Returns the stages whose ranges have moved. */
function passCoordinatesDown(
  graph: Graph,
  stages: readonly Stage[],
  versions: Map<Stage, Version>,
  unbounded: ReadonlySet<Stage>,
): Stage[] {
  const demands: Demands = new Map();
  for (const { stage, extents } of graph.outputs) {
    const ranges = extents.map(({ range }) => clampRange(between(0, range.max - 1), between(0, MAX_EXTENT - 1)));
    addDemand(demands, stage, ranges);
  }
  const moved: Stage[] = [];
  for (const stage of stages.toReversed()) {
    const ranges = (demands.get(stage) as Range[]).map((range) =>
      unbounded.has(stage) ? SIGNED_64_BITS : clampRange(range, SIGNED_64_BITS),
    );
    if (!areEqual(ranges, versions.get(stage)?.ranges)) moved.push(stage);
    for (const [producer, at] of update(stage, ranges, versions).demands) addDemand(demands, producer, at);
  }
  return moved;
}

function update(stage: Stage, ranges: readonly Range[], versions: Map<Stage, Version>): Version {
  const latest = (producer: Stage): Stage => versions.get(producer)?.stage ?? producer;
  const producers = producersOf(stage).map(latest);
  const earlier = versions.get(stage);
  if (earlier && areEqual(ranges, earlier.ranges) && producers.every((each, i) => each === earlier.producers[i])) {
    return earlier;
  }
  // Demands are noted as calls are made, since a call may fold away only because its ranges are not yet right.
  const demands: Demands = new Map();
  const rebuilt = rebuildStage(stage, ranges, (node, at, isTrial) => {
    const coordinates = at.map(({ range }) => range);
    if (!isTrial) addDemand(demands, node.stage, coordinates);
    return call(latest(node.stage), node.component, at);
  });
  const version = { stage: rebuilt, ranges, producers, demands };
  versions.set(stage, version);
  return version;
}

function addDemand(demands: Demands, stage: Stage, at: readonly Range[]): void {
  demands.set(stage, demands.get(stage)?.map((range, axis) => union(range, at[axis])) ?? at);
}

function areEqual(a: readonly Range[], b: readonly Range[] | undefined): boolean {
  return b !== undefined && a.every((range, axis) => contains(range, b[axis]) && contains(b[axis], range));
}

function isWide({ stage, ranges }: Version): boolean {
  return ranges.some((range) => magnitude(range) > 2 ** 32) && usesCoordinates(stage);
}

/** Whether a stage computes with its coordinates, as opposed to only passing them on to reads and calls. */
function usesCoordinates(stage: Stage): boolean {
  const nodes = nodesOf(rootsOf(stage), ({ op }) => op !== "call" && op !== "read");
  return stage.variables.some((each) => nodes.includes(each));
}
