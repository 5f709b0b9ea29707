import { weightOf } from "../analyze/cost.ts";
import { add, apply, div, int, mod, neg, sub, variable, withArgs } from "../ir/build.ts";
import type { Expr, Reduce, Variable } from "../ir/expr.ts";
import type { Graph, Span, Stage } from "../ir/graph.ts";
import { between } from "../ir/range.ts";
import { extractStage, mapRoots, mapStages, stageNamer } from "../ir/stages.ts";
import { folder, hasReduction, mayFail, nodesOf, type Rewrite, readsMemory, substitute, uses } from "../ir/traverse.ts";
import { simplify } from "../simplify/simplify.ts";
import { nestOf, reduceOver } from "./reductions.ts";

/** A lighter weight is as quick to compute twice as to store and load. */
const LIGHTEST_SHARED = 24;
/** The stage has a plane for every other offset, and their rows must fit the cache. */
const MOST_OFFSETS = 225;

/**
 * Bilateral filters and their kin weigh each neighbour by how much it differs from the centre, and the neighbour
 * gives the centre the same weight. Where `w(p + d, -d)` is provably `w(p, d)`, half the window's weights become a
 * stage, and each is used twice. That reorders the sum. It comes before ranges are refined, since it reads further.
 */
export function shareMutualWeights(graph: Graph): Graph {
  const nameFor = stageNamer(graph);
  return mapStages(graph, (stage) => {
    const sums =
      stage.kind === "func" ? nodesOf(stage.values, hasReduction).filter((node) => node.op === "reduce") : [];
    const halved = new Map(sums.map((sum) => [sum as Expr, halve(sum, stage, () => nameFor(`${stage.name}.weight`))]));
    const replace = folder<Expr>(
      (node, args) => (node.op === "pick" && halved.get(node.args[0])?.[node.component]) || withArgs(node, args),
      (node) => (hasReduction(node) ? undefined : node),
    );
    return [...halved.values()].some(Boolean) ? mapRoots(stage, replace) : stage;
  });
}

/** A coordinate that may lie up to a window further out. */
function widened({ name, range }: Variable): Variable {
  return variable(name, "int", between(range.min - MOST_OFFSETS, range.max + MOST_OFFSETS));
}

function reachOf({ from, to }: Span): number {
  return from.op === "const" && to.op === "const" && to.value === 1 - from.value ? -from.value : 0;
}

function halve(sum: Reduce, stage: Stage, name: () => string): Expr[] | undefined {
  const { spans, terms } = nestOf(sum);
  const [height, width] = spans.map((span) => 2 * reachOf(span) + 1);
  const isWindow = spans.length === 2 && spans.every((span) => reachOf(span) > 0) && width * height <= MOST_OFFSETS;
  if (!isWindow || mayFail(sum) || !sum.free.every((each) => stage.variables.includes(each))) return undefined;
  const offsets = spans.map((span) => span.variable);
  const sides = sum.free.filter(({ range }) => range.max - range.min > 2 ** 16);
  const orders = sides.length === 2 ? [sides, sides.toReversed()] : [];
  const [found] = orders.flatMap((axes) => mutualPartsOf(terms, axes, offsets).map((weights) => ({ axes, weights })));
  if (!found) return undefined;

  const { axes, weights } = found;
  const count = (width * height - 1) / 2;
  const index = variable("offset", "int", between(0, count - 1));
  // These are the offsets that follow the centre, row by row.
  const place = add(index, (width + 1) / 2);
  const ahead = [div(place, width), sub(mod(place, width), (width - 1) / 2)];
  const wide = axes.map(widened);
  const own = sum.free.map((each) => wide[axes.indexOf(each)] ?? each);
  const unfold = unfolder(offsets);
  const values = weights.map((weight) => substitute(unfold(weight), [...axes, ...offsets], [...wide, ...ahead]));
  const shared = extractStage(name(), [...own, index], values);
  const termsAt = (offset: readonly Expr[], origin: readonly Expr[]): Expr[] => {
    const known = new Map<Expr, Expr>([
      ...weights.map((weight, at) => [weight, substitute(shared[at], wide, origin)] as const),
      ...offsets.map((each, at) => [each, offset[at]] as const),
    ]);
    return terms.map(folder<Expr>(withArgs, (node) => known.get(node)));
  };
  const forwards = termsAt(ahead, axes);
  const backwards = termsAt(
    ahead.map(neg),
    axes.map((axis, at) => sub(axis, ahead[at])),
  );
  const join = (a: readonly Expr[], b: readonly Expr[]): Expr[] =>
    a.map((each, at) => apply(sum.reducer, [each, b[at]]));
  const half = { variable: index, from: int(0), to: int(count) };
  const around = join(reduceOver(sum.reducer, half, forwards), reduceOver(sum.reducer, half, backwards));
  return join(
    around,
    terms.map((term) => simplify(substitute(unfold(term), offsets, [int(0), int(0)]))),
  );
}

/** The largest costly parts of the terms that are the same from both ends of an offset, if there are any. */
function mutualPartsOf(terms: readonly Expr[], axes: readonly Variable[], offsets: readonly Variable[]): Expr[][] {
  const unfold = unfolder(offsets);
  const wide = axes.map(widened);
  const seenFrom = (origin: readonly Expr[], offset: readonly Expr[], node: Expr): Expr =>
    withOrderedGaps(simplify(substitute(unfold(node), [...axes, ...offsets], [...origin, ...offset])));
  const outside = new Set(terms.flatMap(({ free }) => free));
  const parts: Expr[] = [];
  nodesOf(terms, (node) => {
    if (node.type === "tuple" || !readsMemory(node) || !offsets.every((each) => uses(node, each))) return false;
    const weight = nodesOf([unfold(node)]).reduce(
      (total, each) => total + weightOf(each) * (each.op === "reduce" ? 4 : 1),
      0,
    );
    if (weight < LIGHTEST_SHARED || !node.free.every((each) => outside.has(each))) return false;
    const far = wide.map((axis, at) => add(axis, offsets[at]));
    const isMutual = node.type !== "bool" && seenFrom(wide, offsets, node) === seenFrom(far, offsets.map(neg), node);
    if (isMutual) parts.push(node);
    return !isMutual;
  });
  return parts.length > 0 ? [parts] : [];
}

/** Makes a rewrite that inlines the funcs which take an offset as a coordinate of their own. */
function unfolder(offsets: readonly Variable[]): Rewrite {
  const isOffset = ({ free }: Expr): boolean => free.length > 0 && free.every((each) => offsets.includes(each));
  const unfold: Rewrite = folder<Expr>((node, args) =>
    node.op === "call" && node.stage.kind === "func" && args.some(isOffset)
      ? unfold(substitute(node.stage.values[node.component], node.stage.variables, args))
      : withArgs(node, args),
  );
  return unfold;
}

/** `(b - a)²` and `|b - a|` are `(a - b)²` and `|a - b|` to the bit, so the older operand goes first. */
function withOrderedGaps(root: Expr): Expr {
  return folder<Expr>((node, args) => {
    const [gap] = args;
    const isEven = node.op === "abs" || (node.op === "mul" && gap === args[1]);
    if (!isEven || gap.op !== "sub" || gap.args[0].id < gap.args[1].id) return withArgs(node, args);
    return withArgs(
      node,
      args.map(() => withArgs(gap, gap.args.toReversed())),
    );
  })(root);
}
