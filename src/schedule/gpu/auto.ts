import { hasBinder } from "../../analyze/inner-variables.ts";
import { type Box, regionsOf } from "../../analyze/regions.ts";
import type { Capabilities } from "../../base/capabilities.ts";
import { getOrInsert } from "../../base/collections.ts";
import type { GpuCapabilities } from "../../base/gpu-capabilities.ts";
import { WORD_BYTES } from "../../base/gpu-signature.ts";
import { sub } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Graph, Scatter, Stage } from "../../ir/graph.ts";
import { producersOf, stagesOf } from "../../ir/stages.ts";
import { readsMemory } from "../../ir/traverse.ts";
import { mergeStages } from "../../rewrite/merge.ts";
import { largestDifference } from "../../simplify/prove.ts";
import { bytesPerPoint, lengthOf } from "../axes.ts";
import { costOf, type Estimate, estimator, TYPICAL_EXTENT, volumeOf } from "../estimate.ts";
import { chooseInlining, type Inlining, type Overrule } from "../inlining.ts";
import { chooseLayouts } from "../layout.ts";
import {
  axisNames,
  type Level,
  type LoopSchedule,
  loopedRank,
  type Schedule,
  type Split,
  type StageSchedule,
  stageScheduleOf,
  type Team,
} from "../schedule.ts";
import { findSiblings } from "../siblings.ts";
import { isPlane } from "./outputs.ts";
import { bytesOfComponent, type Shape, shapeOf } from "./shapes.ts";
import { areaOf, chooseTiling, matchingTile, type Surroundings, type Tiling, TRAFFIC_WEIGHT } from "./tiles.ts";

/** What the name of a stage ends in if it only reads an input under an edge rule. */
export const STAGED_INPUT = "staged";
/** An input whose pixels are read more often than this is first copied to workgroup memory. */
const MOST_DIRECT_READS = 5;
/** More workgroup memory than this would leave too few workgroups in flight. */
const MOST_WORKGROUP_BYTES = 2 ** 15;
/** A stage as large as this many images would soon outgrow a device, so it is recomputed if it is seldom reused. */
const MOST_STORED_IMAGES = 32;
const LARGEST_WORKGROUP = 256;
const MOST_WRITTEN_TEXTURES = 4;
/** A scatter with this many steps for each of its outer points gets workgroups to itself. */
const LEAST_TEAM_STEPS = 1024;

/** A GPU as the passes that it shares with CPUs see it: scalars of 32 bits. */
export const GPU_SCALARS: Capabilities = {
  vectorBytes: 2 * WORD_BYTES,
  vectorRegisters: 64,
  cacheBytes: MOST_WORKGROUP_BYTES,
  addressBits: 32,
  narrowestLanes: {},
  clampsToConvert: true,
  idioms: { round_word: 32 },
};

export const workgroupSizeOf = (device: GpuCapabilities): number => Math.min(device.workgroupSize, LARGEST_WORKGROUP);

const isStagedInput = ({ name, values }: Stage): boolean =>
  name.includes(`.${STAGED_INPUT}`) && values[0].op === "read";

/** Where stages are stored: in workgroup memory where that pays, or else all in buffers, or in textures if they fit. */
export type Storing = "fused" | "buffers" | "textures";

/** Every stage at the root is a kernel. */
export function scheduleForGpu(
  graph: Graph,
  trustsScalars: boolean,
  device: GpuCapabilities,
  storing: Storing,
): { schedule: Schedule; inlining: Inlining } {
  const typical = estimator(graph);
  // Stages that are worth a place in workgroup memory, but no trip through device memory, and those that got none.
  const [light, unfused] = [new Set<string>(), new Set<string>()];
  const volumes = new Map([...regionsOf(graph)].map(([{ name }, box]) => [name, typical(volumeOf(box))]));
  const isBloated = (name: string): boolean => (volumes.get(name) as number) > MOST_STORED_IMAGES * TYPICAL_EXTENT ** 2;
  const overrule: Overrule = (stage, reuse) => {
    // Inlined, an f64 may turn out to be one that the host can compute.
    if (unfused.has(stage.name) || (!device.f64 && stage.values.some(({ type }) => type === "f64"))) return "inline";
    const isFromInputs =
      producersOf(stage).every(({ variables }) => variables.length < stage.variables.length) &&
      stage.values.some(readsMemory) &&
      storing !== "textures";
    // An invocation's own points share about half of what they recompute.
    const isCheap = (reuse / 2) * typical(costOf(stage)) <= TRAFFIC_WEIGHT * bytesPerPoint(stage);
    if (isStagedInput(stage) || (isFromInputs && (isCheap || (isBloated(stage.name) && reuse <= MOST_DIRECT_READS))))
      light.add(stage.name);
    return isStagedInput(stage) ? (reuse > MOST_DIRECT_READS ? "store" : "inline") : undefined;
  };
  const planeNames = graph.outputs.flatMap(({ stage, buffer }) => (isPlane(buffer) ? stage.name : []));
  for (;;) {
    const inlining = chooseInlining(graph, trustsScalars, overrule);
    const schedule = scheduleStages(inlining, device, storing);
    // Outputs share their workgroups only if they have nothing in workgroup memory.
    const isWasteful = (level?: Level): boolean =>
      level === "root" || (level !== undefined && planeNames.length > 1 && planeNames.includes(level.stage));
    const wasteful = [...light].filter(
      (name) => !unfused.has(name) && isWasteful(stageScheduleOf(schedule, name)?.computeAt),
    );
    if (wasteful.length === 0) return { schedule, inlining };
    // A copy of an input may yet find a tile, once its consumers have moved into one.
    const formulas = wasteful.filter((name) => !name.includes(`.${STAGED_INPUT}`));
    for (const name of formulas.length > 0 ? formulas : wasteful) unfused.add(name);
  }
}

function scheduleStages({ graph: inlined, inlineInto }: Inlining, device: GpuCapabilities, storing: Storing): Schedule {
  const isPartlyInlined = (name: string): boolean => Boolean(inlineInto.get(name)?.length);
  const merged = findSiblings(
    inlined,
    (stage) => isPartlyInlined(stage.name) || stage.values.some(hasBinder) || isStagedInput(stage),
  );
  const graph = mergeStages(inlined, merged);
  const stages = stagesOf(graph).reverse();
  const outputs = new Map(graph.outputs.map(({ stage, buffer }) => [stage, buffer]));
  const layouts = chooseLayouts(graph, GPU_SCALARS);
  const around: Surroundings = {
    regions: regionsOf(graph),
    shapes: new Map([...layouts].map(([stage, layout]) => [stage, shapeOf(stage, layout, outputs.get(stage))])),
    typical: estimator(graph),
    workgroupBytes: Math.min(device.workgroupBytes, MOST_WORKGROUP_BYTES),
  };
  const consumers = new Map<Stage, Stage[]>();
  for (const stage of stages) for (const each of producersOf(stage)) getOrInsert(consumers, each, () => []).push(stage);
  const mayJoin = (stage: Stage, group: ReadonlySet<Stage>): boolean =>
    stage.kind === "func" &&
    !stage.isTeamwork &&
    stage.partialAlong === undefined &&
    consumers.get(stage)?.every((each) => group.has(each)) === true;

  const entries = new Map<string, StageSchedule>();
  const planes: Tiling[] = [];
  for (const [index, stage] of stages.entries()) {
    if (entries.has(stage.name)) continue;
    const team = teamFor(stage, around, device);
    if (team) entries.set(stage.name, teamEntry(stage, around.shapes.get(stage) as Shape, team));
    else {
      const tiling = chooseTiling(stage, storing === "fused" ? stages.slice(index + 1) : [], mayJoin, around);
      for (const [name, entry] of tiledEntries(tiling, around.shapes)) entries.set(name, entry);
      const shape = around.shapes.get(stage) as Shape;
      if (outputs.has(stage) && tiling.members.length === 0 && shape.long.length === 2 && !shape.isContraction)
        planes.push(tiling);
    }
  }
  // The planes of a frame read the same pixels, which come from the cache if one workgroup computes them all.
  const [host, ...guests] = planes.toSorted((a, b) => areaOf(b.leader, around) - areaOf(a.leader, around));
  for (const { leader } of guests.slice(0, MOST_WRITTEN_TEXTURES - 1)) {
    const entry = entryFor(leader, around.shapes.get(leader) as Shape, "root", matchingTile(leader, host, around));
    entries.set(leader.name, { ...entry, sharesBlocksWith: host.leader.name });
  }
  for (const stage of storing === "textures" ? stages.filter((each) => !outputs.has(each)) : []) {
    const shape = around.shapes.get(stage) as Shape;
    if (!fitsTexture(stage, shape, around.regions.get(stage) as Box)) continue;
    const order = [...shape.whole, ...shape.long.map(({ axis }) => axis)];
    const entry = entryFor(
      stage,
      { ...shape, pads: false, order },
      "root",
      chooseTiling(stage, [], mayJoin, around).tile,
    );
    entries.set(stage.name, { ...entry, inTexture: true });
  }
  for (const [name, entry] of entries)
    if (isPartlyInlined(name)) entries.set(name, { ...entry, inlineInto: inlineInto.get(name) });
  return { wrappers: [], merged, stages: Object.fromEntries(entries) };
}

function fitsTexture(stage: Stage, { whole, long }: Shape, region: Box): boolean {
  const hasChannels =
    whole.length <= 1 && whole.every((axis) => region[axis].min.op === "const" && region[axis].max.op === "const");
  const areWords = stage.values.every((_, component) => bytesOfComponent(stage, component) <= WORD_BYTES);
  return (
    stage.kind === "func" &&
    !stage.isTeamwork &&
    long.length === 2 &&
    hasChannels &&
    areWords &&
    stage.values.length <= MOST_WRITTEN_TEXTURES
  );
}

function teamFor(
  stage: Stage,
  { regions, typical, workgroupBytes }: Surroundings,
  device: GpuCapabilities,
): Team | undefined {
  const invocations = workgroupSizeOf(device);
  if (stage.kind === "func") return stage.isTeamwork ? { invocations, subgroups: device.subgroups } : undefined;
  if (stage.kind !== "scatter" || stage.values.some(({ type }) => type === "f64")) return undefined;
  if (!isLongWalk(stage, typical)) return undefined;
  const sides = (regions.get(stage) as Box)
    .slice(loopedRank(stage))
    .map(({ min, max }) => largestDifference(max, min) + 1);
  const bytes = stage.values.reduce(
    (total, _, component) => total + Math.max(bytesOfComponent(stage, component), WORD_BYTES),
    0,
  );
  const isFixed = (regions.get(stage) as Box)
    .slice(loopedRank(stage))
    .every(({ min, max }, axis) => sides[axis] <= 1024 || (min.op === "const" && max.op === "const"));
  return { invocations, privateBins: isFixed && sides.reduce((total, side) => total * side, bytes) <= workgroupBytes };
}

function isLongWalk({ domain }: Scatter, typical: Estimate): boolean {
  // Data may make a span as long as a side of the image.
  const stepsOf = (length: Expr): number =>
    readsMemory(length) ? Math.min(length.range.max, TYPICAL_EXTENT) : typical(length);
  return domain.reduce((count, { from, to }) => count * stepsOf(sub(to, from)), 1) >= LEAST_TEAM_STEPS;
}

function teamEntry(stage: Stage, { order }: Shape, team: Team): StageSchedule {
  const names = axisNames(stage);
  const loops = order
    .filter((axis) => axis < loopedRank(stage))
    .map((axis): LoopSchedule => ({ name: names[axis], kind: "block" }));
  return {
    computeAt: "root",
    storeAt: "root",
    steps: [],
    loops: loops.reverse(),
    storage: order.map((axis) => names[axis]),
    team,
  };
}

function tiledEntries({ leader, tile, members }: Tiling, shapes: Surroundings["shapes"]): [string, StageSchedule][] {
  const own = entryFor(leader, shapes.get(leader) as Shape, "root", tile);
  const level = { stage: leader.name, loop: own.loops.findLast(({ kind }) => kind === "block")?.name as string };
  return [
    [leader.name, own],
    ...members.map((stage): [string, StageSchedule] => [
      stage.name,
      entryFor(stage, shapes.get(stage) as Shape, level),
    ]),
  ];
}

/** Block loops over the tiles, if any, thread loops within one, and then an invocation's own points, unrolled. */
function entryFor(
  stage: Stage,
  { whole, long, pads, order }: Shape,
  level: Level,
  tile?: readonly number[],
): StageSchedule {
  const names = axisNames(stage);
  const steps: Split[] = [];
  const [blocks, threads, own]: LoopSchedule[][] = [[], [], []];
  for (const [index, { axis, steps: factor }] of long.entries()) {
    const [name, inTile] = [names[axis], tile ? `${names[axis]}.tile` : names[axis]];
    if (tile) {
      steps.push({ split: name, outer: `${name}.block`, inner: inTile, factor: tile[index] });
      blocks.unshift({ name: `${name}.block`, kind: "block" });
    }
    if (factor > 1) {
      steps.push({ split: inTile, outer: `${name}.thread`, inner: `${name}.own`, factor, pads: pads && index === 0 });
      own.unshift({ name: `${name}.own`, kind: "unrolled" });
    }
    threads.unshift({ name: factor > 1 ? `${name}.thread` : inTile, kind: "thread" });
  }
  const line: LoopSchedule[] = stage.kind === "scan" ? [{ name: names[stage.axis], kind: "serial" }] : [];
  const channels = whole.map((axis): LoopSchedule => ({ name: names[axis], kind: "unrolled" }));
  // In workgroup memory, interleaved words would make neighbouring invocations meet in the same banks.
  const isPlanar = !tile && stage.values.every((_, component) => bytesOfComponent(stage, component) >= WORD_BYTES);
  const storage = isPlanar
    ? [...long.map(({ axis }) => axis), ...whole]
    : tile
      ? withRowsLast(stage, order, long[0]?.axis)
      : order;
  return {
    computeAt: level,
    storeAt: level,
    steps,
    loops: [...blocks, ...threads, ...line, ...own, ...channels],
    storage: storage.map((axis) => names[axis]),
  };
}

/** A tile then touches one stretch of a buffer, which a device can bind even if it cannot bind the whole. */
function withRowsLast({ variables }: Stage, order: readonly number[], along: number | undefined): number[] {
  const isRow = (axis: number): boolean =>
    axis !== along &&
    order.indexOf(axis) > order.indexOf(along as number) &&
    lengthOf(variables[axis]) > LARGEST_WORKGROUP;
  return [...order.filter((axis) => !isRow(axis)), ...order.filter(isRow)];
}
