import { unique } from "../../base/collections.ts";
import { add, mul, sub, toReal } from "../../ir/build.ts";
import type { Expr, Reduce } from "../../ir/expr.ts";
import type { Graph, Stage } from "../../ir/graph.ts";
import { between, contains } from "../../ir/range.ts";
import { callsOf, mapExpressions, producersOf, stagesOf } from "../../ir/stages.ts";
import { nodesOf, readsMemory, reductionRewriter } from "../../ir/traverse.ts";
import { isReal } from "../../ir/types.ts";
import { match, parsePattern } from "../../simplify/pattern.ts";
import { inlineStages } from "../inline.ts";
import { termByTerm } from "../unroll.ts";
import { isSide } from "./variation.ts";

const MOST_TAPS = 100;
const MOST_NODES = 1500;

/** The same real arithmetic to the bit, arranged so that weights can be seen and collected. */
export function exposeWeights(graph: Graph): Graph {
  const unroll = reductionRewriter((sum) => (hasTaps(sum) ? termByTerm(sum, MOST_TAPS, MOST_NODES) : undefined));
  return inlinePointwise(mapExpressions(graph, unroll));
}

/** Whether a real sum's weights are constants. In a loop each would have to be taken for the largest. */
function hasTaps({ reducer, variable, args }: Reduce): boolean {
  const isTap = ({ type, free }: Expr): boolean => isReal(type) && free.length === 1 && free[0] === variable;
  return reducer === "add" && nodesOf(args.slice(2)).some((node) => node.op === "mul" && node.args.some(isTap));
}

const MIX = parsePattern("add(toF32(a), mul(toF32(sub(b, a)), t))");
const SCALED_INTEGER = ["mul(toF32(n), c0)", "divide(toF32(n), c0)"].map(parsePattern);

/** A mix of bytes by a byte fits 16 bits exactly, but ranges show that only for `a * (1 - t) + b * t`. */
export function asBlend(node: Expr): Expr {
  const { a, b, t } = match(MIX, node) ?? {};
  const n = t && SCALED_INTEGER.map((pattern) => match(pattern, t)?.n).find(Boolean);
  const isByte = (each: Expr): boolean => each.type === "int" && contains(between(0, 255), each.range);
  if (!n || !readsMemory(n) || ![a, b, n].every(isByte)) return node;
  return add(mul(toReal("f32", a), sub(1, t)), mul(toReal("f32", b), t));
}

/** Inlines the real stages that cost nothing to inline, so that their weights join those of their consumers. */
function inlinePointwise(graph: Graph): Graph {
  const consumers = new Map<Stage, number>();
  for (const each of stagesOf(graph).flatMap(producersOf)) consumers.set(each, (consumers.get(each) ?? 0) + 1);
  return inlineStages(graph, (producer, consumer) => {
    const { kind, values, variables } = producer;
    if (kind !== "func" || variables.length === 0 || !values.some(({ type }) => isReal(type))) return false;
    const calls = callsOf(consumer).filter(({ stage }) => stage === producer);
    const points = calls.map(({ args }) => args.filter(({ op }) => op !== "const"));
    if (unique(points.map((point) => point.map(({ id }) => id).join())).length > 1) return false;
    const [point] = points;
    if (point.length === 0) return nodesOf(values).every(({ op }) => op !== "pick");
    const isOwn = (at: Expr): boolean => at.op === "var" && consumer.variables.includes(at);
    const isSamePixel = point.every(isOwn) && consumer.variables.filter(isSide).every((each) => point.includes(each));
    return isSamePixel && consumers.get(producer) === 1;
  });
}
