import {
  abs,
  add,
  and,
  clamp,
  div,
  int,
  le,
  lt,
  max,
  min,
  mul,
  rangeOfSpan,
  reduce,
  select,
  sub,
  toInt,
  toReal,
  variable,
} from "../../ir/build.ts";
import type { Expr, Reduce, Variable } from "../../ir/expr.ts";
import type { Graph, Stage } from "../../ir/graph.ts";
import { magnitude } from "../../ir/range.ts";
import { extractStage, mapRoots, mapStages, stageNamer, stagesOf } from "../../ir/stages.ts";
import { hasReduction, nodesOf, reductionRewriter, substitute, uses } from "../../ir/traverse.ts";
import { simplify } from "../../simplify/simplify.ts";
import { reduceOver, spanOf, stepOf } from "../reductions.ts";
import { MARGIN, MOST_I16 } from "./fixed.ts";
import { leverageOf } from "./leverage.ts";

/** `sum` adds up `weight × pixel` down a column, with weights that the call computes. */
interface Filter {
  readonly sum: Reduce;
  readonly weight: Expr;
  readonly pixel: Expr;
  /** The variable that the weights differ by, if any. */
  readonly rows: readonly Variable[];
}

const ONE = 2 ** 14;
const BRIGHTEST = 2 ** 11;
/** Taps that lie closer than this run along a row, where they are gathered and gain nothing. */
const LEAST_STEP = 64;

/**
 * A resampler's weights have no bounds until the call has computed them. So they are rounded to 16 bits, and each row
 * works out the most that this could move an output. Where that is within `tolerance` it takes its taps two at a
 * time in integers, and otherwise it keeps its reals.
 */
export function roundFilters(graph: Graph, tolerance: number): Graph {
  const sums = tolerance < 1 ? [] : stagesOf(graph).flatMap((stage) => filtersIn(stage).map(({ sum }) => sum));
  const picks = nodesOf(
    stagesOf(graph).flatMap(({ values }) => values),
    hasReduction,
  ).filter(({ op, args }) => op === "pick" && sums.includes(args[0] as Reduce));
  const leverage = picks.length > 0 ? leverageOf(graph, new Set(picks)) : undefined;
  if (!leverage) return graph;
  const nameFor = stageNamer(graph);
  // The exact result moves by up to a half when it is rounded, and so does this one.
  const room = Math.floor(tolerance) - MARGIN;
  const [gain] = extractStage(nameFor("leverage"), [], [leverage]);
  return mapStages(graph, (stage, original) => {
    const filters = filtersIn(original).length > 0 ? filtersIn(stage) : [];
    const round = reductionRewriter((sum) => {
      const filter = filters.find((each) => each.sum === sum);
      return (
        filter && [
          inIntegers(
            filter,
            (error) => le(mul(error, gain), room),
            (what) => nameFor(`${stage.name}.${what}`),
          ),
        ]
      );
    });
    return mapRoots(stage, (root) => simplify(round(root)));
  });
}

function filtersIn(stage: Stage): Filter[] {
  return nodesOf(stage.kind === "func" ? stage.values : [], hasReduction).flatMap((sum) => {
    if (sum.op !== "reduce" || sum.reducer !== "add" || sum.args.length !== 3) return [];
    const [from, to, term] = sum.args;
    const place =
      term.op === "mul" ? term.args.findIndex(({ op, args }) => op === "toF32" && args[0].type === "int") : -1;
    if (place < 0 || from.free.length + to.free.length > 0 || hasReduction(term)) return [];
    const [[pixel], weight] = [term.args[place].args, term.args[1 - place]];
    const rows = weight.free.filter((each) => each !== sum.variable);
    const isTable =
      rows.length <= 1 && rows.every((each) => stage.variables.includes(each)) && uses(weight, sum.variable);
    const runsDown =
      pixel.free.some((each) => !weight.free.includes(each)) && stepOf(sum.variable, [pixel]) >= LEAST_STEP;
    return isTable && runsDown && magnitude(pixel.range) < BRIGHTEST ? { sum, weight, pixel, rows } : [];
  });
}

function inIntegers(
  { sum, weight, pixel, rows }: Filter,
  isAllowed: (error: Expr) => Expr,
  nameFor: (what: string) => string,
): Expr {
  const { variable: tap, from, to } = spanOf(sum);
  const brightest = magnitude(pixel.range);
  // With more, the total might not fit 32 bits.
  const mostPairs = Math.floor(2 ** 30 / MOST_I16 / brightest) - 1;
  const count = sub(to, from);
  const pairs = simplify(min(div(add(count, 1), 2), mostPairs));
  const [pair, place] = [
    variable("pair", "int", rangeOfSpan(int(0), pairs)),
    variable("tap", "int", rangeOfSpan(int(0), mul(pairs, 2))),
  ];
  // A tap past the end reads the last pixel again, with a weight of 0.
  const at = (value: Expr, index: Expr): Expr =>
    substitute(value, [tap], [clamp(min(add(from, index), max(sub(to, 1), from)), tap.range.min, tap.range.max)]);
  const rounded = toInt(mul(weight, ONE), -MOST_I16, MOST_I16);
  const [whole] = extractStage(nameFor("weights"), [place, ...rows], [select(lt(place, count), at(rounded, place), 0)]);
  const [missed] = reduceOver("add", spanOf(sum), [abs(sub(mul(weight, ONE), toReal("f32", rounded)))]);
  const isClose = and(le(count, 2 * mostPairs), isAllowed(mul(missed, brightest / ONE)));
  const [fits] = extractStage(nameFor("fits"), rows, [select(isClose, 1, 0)]);
  const [first, second] = [0, 1].map((half) => {
    const index = add(mul(pair, 2), half);
    return mul(at(pixel, index), substitute(whole, [place], [index]));
  });
  const [total] = reduce("add", pair, int(0), pairs, [add(first, second)]);
  return select(lt(0, fits), mul(toReal("f32", total), 1 / ONE), reduceOver("add", spanOf(sum), sum.args.slice(2))[0]);
}
