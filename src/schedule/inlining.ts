import { gatherWeightOf, isAccess, isFromData, STRIDED_WEIGHT, weightOf } from "../analyze/cost.ts";
import { type Box, extentOf, regionsOf } from "../analyze/regions.ts";
import { getOrInsert } from "../base/collections.ts";
import { CalotypeError } from "../base/errors.ts";
import type { Expr } from "../ir/expr.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { callsOf, producersOf, rootsOf, stagesOf } from "../ir/stages.ts";
import { nodesOf, uses } from "../ir/traverse.ts";
import { inlineStages } from "../rewrite/inline.ts";
import { bytesPerPoint, isShortAxis } from "./axes.ts";
import { findCompanions } from "./companions.ts";
import { costOf, type Estimate, estimator, repeatsIn, volumeOf } from "./estimate.ts";
import { loopedRank } from "./schedule.ts";

export interface Inlining {
  readonly graph: Graph;
  /** For each stage that is stored, the consumers that inline it nonetheless. */
  readonly inlineInto: ReadonlyMap<string, readonly string[]>;
  /** The stored stages whose boxes some scalars could make far too large. */
  readonly risky: ReadonlySet<string>;
}

/** A target's own verdict on a func that may be stored, given how many times each of its points is read. */
export type Overrule = (stage: Stage, reuse: number) => "inline" | "store" | undefined;

/** How one consumer reads a stage in a typical call. */
interface Use {
  points: number;
  /** How many of the points are dense loads of one constant channel. */
  picked: number;
  /** The weight of its loads, were the stage stored. */
  loading: number;
  /** For each axis, how many of the points take that coordinate from data. */
  readonly gathered: number[];
}

/** A stage with more points than this in a typical call counts as unbounded. */
const MOST_STORED_POINTS = 2 ** 29;
const LONGEST_INLINED = 600;
const STORE_WEIGHT = 2;
/** What each byte costs beyond that, where a stage goes through main memory. */
const MEMORY_WEIGHT = 3;

/**
 * Inlines a stage where computing it at each use costs no more than storing it and loading it, and wherever its box
 * is unbounded. If `trustsScalars`, boxes are judged by typical scalars, and the caller checks the risky ones.
 */
export function chooseInlining(graph: Graph, trustsScalars: boolean, overrule?: Overrule): Inlining {
  const regions = regionsOf(graph);
  const typical = estimator(graph);
  const extremes = [estimator(graph, ({ min }) => min), estimator(graph, ({ max }) => max)];
  const isSmall = (stage: Stage, estimate: Estimate): boolean =>
    estimate(volumeOf(regions.get(stage) as Box)) <= MOST_STORED_POINTS;
  const isSafe = (stage: Stage): boolean => extremes.every((estimate) => isSmall(stage, estimate));
  const usesOf = countUses(graph, regions, typical);
  const [inlineInto, risky] = [new Map<string, string[]>(), new Set<string>()];
  const consumerCounts = new Map([...usesOf].map(([{ name }, consumers]) => [name, consumers.size]));
  const together = new Set(findCompanions(graph).flatMap(({ name, host }) => [name, host]));
  const choices = new Map<Stage, ReadonlySet<Stage>>();

  function inliningConsumers(stage: Stage, expanded: Stage): Stage[] {
    const all = [...(usesOf.get(stage) as Map<Stage, Use>)];
    const isStorable = isSmall(stage, typical) && (trustsScalars || isSafe(stage));
    if (!isStorable) checkBounded(stage, regions.get(stage) as Box, typical);
    if (
      !isStorable &&
      (stage.kind === "func" ||
        hasWideOuterAxis(stage, regions.get(stage) as Box, [typical, ...(trustsScalars ? [] : extremes)]))
    )
      return all.map(([consumer]) => consumer);
    if (!isSafe(stage)) risky.add(stage.name);
    if (stage.kind !== "func" || stage.partialAlong !== undefined || stage.isTeamwork) return [];

    const nodes = nodesOf(rootsOf(expanded));
    const volume = typical(volumeOf(regions.get(stage) as Box));
    const verdict = overrule?.(expanded, all.reduce((total, [, use]) => total + use.points, 0) / volume);
    if (verdict) return verdict === "inline" ? all.map(([consumer]) => consumer) : [];
    if (stage.variables.length === 0 && nodes.some(({ op }) => op === "pick")) return [];
    // Copying ever longer formulas along a chain would take quadratic time, and a store costs little beside one.
    if (nodes.length > LONGEST_INLINED && all.every(([, use]) => use.points >= volume)) return [];
    const cost = typical(costOf(expanded));
    const dense = nodes.filter((node) => isAccess(node) && !node.args.some(isFromData));
    /** How much more a consumer spends on computing the stage than on loading it. */
    const extra = ({ points, gathered, loading, picked }: Use): number =>
      dense.reduce(
        (total, node) => {
          const gathers = Math.max(0, ...gathered.filter((_, axis) => uses(node, expanded.variables[axis])));
          const isApart =
            node.op === "read" && expanded.variables.some((each) => isShortAxis(each) && uses(node, each));
          return total + (gatherWeightOf(node) - 1) * gathers + (isApart ? (STRIDED_WEIGHT - 1) * picked : 0);
        },
        cost * points - loading,
      );

    const sumOf = (some: typeof all): number => some.reduce((total, [, use]) => total + extra(use), 0);
    if (sumOf(all) <= (cost + STORE_WEIGHT * stage.values.length) * volume) return all.map(([consumer]) => consumer);
    // Outputs that go down the image together find it in cache as it is.
    if (all.every(([{ name }]) => together.has(name))) return [];
    // With one consumer left, the stage can be computed beside it and stay in cache.
    const lesser = all.toSorted((a, b) => extra(b[1]) - extra(a[1])).slice(1);
    // That would only pass the trouble on to a producer that has one consumer now.
    if (producersOf(expanded).some(({ name }) => consumerCounts.get(name) === 1)) return [];
    const isFreed =
      sumOf(lesser) <=
      MEMORY_WEIGHT * bytesPerPoint(stage) * Math.min(volume, ...lesser.map(([, use]) => 4 * use.points));
    const inlining = lesser.filter(([, use]) => isFreed || extra(use) <= use.points).map(([consumer]) => consumer);
    inlineInto.set(
      stage.name,
      inlining.map(({ name }) => name),
    );
    return inlining;
  }

  const inlined = inlineStages(graph, (producer, consumer, expanded) =>
    getOrInsert(choices, producer, () => new Set(inliningConsumers(producer, expanded))).has(consumer),
  );
  return { graph: inlined, inlineInto, risky };
}

/** Whether the axes that readers choose, as opposed to a scan's own axis or a scatter's bins, make the box too large. */
function hasWideOuterAxis(stage: Stage, box: Box, estimates: readonly Estimate[]): boolean {
  const outer = box.slice(0, loopedRank(stage)).filter((_, axis) => stage.kind !== "scan" || axis !== stage.axis);
  return estimates.some((estimate) => estimate(volumeOf(outer)) > MOST_STORED_POINTS / 2 ** 10);
}

function checkBounded(stage: Stage, box: Box, typical: Estimate): void {
  const own = stage.kind === "scan" ? [box[stage.axis]] : box.slice(loopedRank(stage));
  if (typical(volumeOf(own)) <= MOST_STORED_POINTS) return;
  const [what, where] = stage.kind === "scan" ? ["range", "its ends"] : ["bins", "`at`"];
  throw new CalotypeError({
    code: `unbounded-${stage.kind}`,
    message: `The ${what} of ${stage.name} must have bounds that are known when a call starts.`,
    remedy: `Limit ${where} with clamp(value, low, high), or give the scalars that it uses a min and a max.`,
    site: stage.site,
    stage: stage.name,
  });
}

/** A read of every other pixel is strided whether or not the channels were pulled apart first. */
function isDensePick({ args }: Expr): boolean {
  const isStep = ({ op, args: [a, b] }: Expr): boolean => op === "mul" && a.op === "var" && b.op === "const";
  return args.some(({ op }) => op === "const") && !args.some(isFromData) && !nodesOf(args.slice(0, 1)).some(isStep);
}

function countUses(graph: Graph, regions: ReadonlyMap<Stage, Box>, typical: Estimate): Map<Stage, Map<Stage, Use>> {
  const usesOf = new Map<Stage, Map<Stage, Use>>();
  for (const consumer of stagesOf(graph).reverse()) {
    const looped = (regions.get(consumer) as Box).slice(0, loopedRank(consumer));
    const wanted = [...(usesOf.get(consumer)?.values() ?? [])].reduce((total, use) => total + use.points, 0);
    const points = Math.min(typical(volumeOf(looped)), consumer.kind === "func" && wanted > 0 ? wanted : Infinity);
    const repeats = repeatsIn(consumer);
    const seen = new Set<string>();
    for (const node of callsOf(consumer)) {
      // Channels that share a value compute it once.
      const shared = looped.filter(
        (_, axis) => isShortAxis(consumer.variables[axis]) && !uses(node, consumer.variables[axis]),
      );
      const count = shared.reduce(
        (left, interval) => left / typical(extentOf(interval)),
        points * typical(repeats(node)),
      );
      const use = getOrInsert(
        getOrInsert(usesOf, node.stage, () => new Map()),
        consumer,
        () => ({ points: 0, picked: 0, loading: 0, gathered: node.args.map(() => 0) }),
      );
      use.loading += count * weightOf(node);
      const place = [node.stage.name, ...node.args.map(({ id }: Expr) => id)].join();
      if (seen.has(place)) continue;
      seen.add(place);
      use.points += count;
      use.picked += isDensePick(node) ? count : 0;
      for (const [axis, at] of node.args.entries()) use.gathered[axis] += isFromData(at) ? count : 0;
    }
  }
  return usesOf;
}
