import { type Box, extentOf, regionsOf } from "../../analyze/regions.ts";
import { abs, add, constant, max, mul, reduce, variable } from "../../ir/build.ts";
import type { Expr, Reduce } from "../../ir/expr.ts";
import type { Graph, Stage } from "../../ir/graph.ts";
import { isFiniteRange, magnitude } from "../../ir/range.ts";
import { rootsOf, stagesOf } from "../../ir/stages.ts";
import { folder, substitute } from "../../ir/traverse.ts";
import { reduceOver, spanOf } from "../reductions.ts";
import { isBounded } from "./forms.ts";

/** How far a value moves at most when the sources move by 1: a formula of the call, `none`, or beyond telling. */
type Leverage = Expr | "none" | "unknown";

/** The longest side over which the largest of a table's values is sought. */
const LONGEST_SIDE = 2 ** 17;

/**
 * The most that any output moves before it is rounded, when each of `sources` moves by 1. It is an f32 that may depend on
 * the call's tables of weights. There is none unless the way is linear but for clamps, and ends in an unbounded real:
 * a bounded one may spend its tolerance on fixed point of its own.
 */
export function leverageOf(graph: Graph, sources: ReadonlySet<Expr>): Expr | undefined {
  const regions = regionsOf(graph);
  const ofStages = new Map<Stage, readonly Leverage[]>();
  for (const stage of stagesOf(graph)) {
    const isOutput = graph.outputs.some((each) => each.stage === stage);
    const largest = (factor: Expr): Expr | undefined => largestOver(factor, stage, regions.get(stage) as Box);
    const leverage: (node: Expr) => Leverage = folder<Leverage>((node, operands) => {
      if (sources.has(node)) return operands.every(isNone) ? constant("f32", 1) : "unknown";
      if (node.op === "call")
        return operands.every(isNone) ? (ofStages.get(node.stage) as Leverage[])[node.component] : "unknown";
      if (operands.every(isNone)) return "none";
      if (node.op === "pick" && node.args[0].op === "reduce")
        return throughSum(node.args[0], node.component, leverage, largest);
      if (node.op === "toInt") return isOutput && !isBounded(node.args[0]) ? operands[0] : "unknown";
      return through(node, operands, largest);
    });
    const isMoved = rootsOf(stage).some((root) => leverage(root) !== "none");
    ofStages.set(
      stage,
      stage.values.map((value) => (stage.kind === "func" ? leverage(value) : isMoved ? "unknown" : "none")),
    );
  }
  const moved = graph.outputs.map(({ stage }) =>
    stage.values[0].type === "int" || isNone(ofStages.get(stage)?.[0]) ? ofStages.get(stage)?.[0] : "unknown",
  );
  const total = combined(moved as Leverage[], max);
  return typeof total === "string" ? undefined : total;
}

const isNone = (leverage?: Leverage): boolean => leverage === "none";

function combined(parts: readonly Leverage[], join: (a: Expr, b: Expr) => Expr): Leverage {
  const known = parts.filter((each) => typeof each !== "string");
  return parts.includes("unknown") ? "unknown" : known.length === 0 ? "none" : known.reduce((a, b) => join(a, b));
}

function scaled(leverage: Leverage, factor: Expr | undefined): Leverage {
  return typeof leverage === "string" || !factor ? "unknown" : mul(leverage, factor);
}

function through(node: Expr, operands: readonly Leverage[], largest: (factor: Expr) => Expr | undefined): Leverage {
  const { op, type, args } = node;
  if (op === "select" || op === "mux") return isNone(operands[0]) ? combined(operands, max) : "unknown";
  if (type !== "f32") return "unknown";
  if (op === "add" || op === "sub") return combined(operands, add);
  if (op === "neg" || op === "abs" || op === "min" || op === "max") return combined(operands, max);
  const steady = operands.findIndex(isNone);
  if (op === "mul" && steady >= 0) return scaled(operands[1 - steady], largest(abs(args[steady])));
  return op === "divide" && args[1].op === "const"
    ? scaled(operands[0], constant("f32", Math.abs(1 / args[1].value)))
    : "unknown";
}

/** A weighted sum moves by the sum of its weights' sizes. */
function throughSum(
  sum: Reduce,
  component: number,
  leverage: (node: Expr) => Leverage,
  largest: (factor: Expr) => Expr | undefined,
): Leverage {
  const term = sum.args[2 + component];
  const weight = term.op === "mul" && term.type === "f32" ? term.args.findIndex((each) => isNone(leverage(each))) : -1;
  if (sum.reducer !== "add" || weight < 0 || !sum.args.slice(0, 2).map(leverage).every(isNone)) return "unknown";
  return scaled(leverage(term.args[1 - weight]), largest(reduceOver("add", spanOf(sum), [abs(term.args[weight])])[0]));
}

/** The largest that a value is anywhere in its stage's box. It may vary along one side. */
function largestOver(value: Expr, stage: Stage, box: Box): Expr | undefined {
  const [along, ...others] = value.free;
  if (!along) return value;
  if (isFiniteRange(value.range)) return constant("f32", magnitude(value.range));
  const side = box[stage.variables.indexOf(along)];
  if (!side || others.length > 0 || extentOf(side).range.max > LONGEST_SIDE) return undefined;
  const position = variable(along.name, "int", along.range);
  return reduce("max", position, side.min, add(side.max, 1), [substitute(value, [along], [position])])[0];
}
