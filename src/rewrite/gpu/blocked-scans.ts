import {
  add,
  apply,
  call,
  clamp,
  div,
  eq,
  int,
  lt,
  max,
  min,
  mod,
  mul,
  rangeOfSpan,
  reduce,
  select,
  sub,
  variable,
} from "../../ir/build.ts";
import type { Expr, Reducer, Variable } from "../../ir/expr.ts";
import type { Func, Graph, Scan, Stage } from "../../ir/graph.ts";
import { between } from "../../ir/range.ts";
import { mapStages, rootsOf, stageNamer } from "../../ir/stages.ts";
import { substituter } from "../../ir/traverse.ts";
import { simplify } from "../../simplify/simplify.ts";
import { pointsOf } from "../pieces.ts";
import { stepOf } from "../reductions.ts";

const CHUNK = 16;
/** One invocation is quick enough for a line this long. */
const LONGEST_WHOLE = 4 * CHUNK;
/** With more lines than this, invocations can run across the lines themselves. */
const MOST_LINES = 256;

/** A component that combines its previous value with a term. */
interface Step {
  readonly reducer: Reducer;
  readonly term: Expr;
}

/**
 * A running integer sum, minimum or maximum over few lines, or along rows, runs in parallel: each chunk is reduced,
 * those totals are scanned in the same way, and then each chunk is scanned from the total before it.
 */
export function blockScans(graph: Graph): Graph {
  const nameFor = stageNamer(graph);
  return mapStages(graph, (stage) =>
    stage.kind === "scan" && gainsFromChunks(stage) ? inChunks(stage, nameFor) : stage,
  );
}

function gainsFromChunks(scan: Scan): boolean {
  const [along, roots] = [scan.variables[scan.axis], rootsOf(scan)];
  const lines = scan.variables.filter((each) => each !== along);
  return (
    pointsOf(lines) <= MOST_LINES ||
    lines.every((each) => pointsOf([each]) <= 4 || stepOf(each, roots) > stepOf(along, roots))
  );
}

function stepsOf({ values, previous }: Scan): Step[] | undefined {
  const steps = values.flatMap(({ op, type, args }, component): Step[] => {
    const term = args[1 - args.indexOf(previous[component])];
    const isUnordered = op === "min" || op === "max" || (op === "add" && type === "int");
    return isUnordered && term?.free.every((each) => !previous.includes(each)) ? [{ reducer: op, term }] : [];
  });
  return steps.length === values.length ? steps : undefined;
}

function inChunks(scan: Scan, nameFor: (wanted: string) => string): Stage {
  const { name, site, variables, axis, from, to, reverse, previous } = scan;
  const length = simplify(sub(to, from));
  const steps = length.range.max > LONGEST_WHOLE && from.op === "const" ? stepsOf(scan) : undefined;
  if (!steps) return scan;
  const count = simplify(add(div(sub(max(length, 1), 1), CHUNK), 1));
  const copyOf = (each: Variable): Variable => variable(each.name, each.type, each.range);
  /** New variables for a stage of the chunks, which take the place of the scan's axis, and for a place in one. */
  const coordinates = (): [Variable[], Variable] => [
    variables.map((each, index) =>
      index === axis ? variable("chunk", "int", rangeOfSpan(int(0), count)) : copyOf(each),
    ),
    variable(variables[axis].name, "int", between(0, CHUNK - 1)),
  ];

  /** The first value counts as the first term. Past the end, sums get 0 and extremes the last term again. */
  const termsAt = (point: readonly Expr[], offset: Expr): Expr[] => {
    const taken = add(mul(point[axis], CHUNK), offset);
    const held = min(taken, max(sub(length, 1), 0));
    const { range } = variables[axis];
    const position = clamp(reverse ? sub(sub(to, 1), held) : add(from, held), range.min, range.max);
    const place = substituter(
      new Map(variables.map((each, index) => [each, index === axis ? position : point[index]])),
    );
    return steps.map(({ reducer, term }, component) => {
      const value = select(eq(held, 0), place(scan.first[component]), place(term));
      return simplify(reducer === "add" ? select(lt(taken, length), value, 0) : value);
    });
  };
  const combined = (a: readonly Expr[], b: readonly Expr[]): Expr[] =>
    steps.map(({ reducer }, index) => apply(reducer, [a[index], b[index]]));
  const callsOf = (stage: Stage, at: readonly Expr[]): Expr[] =>
    steps.map((_, component) => call(stage, component, at));
  const scanOf = (suffix: string, own: Variable[], along: number, end: Expr, first: Expr[], terms: Expr[]): Scan => {
    const state = previous.map(copyOf);
    const shape = { variables: own, axis: along, from: int(0), to: end, reverse: false };
    return {
      kind: "scan",
      name: nameFor(`${name}.${suffix}`),
      site,
      ...shape,
      previous: state,
      first,
      values: combined(state, terms),
    };
  };

  const [chunks, inChunk] = coordinates();
  const values = termsAt(chunks, inChunk).map(
    (term, index) => reduce(steps[index].reducer, inChunk, int(0), int(CHUNK), [term])[0],
  );
  const totals: Func = {
    kind: "func",
    name: nameFor(`${name}.totals`),
    site,
    variables: chunks,
    values,
    partialAlong: axis,
  };
  const [carried] = coordinates();
  const carries = inChunks(
    scanOf("carries", carried, axis, count, callsOf(totals, carried), callsOf(totals, carried)),
    nameFor,
  );

  const [point, offset] = coordinates();
  const terms = termsAt(point, offset);
  const resumed = combined(callsOf(carries, (point as Expr[]).with(axis, max(sub(point[axis], 1), 0))), terms);
  const first = terms.map((term, index) => select(eq(point[axis], 0), term, resumed[index]));
  const parts = scanOf("chunks", [...point, offset], point.length, int(CHUNK), first, terms);

  const own = variables.map(copyOf);
  const taken = clamp(reverse ? sub(sub(to, 1), own[axis]) : sub(own[axis], from), 0, max(sub(length, 1), 0));
  const at = [...own.map((each, index) => (index === axis ? div(taken, CHUNK) : each)), mod(taken, CHUNK)];
  return {
    kind: "func",
    name,
    site,
    variables: own,
    values: callsOf(
      parts,
      at.map((each) => simplify(each)),
    ),
  };
}
