import { hasBinder } from "../analyze/inner-variables.ts";
import { isPowerOfTwo } from "../base/arithmetic.ts";
import { add, and, bool, div, eq, int, le, max, min, mod, mul, select, sub, variable } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import { between } from "../ir/range.ts";
import {
  block,
  branch,
  expressionsOf,
  type For,
  mapChildren,
  rewriteStatement,
  type Statement,
  serialLoop,
  statementsIn,
  storesIn,
} from "../ir/statement.ts";
import { folder, nodesOf, readsMemory, substituter, uses } from "../ir/traverse.ts";
import { coefficientOf, linearOf } from "../simplify/linear.ts";
import { isAtMost, largestDifference } from "../simplify/prove.ts";
import { simplify } from "../simplify/simplify.ts";
import { coalesceGathers } from "./coalesce.ts";
import { interiorOf } from "./interior.ts";
import { inPieces, jam } from "./jam.ts";
import { LaneGrid } from "./lanes.ts";
import { reductionsToLoops } from "./reductions.ts";
import { replicateEdges } from "./replicate.ts";
import { unswitch } from "./unswitch.ts";
import { unclampWarps } from "./warps.ts";
import { widenerFor } from "./widen.ts";

/** With more loads than this, a wide border stays scalar: gathering them all would swell the code. */
const MOST_BORDER_GATHERS = 12;

/**
 * Replaces vector loops with serial loops over vectors.
 *
 * The interior, where no edge rule bites, runs in whole vectors, and its last vector is shifted back to end with
 * it; stages are pure, so writing a point twice is harmless. Only the border's few points run one at a time.
 */
export function vectorize(statement: Statement): Statement {
  return statement.kind === "for" && statement.mode === "vector"
    ? unswitch(statement, vectorizeNest)
    : mapChildren(statement, vectorize);
}

const isOneVector = ({ from, to, step }: For): boolean => simplify(sub(to, from)) === int(step);
const holdsVector = (from: Expr, to: Expr, lanes: number): Expr => simplify(le(add(from, lanes), to));

function scalarNest(loops: readonly For[], inner: Statement): Statement {
  return loops.reduceRight((body, { variable: counter, from, to }) => serialLoop(counter, from, to, body), inner);
}

function vectorizeNest(nest: Statement): Statement {
  const loops: For[] = [];
  let body = nest;
  for (; body.kind === "for"; body = body.body) loops.push(body);
  const jammed = loops.length > 1 ? loops.find((loop) => loop.jammed) : undefined;
  const rest = loops.filter((loop) => loop !== jammed);
  return jammed ? inPieces(jammed, (piece) => coverBlock(rest, body, piece)) : coverBlock(loops, body);
}

function coverBlock(loops: readonly For[], body: Statement, jammed?: For): Statement {
  const main = loops.findLast((loop) => !isOneVector(loop)) ?? loops.reduce((a, b) => (b.step > a.step ? b : a));
  const others = loops.filter((loop) => loop !== main);
  const [open, exact] = [others.filter((loop) => !isOneVector(loop)), others.filter(isOneVector)];
  if (open.length === 0) return coverRow(main, others, body, jammed);
  if (jammed) return scalarNest([jammed], coverBlock(loops, body));
  // The other loops run in vectors where they hold one and lie wholly in the interior, and otherwise one step at a time.
  let [inside, fits]: [Statement, Expr] = [body, bool(true)];
  for (const loop of open) {
    const {
      lows,
      highs,
      body: simpler,
    } = interiorOf(
      inside,
      loop.variable,
      loops.filter((each) => each !== loop),
    );
    const tests = [...lows.map((low) => le(low, loop.from)), ...highs.map((high) => le(loop.to, add(high, 1)))];
    [inside, fits] = [simpler, simplify(tests.reduce(and, and(fits, holdsVector(loop.from, loop.to, loop.step))))];
  }
  const whole = coverRow(main, others, inside);
  return fits === bool(true) ? whole : branch(fits, whole, scalarNest(open, coverRow(main, exact, body)));
}

/** Runs `body` over the whole of `main`, given that the other loops each hold a vector. */
function coverRow(main: For, others: readonly For[], body: Statement, jammed?: For): Statement {
  const { variable: x, from, to, step: lanes } = main;
  const rows = jammed ? [jammed] : [];
  const interior = interiorOf(body, x, [...rows, ...others]);
  const alignment = alignmentOf(interior.body, x, lanes);
  const low = interior.lows.reduce(max, from);
  const high = interior.highs.map((each) => add(each, 1)).reduce(min, to);
  const start = simplify(mul(div(add(low, alignment - 1), alignment), alignment));
  const end = simplify(mul(div(high, alignment), alignment));
  const hasInterior = holdsVector(start, end, lanes);
  const inVectors = (inner: Statement): Statement =>
    vectorLoops({ ...main, from: start, to: end }, others, inner, alignment, from);
  const vectors = jammed ? jam(jammed, interior.body, inVectors) : inVectors(interior.body);
  const inPoints = (): Statement => scalarNest([...rows, main, ...others], body);
  if (isAtMost(start, from) && isAtMost(to, end)) return branch(hasInterior, vectors, inPoints());

  const side = variable("side", "int", between(0, 1));
  const bothSides = (inner: Statement): Statement => scalarNest(rows, serialLoop(side, int(0), int(2), inner));
  const borderAround = (first: Expr, last: Expr): For => ({
    ...main,
    from: simplify(select(eq(side, 0), from, last)),
    to: simplify(select(eq(side, 0), first, to)),
  });
  const copies =
    alignment === 1 && interior.lows.length <= 1 && interior.highs.length <= 1 && replicateEdges(body, x, start, end);
  const isWide = Math.max(largestDifference(start, from), largestDifference(to, end)) >= 2 * lanes;
  if (copies) {
    const edges = bothSides(scalarNest([borderAround(start, end), ...others], copies));
    return branch(hasInterior, block([vectors, edges]), inPoints());
  }
  const border = borderAround(select(hasInterior, start, to), select(hasInterior, end, to));
  const loads = nodesOf(statementsIn(body).flatMap(expressionsOf)).filter(
    (node) => node.op === "load" && uses(node, x),
  );
  const gathers = isWide && loads.length <= MOST_BORDER_GATHERS;
  const [channels] = others;
  const isPixel = others.length === 1 && isOneVector(channels) && channels.step > 2;
  const byPoints = isPixel
    ? scalarNest([border], vectorLoops(channels, [], body, 1))
    : scalarNest([border, ...others], body);
  const either = gathers
    ? branch(holdsVector(border.from, border.to, lanes), vectorLoops(border, others, body, 1), byPoints)
    : byPoints;
  return block([branch(hasInterior, vectors), bothSides(either)]);
}

/** Vectors that start at a multiple of this see a fixed pattern in `x div 2`, `x mod 4` and the like. */
function alignmentOf(body: Statement, x: Variable, lanes: number): number {
  const period = folder<number>(
    (node, operands) => {
      const divisor = node.args[1];
      const divides = (node.op === "div" || node.op === "mod") && divisor.op === "const" && !readsMemory(node);
      const own = Math.max(1, ...operands);
      return divides && isPowerOfTwo(divisor.value) && lanes % (own * divisor.value) === 0 ? own * divisor.value : own;
    },
    (node) => (uses(node, x) ? undefined : 1),
  );
  return Math.max(
    ...statementsIn(body)
      .flatMap(expressionsOf)
      .map((root) => period(root)),
  );
}

/**
 * Each loop holds at least one vector, and the ends of `main` are multiples of `alignment`. Its vectors lie whole
 * steps from `origin`, where the row starts in memory, apart from the first and the last.
 */
function vectorLoops(main: For, others: readonly For[], body: Statement, alignment: number, origin?: Expr): Statement {
  const axes = [...others, main].map((loop) => {
    const unit = loop === main ? alignment : 1;
    const { name, range } = loop.variable;
    const lane = variable(`${name}.lane`, "int", between(0, loop.step - 1));
    if (isOneVector(loop)) return { loop, lane, value: add(loop.from, lane), around: (inner: Statement) => inner };
    const [from, to, step] = [simplify(div(loop.from, unit)), simplify(div(loop.to, unit)), loop.step / unit];
    const starts = between(
      Math.ceil(range.min / unit),
      Math.max(Math.floor((range.max + 1 - loop.step) / unit), Math.ceil(range.min / unit)),
    );
    const lead = origin && loop === main && unit === 1 ? simplify(mod(sub(from, origin), step)) : int(0);
    const counter = variable(name, "int", between(starts.min - lead.range.max, starts.max + step));
    const isWhole = lead === int(0) && simplify(mod(sub(to, from), step)) === int(0);
    const first = variable(name, "int", starts);
    const started = lead === int(0) ? counter : max(counter, from);
    const shifted = isWhole ? counter : min(started, simplify(sub(to, step)));
    const around = (inner: Statement): Statement =>
      serialLoop(
        counter,
        simplify(sub(from, lead)),
        to,
        { kind: "let", variable: first, value: shifted, body: inner },
        step,
      );
    return { loop, lane, value: add(mul(first, unit), lane), around };
  });

  const model = modelAccess(
    body,
    axes.map(({ loop }) => loop.variable),
  );
  const strideOf = ({ variable: counter }: For): number =>
    Math.abs(coefficientOf(linearOf(model), counter)) || Number.MAX_VALUE;
  const grid = new LaneGrid(axes.toSorted((a, b) => strideOf(b.loop) - strideOf(a.loop)).map(({ lane }) => lane));
  const place = substituter(new Map(axes.map(({ loop, value }) => [loop.variable, value])));
  const { lane } = axes[axes.length - 1];
  const toLoops = reductionsToLoops(grid.variables);
  const { widenStore, anyLane } = widenerFor(grid, grid.shapeOfVariable(lane));
  const widen = (points: Statement): Statement =>
    coalesceGathers(block(storesIn(rewriteStatement(points, toLoops)).map(widenStore)));

  const placed = rewriteStatement(body, (root) => simplify(place(root)));
  const warp = unclampWarps(placed, lane);
  const wide = warp ? branch(anyLane(toLoops(warp.strays)), widen(placed), widen(warp.inside), true) : widen(placed);
  return axes.reduceRight((inner, { around }) => around(inner), wide);
}

/** The index whose order the lanes take, so that it needs no shuffling: a reduction's fullest load, or else the store. */
function modelAccess(body: Statement, counters: readonly Variable[]): Expr {
  const stores = storesIn(body);
  const terms = nodesOf(
    stores.map(({ value }) => value),
    hasBinder,
  ).flatMap((node) => (node.op === "reduce" ? node.args.slice(2) : []));
  const isFull = (node: Expr): boolean => node.op === "load" && counters.every((each) => uses(node, each));
  return (counters.length > 1 && nodesOf(terms).find(isFull)?.args[1]) || stores[0].index;
}
