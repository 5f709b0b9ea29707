import { regionsOf } from "../../src/analyze/regions.ts";
import type { Graph, Stage } from "../../src/ir/graph.ts";
import { producersOf, rootsOf, stagesOf } from "../../src/ir/stages.ts";
import { nodesOf } from "../../src/ir/traverse.ts";
import { inlineStages } from "../../src/rewrite/inline.ts";
import { estimator, volumeOf } from "../../src/schedule/estimate.ts";
import {
  axisNames,
  isSameLevel,
  type Level,
  type LoopSchedule,
  levelsAround,
  loopedRank,
  type Schedule,
  type StageSchedule,
  type Wrapper,
} from "../../src/schedule/schedule.ts";
import { addWrapper } from "../../src/schedule/wrappers.ts";
import { Random } from "./random.ts";

/** A legal schedule that uses any of the directives. */
export function randomSchedule(original: Graph, seed: number): Schedule {
  const random = new Random(seed ^ 0x5eed);
  const regions = regionsOf(original);
  const worst = [estimator(original, ({ min }) => min), estimator(original, ({ max }) => max)];
  const isHuge = (stage: Stage) => worst.some((estimate) => estimate(volumeOf(regions.get(stage))) > 2 ** 27);
  const inlined = new Set(
    stagesOf(original).filter((stage) => isHuge(stage) || random.chance(stage.kind === "func" ? 0.3 : 0.05)),
  );
  const stored = inlineStages(original, (producer) => inlined.has(producer));
  const wrappers = random.chance(0.3) ? randomWrappers(stored, random) : [];
  const graph = wrappers.reduce(addWrapper, stored);

  const stages: Record<string, StageSchedule> = {};
  const schedule = { wrappers, stages };
  const all = stagesOf(graph).reverse();
  for (const stage of all) {
    const consumers = all.filter((each) => producersOf(each).includes(stage));
    const computeAt = random.oneOf(
      legalLevels(schedule, consumers).filter((level) => level === "root" || isCheapAt(schedule, level, stage)),
    );
    const around = levelsAround(schedule, computeAt);
    const firstParallel = around.findIndex((level) => loopAt(schedule, level)?.kind === "parallel");
    const storeAt = random.oneOf(firstParallel < 0 ? around : around.slice(0, firstParallel + 1));
    const axes = axisNames(stage);
    const fold = axes.length > 0 && random.chance(0.6) ? random.oneOf(axes) : undefined;
    stages[stage.name] = { computeAt, storeAt, ...randomLoops(stage, random), storage: shuffled(axes, random), fold };
  }
  return schedule;
}

function randomWrappers(graph: Graph, random: Random): Wrapper[] {
  const consumer = random.oneOf(stagesOf(graph));
  const sources = nodesOf(rootsOf(consumer)).flatMap((node): Wrapper["of"][] =>
    node.op === "call" ? [{ stage: node.stage.name }] : node.op === "read" ? [{ input: node.buffer.name }] : [],
  );
  return sources.length > 0 ? [{ name: "wrapper", of: random.oneOf(sources), consumers: [consumer.name] }] : [];
}

const loopAt = (schedule: Schedule, level: Level) =>
  level === "root" ? undefined : schedule.stages[level.stage].loops.find(({ name }) => name === level.loop);

/** Nested recomputation multiplies, so tests would take too long with no limit. */
function isCheapAt(schedule: Schedule, level: Level, stage: Stage): boolean {
  const owners = new Set(levelsAround(schedule, level).map((each) => (each === "root" ? each : each.stage)));
  return owners.size <= (stage.kind === "func" ? 3 : 2);
}

function legalLevels(schedule: Schedule, consumers: readonly Stage[]): Level[] {
  const inside = consumers.map(({ name }) => {
    const { loops, computeAt } = schedule.stages[name];
    const innermost = loops.findLast(({ kind }) => kind !== "vector");
    return levelsAround(schedule, innermost ? { stage: name, loop: innermost.name } : computeAt);
  });
  return (inside[0] ?? ["root"]).filter((level) =>
    inside.every((levels) => levels.some((each) => isSameLevel(each, level))),
  );
}

function randomLoops(stage: Stage, random: Random): Pick<StageSchedule, "steps" | "loops"> {
  const axes = axisNames(stage);
  const recurrence = stage.kind === "scan" ? [axes[stage.axis]] : [];
  let live = axes.slice(0, loopedRank(stage)).filter((name) => !recurrence.includes(name));
  const short = new Set(
    live.filter(
      (name) => stage.variables[axes.indexOf(name)].range.max - stage.variables[axes.indexOf(name)].range.min < 4,
    ),
  );
  const steps: StageSchedule["steps"][number][] = [];
  for (let count = random.integer(0, 3); count > 0 && live.length > 0; count--) {
    const [first, second, ...rest] = shuffled(live, random);
    const name = `loop${count}`;
    if (second && random.chance(0.25)) {
      steps.push({ fuse: [first, second], into: name });
      live = [name, ...rest];
      continue;
    }
    const piecesPerThread = random.chance(0.2) ? 2 : undefined;
    const factor = random.oneOf([1, 2, 3, 4, 7, 16]);
    const least = stage.kind === "func" && random.chance(0.3) ? factor : undefined;
    steps.push({ split: first, outer: `${name}.outer`, inner: `${name}.inner`, factor, piecesPerThread, least });
    if (factor <= 3 && !piecesPerThread) short.add(`${name}.inner`);
    live = live.flatMap((each) => (each === first ? [`${name}.outer`, `${name}.inner`] : [each]));
  }
  const names = random.chance(0.5) ? shuffled(live, random) : [...live.slice(1), ...live.slice(0, 1)];
  const vectors = names.splice(
    Math.max(names.length - random.oneOf([0, 1, 1, 1, stage.kind === "scatter" ? 0 : 2]), 0),
  );
  names.splice(random.integer(0, names.length), 0, ...recurrence);
  let unrolled = false;
  const loops = names.map((name): LoopSchedule => {
    if (recurrence.includes(name)) return { name, kind: "serial" };
    if (short.has(name) && !unrolled && random.chance(0.5)) {
      unrolled = true;
      return { name, kind: "unrolled" };
    }
    return {
      name,
      kind: random.chance(0.2) && (stage.kind !== "scatter" || steps.length === 0) ? "parallel" : "serial",
    };
  });
  const lanes = () => random.oneOf(vectors.length > 1 ? [2, 3, 4] : [2, 3, 4, 5, 8, 8, 16, 16, 32]);
  return {
    steps,
    loops: [
      ...loops,
      ...vectors.map((name): LoopSchedule => ({ name, kind: "vector", lanes: lanes(), jammed: random.chance(0.4) })),
    ],
  };
}

function shuffled<Item>(items: readonly Item[], random: Random): Item[] {
  const left = [...items];
  return items.map(() => left.splice(random.integer(0, left.length - 1), 1)[0]);
}
