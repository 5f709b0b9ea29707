import { add, call, div, int, max, min, mul, rangeOfSpan, reduce, sub, variable } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Graph, Scatter, Stage } from "../ir/graph.ts";
import { mapStages, stageNamer } from "../ir/stages.ts";
import { isReal } from "../ir/types.ts";
import { simplify } from "../simplify/simplify.ts";
import { isSide, pointsOf, ROWS_PER_BAND, restored, TERMS_PER_BLOCK, widened } from "./pieces.ts";
import { lengthOf } from "./reductions.ts";

/** How many private sets of bins a scatter over an image is given, at most, and how many bins they may have. */
const PRIVATE_SETS = 16;
const MOST_PRIVATE_BINS = 2 ** 16;

/** A scatter over an image fills a set of bins for each band of rows, in parallel. Long f32 sums get f64 bins. */
export function splitScatters(
  graph: Graph,
  mayReorder: boolean,
  wanted: (stage: Scatter) => boolean = () => true,
): Graph {
  const nameFor = stageNamer(graph);
  return mapStages(graph, (stage) =>
    stage.kind === "scatter" && wanted(stage) ? splitScatter(stage, mayReorder, nameFor) : stage,
  );
}

function splitScatter(stage: Scatter, mayReorder: boolean, nameFor: (wanted: string) => string): Stage {
  const { variables, domain, at, values } = stage;
  const hasReals = values.some(({ type }) => isReal(type));
  const isLong = domain.reduce((count, span) => count * lengthOf(span), 1) > TERMS_PER_BLOCK;
  const rows = domain[domain.length - 1];
  const outer = variables.slice(0, variables.length - at.length);
  const bins = at.reduce((count, { range }) => count * (range.max - range.min + 1), pointsOf(outer));
  const isShared = domain.length > 1 && isSide(rows) && bins <= MOST_PRIVATE_BINS && (mayReorder || !hasReals);
  if (!isShared && !(isLong && values.some(({ type }) => type === "f32"))) return stage;

  const inner = { ...stage, name: nameFor(`${stage.name}.bins`), values: isLong ? widened(values) : values };
  const own = variables.map((each) => variable(each.name, "int", each.range));
  const result = (totals: readonly Expr[]): Stage => ({
    kind: "func",
    name: stage.name,
    site: stage.site,
    variables: own,
    values: restored(totals, values),
  });
  if (!isShared) return result(values.map((_, component) => call(inner, component, own)));
  const height = simplify(max(add(div(sub(sub(rows.to, rows.from), 1), PRIVATE_SETS), 1), ROWS_PER_BAND));
  const count = simplify(min(add(div(sub(sub(rows.to, rows.from), 1), height), 1), PRIVATE_SETS));
  const [set, index] = [0, 1].map(() => variable("band", "int", rangeOfSpan(int(0), count)));
  const from = add(rows.from, mul(set, height));
  const band = { variable: rows.variable, from, to: min(add(from, height), rows.to) };
  const banded: Scatter = { ...inner, variables: [set, ...variables], domain: [...domain.slice(0, -1), band] };
  return result(
    reduce(
      "add",
      index,
      int(0),
      count,
      values.map((_, component) => call(banded, component, [index, ...own])),
    ),
  );
}
