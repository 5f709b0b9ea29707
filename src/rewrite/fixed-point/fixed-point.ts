import { ROUNDINGS } from "../../base/operators.ts";
import { clamp, constant, mul, withArgs } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Graph, Stage } from "../../ir/graph.ts";
import { mapExpressions, stageNamer } from "../../ir/stages.ts";
import { simplify } from "../../simplify/simplify.ts";
import { Converter } from "./converter.ts";
import { asBlend, exposeWeights } from "./expose.ts";
import { MARGIN } from "./fixed.ts";
import { isBounded } from "./forms.ts";
import { workOf } from "./work.ts";

/**
 * Computes integer outputs in fixed point, where that is less work and is proved to stay within `tolerance` of the
 * rounded exact result: `toInt(0.3 * a + 0.7 * b)` becomes `(77 * a + 179 * b + 128) div 256`.
 *
 * Only the way from the inputs to an output's own rounding changes. Coordinates, conditions and other roundings keep
 * their reals.
 */
export function useFixedPoint(original: Graph, tolerance: number): Graph {
  if (original.outputs.every(({ stage }) => roundingsIn(stage, tolerance).size === 0)) return original;
  const graph = exposeWeights(original);
  const steps = graph.outputs.flatMap(({ stage }) => [...roundingsIn(stage, tolerance).values()]);
  const slack = Math.floor(tolerance / Math.max(1, ...steps));
  // The exact result moves by up to a half when it is rounded, and two integers differ by a whole number.
  const allowance = slack + 0.5 - MARGIN;
  const roundings = new Map(graph.outputs.map(({ stage }) => [stage, [...roundingsIn(stage, tolerance).keys()]]));
  const reals = [...roundings].filter(([, nodes]) => nodes.length > 0);
  const converted = new Converter(stageNamer(graph)).convert(
    new Map(reals.map(([stage, nodes]) => [stage, nodes.map((node) => asBlend(unclamped(node).real))])),
    allowance,
  );
  const outputs = graph.outputs.map((output) => {
    const { stage } = output;
    const value = mapCases(stage.values[0], (node) => {
      const fixed = converted.get(stage)?.[roundings.get(stage)?.indexOf(node) ?? -1];
      if (!fixed || !(fixed.error <= allowance)) return node;
      const { low, high } = unclamped(node);
      return clamp(fixed.value, low, high);
    });
    return { ...output, stage: { ...stage, values: [value] } };
  });
  const result = mapExpressions({ ...graph, outputs }, simplify);
  return workOf(result) < workOf(graph) ? result : original;
}

/**
 * Replaces what the choices at the top of a value choose between. Their tests are left alone. A case may be a constant
 * multiple of its leaf, as is a code at the top of its word: then a change of 1 in the leaf is a `step` in the value.
 */
function mapCases(root: Expr, replace: (leaf: Expr, step: number) => Expr): Expr {
  const caseOf = (node: Expr): Expr => {
    const [leaf, factor] = node.args;
    if (node.op !== "mul" || factor.op !== "const" || leaf.op !== "toInt") return replace(node, 1);
    return mul(replace(leaf, Math.abs(factor.value)), factor);
  };
  const isChoice = ({ op }: Expr): boolean => op === "mux" || op === "select";
  const choices = new Set([root].filter(isChoice));
  for (const { args } of choices) for (const each of args.slice(1).filter(isChoice)) choices.add(each);
  const results = new Map<Expr, Expr>();
  const resultOf = (node: Expr): Expr => results.get(node) ?? caseOf(node);
  for (const node of [...choices].sort((a, b) => a.id - b.id))
    results.set(node, withArgs(node, [node.args[0], ...node.args.slice(1).map(resultOf)]));
  return resultOf(root);
}

/** The conversions of bounded reals that go straight into an output in steps within `tolerance`, with those steps. */
function roundingsIn({ values: [value] }: Stage, tolerance: number): Map<Expr, number> {
  const found = new Map<Expr, number>();
  mapCases(value, (node, step) => {
    const isRounding = node.op === "toInt" && isBounded(node.args[0]) && !ROUNDINGS.has(node.args[0].op);
    if (isRounding) found.set(node, Math.max(step, found.get(node) ?? 1));
    return node;
  });
  return new Map([...found].filter(([, step]) => step <= tolerance));
}

/** `min(x, 1) * 255` is `min(x * 255, 255)` to the bit, since rounding keeps order. */
function withClampsOutside(real: Expr): Expr {
  const [clamped, factor] = real.args;
  if (real.op !== "mul" || factor.op !== "const" || !(factor.value > 0)) return real;
  const [inner, end] = clamped.args;
  if ((clamped.op !== "min" && clamped.op !== "max") || end.op !== "const") return real;
  const [scaled, scaledEnd] = [withClampsOutside(mul(inner, factor)), constant(real.type, end.value * factor.value)];
  return isBounded(scaled) && Number.isInteger(scaledEnd.value) ? withArgs(clamped, [scaled, scaledEnd]) : real;
}

/** A clamp to whole numbers can wait until after the rounding, where it joins the conversion's own. */
function unclamped({ args }: Expr): { real: Expr; low: number; high: number } {
  let [real, low, high] = [withClampsOutside(args[0]), args[1].range.min, args[2].range.max];
  while (real.op === "min" || real.op === "max") {
    const [inner, end] = real.args;
    if (end.op !== "const" || !Number.isInteger(end.value) || !isBounded(inner)) break;
    const held = Math.min(Math.max(end.value, low), high);
    [real, low, high] = real.op === "min" ? [inner, low, held] : [inner, held, high];
  }
  return { real, low, high };
}
