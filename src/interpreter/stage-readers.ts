import { getOrInsert } from "../base/collections.ts";
import { bug } from "../base/errors.ts";
import type { Scalar } from "../base/meaning.ts";
import type { Func, Scan, Scatter, Stage } from "../ir/graph.ts";
import { assignAll, checkRange, type Routine, valuesOf } from "./cell.ts";
import { Grid, pointsOf } from "./grid.ts";
import { accumulate, asType, type Context, createScope, type Scope, type StageReader } from "./scope.ts";

/** Makes a reader that computes no point of the stage twice. */
export function createReader(stage: Stage, context: Context): StageReader {
  const scope = createScope(context);
  const reader =
    stage.kind === "func"
      ? funcReader(stage, scope)
      : stage.kind === "scan"
        ? scanReader(stage, scope)
        : scatterReader(stage, scope);
  if (!context.checking) return reader;
  return (point, component) => {
    for (const [axis, variable] of stage.variables.entries()) checkRange(variable, point[axis]);
    return reader(point, component);
  };
}

function funcReader(stage: Func, scope: Scope): StageReader {
  const [variables, values] = [stage.variables.map(scope), stage.values.map(scope)];
  const known = values.map(() => new Grid<Scalar>());

  function* compute(point: readonly Scalar[], component: number): Routine {
    assignAll(variables, point);
    const value = yield values[component];
    known[component].set(point, value);
    return value;
  }

  return (point, component) => known[component].get(point) ?? compute(point, component);
}

function scanReader(stage: Scan, scope: Scope): StageReader {
  const [variables, previous] = [stage.variables.map(scope), stage.previous.map(scope)];
  const [first, next] = [stage.first.map(scope), stage.values.map(scope)];
  // Each line lists its tuples in the order that they are computed.
  const lines = new Grid<Scalar[][]>();

  return function* (point, component): Routine {
    const [from, to] = [Number(yield scope(stage.from)), Number(yield scope(stage.to))];
    const position = Number(point[stage.axis]);
    if (position < from || position >= to) bug(`the scan ${stage.name} is called at ${position}, outside its range`);
    const across = point.toSpliced(stage.axis, 1);
    const line = getOrInsert(lines, across, () => []);
    const step = stage.reverse ? to - 1 - position : position - from;
    while (line.length <= step) {
      assignAll(variables, point.with(stage.axis, stage.reverse ? to - 1 - line.length : from + line.length));
      if (line.length > 0) assignAll(previous, line[line.length - 1]);
      line.push(yield* valuesOf(line.length > 0 ? next : first));
    }
    return line[step][component];
  };
}

function scatterReader(stage: Scatter, scope: Scope): StageReader {
  const outerRank = stage.variables.length - stage.at.length;
  const outerVariables = stage.variables.slice(0, outerRank).map(scope);
  const walkers = stage.domain.map(({ variable }) => scope(variable));
  const [at, values] = [stage.at.map(scope), stage.values.map(scope)];
  const binsOf = new Grid<Grid<Scalar[]>>();

  return function* (point, component): Routine {
    const outer = point.slice(0, outerRank);
    let bins = binsOf.get(outer);
    if (bins === undefined) {
      bins = new Grid();
      assignAll(outerVariables, outer);
      const from = yield* valuesOf(stage.domain.map((span) => scope(span.from)));
      const to = yield* valuesOf(stage.domain.map((span) => scope(span.to)));
      for (const inner of pointsOf(from.map(Number), to.map(Number))) {
        assignAll(walkers, inner);
        const bin = getOrInsert(bins, yield* valuesOf(at), () => values.map(() => 0));
        for (let index = 0; index < values.length; index++) {
          bin[index] = accumulate("add", stage.values[index].type, bin[index], yield values[index]);
        }
      }
      binsOf.set(outer, bins);
    }
    return asType(stage.values[component].type, bins.get(point.slice(outerRank))?.[component] ?? 0);
  };
}
