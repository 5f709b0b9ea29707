import { clamp, withArgs } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Graph, Stage } from "../../ir/graph.ts";
import { mapExpressions, stageNamer } from "../../ir/stages.ts";
import { simplify } from "../../simplify/simplify.ts";
import { Converter } from "./converter.ts";
import { asBlend, exposeWeights } from "./expose.ts";
import { isBounded } from "./forms.ts";
import { workOf } from "./work.ts";

/** Held back from the tolerance, for the rounding of the reals that stay real and of the bounds themselves. */
const MARGIN = 1 / 16;

const ROUNDINGS: ReadonlySet<string> = new Set(["floor", "ceil", "trunc", "round", "nearest"]);

/**
 * Computes integer outputs in fixed point, where that is less work and is proved to stay within `tolerance` of the
 * rounded exact result: `toInt(0.3 * a + 0.7 * b)` becomes `(77 * a + 179 * b + 128) div 256`.
 *
 * Only the way from the inputs to an output's own rounding changes. Coordinates, conditions and other roundings keep
 * their reals.
 */
export function useFixedPoint(original: Graph, tolerance: number): Graph {
  if (tolerance < 1 || original.outputs.every(({ stage }) => roundingsIn(stage).length === 0)) return original;
  const graph = exposeWeights(original);
  // The exact result moves by up to a half when it is rounded, and two integers differ by a whole number.
  const allowance = Math.floor(tolerance) + 0.5 - MARGIN;
  const roundings = new Map(graph.outputs.map(({ stage }) => [stage, roundingsIn(stage)]));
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

/** Replaces what the choices at the top of a value choose between. Their tests are left alone. */
function mapCases(root: Expr, replace: (leaf: Expr) => Expr): Expr {
  const isChoice = ({ op }: Expr): boolean => op === "mux" || op === "select";
  const choices = new Set([root].filter(isChoice));
  for (const { args } of choices) for (const each of args.slice(1).filter(isChoice)) choices.add(each);
  const results = new Map<Expr, Expr>();
  const resultOf = (node: Expr): Expr => results.get(node) ?? replace(node);
  for (const node of [...choices].sort((a, b) => a.id - b.id))
    results.set(node, withArgs(node, [node.args[0], ...node.args.slice(1).map(resultOf)]));
  return resultOf(root);
}

/** The conversions of bounded reals whose results go straight into an output. */
function roundingsIn({ values: [value] }: Stage): Expr[] {
  const found = new Set<Expr>();
  mapCases(value, (node) => {
    if (node.op === "toInt" && isBounded(node.args[0]) && !ROUNDINGS.has(node.args[0].op)) found.add(node);
    return node;
  });
  return [...found];
}

/** A clamp to whole numbers can wait until after the rounding, where it joins the conversion's own. */
function unclamped({ args }: Expr): { real: Expr; low: number; high: number } {
  let [real, low, high] = [args[0], args[1].range.min, args[2].range.max];
  while (real.op === "min" || real.op === "max") {
    const [inner, end] = real.args;
    if (end.op !== "const" || !Number.isInteger(end.value) || !isBounded(inner)) break;
    const held = Math.min(Math.max(end.value, low), high);
    [real, low, high] = real.op === "min" ? [inner, low, held] : [inner, held, high];
  }
  return { real, low, high };
}
