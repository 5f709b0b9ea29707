import { point } from "../../analyze/bounds.ts";
import type { Box } from "../../analyze/regions.ts";
import { MAX_ELEMENTS } from "../../base/limits.ts";
import { add, constant, eq, int, not, toInt } from "../../ir/build.ts";
import type { Expr } from "../../ir/expr.ts";
import type { Scatter, Span } from "../../ir/graph.ts";
import {
  block,
  branch,
  expressionsOf,
  rewriteStatement,
  type Statement,
  type Store,
  statementsIn,
} from "../../ir/statement.ts";
import { cutForTeams } from "../../rewrite/gpu/team-reductions.ts";
import { cut } from "../../rewrite/pieces.ts";
import { lengthOf } from "../../rewrite/reductions.ts";
import type { StageSchedule } from "../../schedule/schedule.ts";
import { simplify } from "../../simplify/simplify.ts";
import type { LoopNest } from "../loops.ts";
import type { Memory } from "../memory.ts";
import { type Allocation, allocate, allocationFor, loadFrom, type Storage, storeTo } from "../storage.ts";
import { loopsOver, spanFrom } from "./loops.ts";
import { inRuns } from "./runs.ts";

const BINS_PER_TEAM = 1024;
/** A span that may be longer than this can keep a workgroup busy. */
const LONG = 32;

/**
 * Two kernels: one clears a scatter's bins, and in the other each workgroup walks a band of the domain and adds to
 * them atomically. With private bins it adds to those in its own memory, and hands over the totals at the end.
 */
export function fillBinsAtomically(
  stage: Scatter,
  entry: StageSchedule,
  box: Box,
  { loops, coordinates }: LoopNest,
  memory: Memory,
): Statement {
  const bins = memory.storageOf(stage) as Allocation;
  const flatten = memory.flattener(new Map(coordinates.map((at, axis) => [stage.variables[axis], at])));
  const addTo = (storage: Storage, component: number, at: readonly Expr[], value: Expr): Store => ({
    ...storeTo(storage, component, [...coordinates, ...at], value),
    atomic: "add",
  });

  const domain = stage.domain.map((span) => ({ ...span, from: flatten(span.from), to: flatten(span.to) }));
  const [lanes = domain[0], rows] = domain.filter((span) => lengthOf(span) > LONG);
  const { pieces, piece } = cutForTeams(lanes, rows);
  const rest = domain.filter((span) => span !== lanes && span !== rows).reverse();
  const walk = (storage: Storage): Statement => {
    const step = block(
      stage.values.map((value, component) => addTo(storage, component, stage.at.map(flatten), flatten(value))),
    );
    const stretches = inRuns(rows ? lanes : piece, statementsIn(step).flatMap(expressionsOf)).map(
      ({ span, places }) => {
        const steps = block(places.map((place) => rewriteStatement(step, place)));
        return loopsOver("thread", [span], loopsOver("serial", rows ? [piece, ...rest] : rest, steps));
      },
    );
    return block(stretches);
  };

  let band = walk(bins);
  if (entry.team?.privateBins) {
    const own = allocationFor(stage, entry, [...coordinates.map(point), ...box.slice(coordinates.length)]);
    const spans = box.slice(coordinates.length).map(({ min, max }) => spanFrom("bin", min, simplify(add(max, 1))));
    const at = spans.map(({ variable }) => variable);
    const handOver = stage.values.map((_, component) => {
      const total = loadFrom(own, component, [...coordinates, ...at]);
      return branch(not(eq(total, 0)), addTo(bins, component, at, total));
    });
    band = allocate(
      own,
      block([clear(stage, own, everyElementOf(own)), walk(own), loopsOver("thread", spans, block(handOver))]),
    );
  }
  const clearing = cut(everyElementOf(bins), BINS_PER_TEAM);
  return block([
    block([loopsOver("block", [clearing.pieces], clear(stage, bins, clearing.piece))], stage.name),
    block([loopsOver("block", [...loops, pieces], band)], stage.name),
  ]);
}

function everyElementOf({ count }: Allocation): Span {
  return spanFrom("bin", int(0), simplify(toInt(count, 0, MAX_ELEMENTS - 1)));
}

function clear({ values }: Scatter, { components }: Storage, span: Span): Statement {
  const stores = components.map(
    (component, index): Store => ({
      kind: "store",
      ...component,
      index: span.variable,
      value: constant(values[index].type, 0),
    }),
  );
  return loopsOver("thread", [span], block(stores));
}
