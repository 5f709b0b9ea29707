import { expect, test } from "vitest";
import { times } from "../../src/base/collections.ts";
import type { Expr } from "../../src/ir/expr.ts";
import type { Graph } from "../../src/ir/graph.ts";
import { printGraph } from "../../src/ir/print.ts";
import { magnitude, narrowestElement } from "../../src/ir/range.ts";
import { rootsOf, stagesOf } from "../../src/ir/stages.ts";
import { nodesOf } from "../../src/ir/traverse.ts";
import { validateGraph } from "../../src/ir/validate.ts";
import { interpretedOutput, randomArguments } from "../support/random-arguments.ts";
import { randomPipeline } from "../support/random-graph.ts";

const pipelineOf = (seed: number) => randomPipeline(seed, { complexity: seed % 8 });
const nodesIn = (graph: Graph) => nodesOf(stagesOf(graph).flatMap(rootsOf));
const graphs = times(320, (seed) => pipelineOf(seed).graph);

test("a seed always gives the same program and arguments", () => {
  expect(printGraph(pipelineOf(7).graph)).toBe(printGraph(graphs[7]));
  expect(randomArguments(pipelineOf(7), 3)).toEqual(randomArguments(pipelineOf(7), 3));
});

test("random graphs are valid, and their known ranges fit 64 bits", () => {
  for (const [seed, graph] of graphs.entries()) {
    validateGraph(graph, `seed ${seed}`);
    const reaches = nodesIn(graph).map(({ type, range }) => (type === "int" ? magnitude(range) : 0));
    expect(Math.max(...reaches.filter(Number.isFinite)), `seed ${seed}`).toBeLessThanOrEqual(2 ** 63);
  }
});

test.each(times(8, (batch) => batch * 15))("random graphs from seed %i keep to their ranges, and vary", (first) => {
  const varied = times(15, (index) => {
    const pipeline = pipelineOf(first + index);
    interpretedOutput(pipeline, randomArguments(pipeline, index, [1, 1]), { checking: true });
    return new Set(interpretedOutput(pipeline, randomArguments(pipeline, index, [11, 6]), { checking: true })).size > 4;
  });
  expect(varied.filter(Boolean).length).toBeGreaterThanOrEqual(12);
});

test("random graphs cover the operators at each width, and every kind of node and stage", () => {
  const laneOf = ({ type, range }: Expr) => (type === "int" ? narrowestElement(range).slice(1) : type);
  const seen = new Set([
    ...graphs.flatMap(nodesIn).flatMap((node) => [node.op, `${node.op} ${laneOf(node.args[0] ?? node)}`]),
    ...graphs
      .flatMap(stagesOf)
      .flatMap((stage) => [
        `${stage.kind} of rank ${stage.variables.length}`,
        stage.kind === "scan" ? `scan ${stage.reverse ? "down" : "up"} axis ${stage.axis}` : "",
      ]),
  ]);
  const cross = (heads: string, tails: string[]) =>
    heads.split(" ").flatMap((head) => tails.map((tail) => `${head} ${tail}`));
  const [integers, reals] = [
    ["8", "16", "32", "64"],
    ["f32", "f64"],
  ];
  const wanted = [
    ...cross("add sub mul neg abs min max eq lt le", [...integers, ...reals]),
    ...cross("div mod rem bitAnd bitOr bitXor shl shr wrap toF32 toF64", integers),
    ...cross("divide sqrt floor ceil trunc round nearest toInt toBits", reals),
    ..."clz f32FromBits f64FromBits and or not likely select mux within reduce loop".split(" "),
    ...cross("func scan scatter", ["of rank 1", "of rank 2", "of rank 3"]),
    ...cross("scan", ["up axis 0", "up axis 1", "down axis 0", "down axis 1"]),
    "func of rank 0",
  ];
  expect(wanted.filter((each) => !seen.has(each))).toEqual([]);
});

test("features can be left out", () => {
  for (let seed = 0; seed < 30; seed++) {
    const { graph } = randomPipeline(seed, {
      without: ["real", "lookup", "tuple", "reduction", "loop", "scan", "scatter"],
    });
    expect(stagesOf(graph).filter(({ kind, values }) => kind !== "func" || values.length > 1)).toEqual([]);
    expect(nodesIn(graph).filter(({ type, op }) => (type !== "int" && type !== "bool") || op === "within")).toEqual([]);
  }
});
