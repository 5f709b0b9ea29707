import type { Variant } from "../base/call-block.ts";
import { CalotypeError, type Refusal } from "../base/errors.ts";
import { abs, apply, call, constant, le, mul, reduce, select, toReal, withArgs, within } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Graph, Stage } from "../ir/graph.ts";
import { between, clampRange, magnitude } from "../ir/range.ts";
import { mapRoots, stagesOf } from "../ir/stages.ts";
import { finder, folder } from "../ir/traverse.ts";
import type { RealType } from "../ir/types.ts";

/** The widest range that fits, with ends that doubles hold exactly. */
export const SIGNED_64_BITS = between(-(2 ** 63 - 2 ** 10), 2 ** 63 - 2 ** 10);

/**
 * A checked result is held to `LIMIT`. It is trusted while its estimate in doubles stays under `TRUSTED`, which is far
 * enough from both that limit and 2⁶³ to absorb the estimate's error.
 */
const LIMIT = 2 ** 63 - 2 ** 48;
const TRUSTED = 2 ** 63 - 2 ** 47;

const OVERFLOW = "integer-overflow";
const REMEDY = "Make it a real with f64(…), or keep it small with %, &, clamp or wrap.";

export function overflowFault({ name, site }: Stage): Refusal {
  return { code: OVERFLOW, message: "An integer grew too large for 64 bits.", remedy: REMEDY, site, stage: name };
}

export function isTooWide({ type, range }: Expr): boolean {
  return type === "int" && magnitude(range) >= 2 ** 63;
}

/**
 * Refuses or checks each integer operation whose result may not fit 64 bits. A checked `a * b` becomes
 * `within(|f64(a) * f64(b)| <= TRUSTED ? a * b : TRUSTED)`, so the product may be computed modulo 2⁶⁴. GPUs
 * estimate in f32.
 */
export function checkOverflow(graph: Graph, variant: Variant, real: RealType = "f64"): Graph {
  const replaced = new Map<Stage, Stage>();
  for (const stage of stagesOf(graph)) {
    const fault = overflowFault(stage);
    const check = folder<Expr>((old, args) => {
      const node =
        old.op === "call" ? call(replaced.get(old.stage) as Stage, old.component, args) : withArgs(old, args);
      const estimate = isTooWide(node) ? estimateOf(node, real) : undefined;
      if (!estimate) return node;
      const { min, max } = clampRange(node.range, between(-LIMIT, LIMIT));
      const isRefused = min === max || (variant === "fast" && node.free.length > 0 && !isAccumulated(node));
      if (isRefused) throw tooWide(node, fault);
      return within(select(le(abs(estimate), TRUSTED), node, TRUSTED), min, max, fault);
    });
    replaced.set(stage, withBinEstimates(mapRoots(stage, check), real));
  }
  const outputs = graph.outputs.map((output) => ({ ...output, stage: replaced.get(output.stage) as Stage }));
  return { ...graph, outputs };
}

function tooWide({ range }: Expr, fault: Refusal): CalotypeError {
  const bits = Math.floor(Math.log2(magnitude(range))) + 2;
  return new CalotypeError({ ...fault, message: `An integer may need ${bits} bits, and at most 64 are available.` });
}

/** Whether a range comes from counting steps or pixels, and so is far wider than the values are likely to be. */
const isAccumulated: (node: Expr) => boolean = finder((node) => {
  if (node.op === "call") return node.stage.kind !== "func" || isAccumulated(node.stage.values[node.component]);
  if (node.op === "within") return node.fault.code === OVERFLOW;
  return (node.op === "var" || node.op === "pick") && node.type === "int" && magnitude(node.range) > 2 ** 32;
});

/** A double near the result's size, or above it. Operations that cannot outgrow their operands have none. */
function estimateOf(node: Expr, real: RealType): Expr | undefined {
  const operands = (): Expr[] => node.args.map((arg) => toReal(real, arg));
  switch (node.op) {
    case "add":
    case "sub":
    case "mul":
    case "neg":
    case "abs":
      return apply(node.op, operands());
    case "shl": {
      const [value, count] = operands();
      return mul(value, apply("pow", [constant(real, 2), count]));
    }
    case "pick": {
      const [sum] = node.args;
      if (sum.op !== "reduce" || sum.reducer !== "add") return undefined;
      const [from, to, ...terms] = sum.args;
      return reduce("add", sum.variable, from, to, [sizeOf(terms[node.component], real)])[0];
    }
    case "call": {
      const { stage, component, args } = node;
      if (stage.kind !== "scatter") return undefined;
      return call(stage, stage.values.indexOf(sizeOf(stage.values[component], real)), args);
    }
    default:
      return undefined;
  }
}

/** Sums are estimated by their terms' sizes, because cancellation would leave the estimate's error without a bound. */
function sizeOf(term: Expr, real: RealType): Expr {
  return abs(toReal(real, term));
}

/** Adds an estimate beside each component of a scatter whose bins may overflow. */
function withBinEstimates(stage: Stage, real: RealType): Stage {
  if (stage.kind !== "scatter") return stage;
  const wide = stage.values.filter((_, component) => isTooWide(call(stage, component, stage.variables)));
  return wide.length === 0 ? stage : { ...stage, values: [...stage.values, ...wide.map((term) => sizeOf(term, real))] };
}
