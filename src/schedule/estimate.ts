import { boundsIn } from "../analyze/bounds.ts";
import { weightOf } from "../analyze/cost.ts";
import { hasBinder, innerVariablesOf } from "../analyze/inner-variables.ts";
import { type Box, extentOf, scopeOf } from "../analyze/regions.ts";
import { getOrInsert } from "../base/collections.ts";
import { applyOperator } from "../base/meaning.ts";
import { add, constant, max, mul, sub, toReal } from "../ir/build.ts";
import type { Expr, Parameter, Variable } from "../ir/expr.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import type { Operator } from "../ir/operators.ts";
import type { Range } from "../ir/range.ts";
import { rootsOf } from "../ir/stages.ts";
import { folder, nodesOf, substituter } from "../ir/traverse.ts";
import { simplify } from "../simplify/simplify.ts";
import { loopedRank } from "./schedule.ts";

// The scheduler is told no sizes. It compares choices on a typical call, and every choice is right for any call.

export type Estimate = (node: Expr) => number;

export const TYPICAL_EXTENT = 2048;
const TYPICAL_SCALAR = 3;

/** How many times a loop is taken to run where nothing says. */
const TYPICAL_STEPS = 16;

const hold = (value: number, { min, max: most }: Range): number => Math.min(Math.max(value, min), most);

/** Makes a function that evaluates a formula for a typical call, with `scalar` for each scalar that is not a size. */
export function estimator(
  { outputs }: Graph,
  scalar: (range: Range) => number = () => TYPICAL_SCALAR,
  extent = TYPICAL_EXTENT,
): Estimate {
  const sizes = new Set(nodesOf(outputs.flatMap(({ extents }) => extents)));
  const typical = (node: Parameter): number => {
    const isSize = node.role !== "scalar" || outputs.some(({ extents }) => extents.includes(node));
    return isSize ? extent : sizes.has(node) ? TYPICAL_SCALAR : scalar(node.range);
  };
  return folder<number>(
    (node, operands) =>
      Number(
        applyOperator(
          node.op as Operator,
          node.args[0].type,
          operands.map((value, index) => (node.args[index].type === "int" ? Math.round(value) || 0 : value)),
        ),
      ),
    (node) => {
      if (node.op === "const") return node.value;
      if (node.op === "param") return hold(typical(node), node.range);
      const isOpaque = ["var", "pick", "call", "read", "load"].includes(node.op);
      return isOpaque ? hold(node.op === "var" ? TYPICAL_EXTENT / 8 : TYPICAL_STEPS, node.range) : undefined;
    },
  );
}

/** The number of points in a box, as an f64. */
export function volumeOf(box: Box): Expr {
  return box.reduce((volume: Expr, interval) => mul(volume, toReal("f64", extentOf(interval))), constant("f64", 1));
}

/**
 * Makes a function that says how many times a node is computed for one point of its stage, as an f64.
 * Given the stage's box, the answer depends on parameters alone.
 */
export function repeatsIn(stage: Stage, box?: Box): (node: Expr) => Expr {
  const bound = box && boundsIn(scopeOf(stage, box));
  const settle = (length: Expr): Expr => bound?.(length).max ?? length;
  const { spans, erratic } = innerVariablesOf(rootsOf(stage));
  const domain = stage.kind === "scatter" ? stage.domain : [];
  const steps = new Map<Variable, Expr>();
  const starts = new Map<Variable, Expr>();
  for (const { variable, from, to } of [...domain.toReversed(), ...spans]) {
    const atStart = substituter(starts);
    steps.set(variable, toReal("f64", max(settle(simplify(atStart(sub(to, from)))), 1)));
    starts.set(variable, atStart(from));
  }
  const known = new Map<readonly Variable[], Expr>();
  return ({ free }) =>
    getOrInsert(known, free, () => {
      const loops = constant("f64", free.some((each) => erratic.includes(each)) ? TYPICAL_STEPS : 1);
      return free.reduce((count: Expr, each) => (steps.has(each) ? mul(count, steps.get(each) as Expr) : count), loops);
    });
}

/** The vector instructions that one point of a stage takes, as an f64. */
export function costOf(stage: Stage, box?: Box): Expr {
  const hasLoops = stage.kind === "scatter" || rootsOf(stage).some(hasBinder);
  if (hasLoops) return costWith(stage, repeatsIn(stage, box));
  return getOrInsert(plainCosts, stage, () =>
    constant(
      "f64",
      nodesOf(rootsOf(stage)).reduce((total, node) => total + weightOf(node), 0),
    ),
  );
}

const plainCosts = new WeakMap<Stage, Expr>();

function costWith(stage: Stage, repeats: (node: Expr) => Expr): Expr {
  const weights = new Map<Expr, number>();
  for (const node of nodesOf(rootsOf(stage)))
    weights.set(repeats(node), (weights.get(repeats(node)) ?? 0) + weightOf(node));
  return [...weights].reduce((total: Expr, [count, weight]) => add(total, mul(count, weight)), constant("f64", 0));
}

/** The weight of a whole stage, as an f64 that depends on parameters alone. */
export function workOf(stage: Stage, box: Box): Expr {
  return mul(volumeOf(box.slice(0, loopedRank(stage))), add(costOf(stage, box), 1));
}
