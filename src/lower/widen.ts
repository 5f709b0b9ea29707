import { apply, load, loop, partsOfLoop, pick, shuffle, variable, withArgs } from "../ir/build.ts";
import type { Expr, Load, Loop, Variable } from "../ir/expr.ts";
import { block, type Statement, type Store } from "../ir/statement.ts";
import { finder, folder, holding, readsMemory, substituter } from "../ir/traverse.ts";
import { fromLinear, linearOf, partition, type Term } from "../simplify/linear.ts";
import { simplify } from "../simplify/simplify.ts";
import { anyLane, assemble, type LaneGrid, type Shape } from "./lanes.ts";
import { runsOf } from "./runs.ts";

export interface Widener {
  widenStore(store: Store): Statement;
  /** Whether a test holds at any point, as a scalar. */
  anyLane(test: Expr): Expr;
}

interface Wide {
  readonly value: Expr;
  readonly shape: Shape;
}

/** Loading a few unwanted elements between wanted ones is cheaper than loading twice. */
const WIDEST_LOAD_GAP = 7;

const hasLoop = holding("loop");

/**
 * Turns what is written for one point of `grid` into code for all its points.
 *
 * Each value gets lanes only for the axes that it depends on, so the luminance of an interleaved pixel is computed
 * once and spread over its channels. Whether an access is dense, strided, repeated or transposed falls out of its
 * lanes' indices. Where an index is no simple formula along `main`, the axis with most lanes, it is a gather.
 */
export function widenerFor(grid: LaneGrid, main: Shape): Widener {
  const stateShapes = new Map<Variable, Shape>();
  const wideState = new Map<Variable, Variable>();
  const shapeOf = ({ free }: Expr): Shape =>
    free.reduce((shape, each) => shape | (stateShapes.get(each) ?? grid.shapeOfVariable(each)), 0);
  const usesLaneState = ({ free }: Expr): boolean => free.some((each) => stateShapes.get(each));
  const isKnownPerLane = (node: Expr): boolean =>
    node.free.every((each) => grid.shapeOfVariable(each)) && !dependsOnCall(node);

  const widen: (node: Expr) => Wide = folder<Wide>(widenOperation, (node) => {
    const shape = shapeOf(node);
    if (shape === 0) return { value: node, shape };
    if (node.op === "var" && wideState.has(node)) return { value: wideState.get(node) as Variable, shape };
    if (isKnownPerLane(node)) return { value: assemble(grid.eachLane(node, shape).map((each) => [each, 0])), shape };
    if (node.op === "load") return widenLoad(node);
    if (node.op === "loop") return widenLoop(node);
    const isBlend = node.op === "select" && node.args.slice(1).every((each) => shapeOf(each) === shape);
    return (node.op === "select" || node.op === "mux") && isKnownPerLane(node.args[0]) && !isBlend
      ? widenChoice(node)
      : undefined;
  });

  const spreadTo = (shape: Shape, node: Expr): Expr => grid.spread(widen(node).value, widen(node).shape, shape);

  function widenOperation(node: Expr, operands: readonly Wide[]): Wide {
    if (node.op === "pick") {
      const tuple = operands[0].value as Loop;
      return { value: pick(tuple, node.component), shape: stateShapes.get(tuple.state[node.component]) ?? 0 };
    }
    const shape = operands.reduce((all, each) => all | each.shape, 0);
    const args = operands.map((each) => (each.shape === 0 ? each.value : grid.spread(each.value, each.shape, shape)));
    const value = withArgs(node, args);
    // Ranges may have decided the operation, or picked one of its operands.
    return { value, shape: value.lanes === 1 ? 0 : shape };
  }

  /** A choice that each lane makes at compile time, such as by channel, is a shuffle. Between whole vectors it is a blend. */
  function widenChoice(node: Expr): Wide {
    const shape = shapeOf(node);
    const cases = grid
      .eachLane(node.args[0], shape)
      .map((choice) => apply(node.op as "select" | "mux", [choice, ...node.args.slice(1)]));
    const lanesIn = new Map([...new Set(cases)].map((each) => [each, grid.lanesIn(widen(each).shape, shape)]));
    return {
      value: assemble(cases.map((each, lane) => [widen(each).value, lanesIn.get(each)?.[lane] as number])),
      shape,
    };
  }

  function widenLoad(node: Load): Wide {
    const [shape, index] = [shapeOf(node), linearOf(simplify(node.args[1]))];
    const needsVector = ([atom]: Term): boolean =>
      shapeOf(atom) !== 0 &&
      !isKnownPerLane(atom) &&
      (usesLaneState(atom) || ((shapeOf(atom) & main) !== 0 && (readsMemory(atom) || !isStrided(atom))));
    let gathered = 0;
    for (let before = -1; before !== gathered; ) {
      before = gathered;
      for (const term of index.terms)
        if (needsVector(term) || shapeOf(term[0]) & gathered) gathered |= shapeOf(term[0]);
    }
    const [vectorPart, scalarPart] = partition(index, ([atom]) => (shapeOf(atom) & gathered) !== 0);
    const offsets = gathered === 0 ? [] : [spreadTo(gathered, fromLinear(vectorPart))];
    const rest = shape & ~gathered;
    const sources: (readonly [Expr, number])[] = [];
    for (const run of runsOf(scalarPart, grid, rest, WIDEST_LOAD_GAP)) {
      const loaded = load([node.args[0], run.index, ...offsets], node.element, node.type, run.length);
      for (const [lane, place] of run.members) sources[lane] = [loaded, place];
    }
    const gatherLanes = grid.lanesIn(gathered, shape);
    const lanes = grid.lanesIn(rest, shape).map((restLane, lane) => {
      const [loaded, place] = sources[restLane];
      return [loaded, gatherLanes[lane] * (loaded as Load).run + place] as const;
    });
    return { value: assemble(lanes), shape };
  }

  /** Whether a term is a lane's coordinate times a common stride. */
  function isStrided({ op, args }: Expr): boolean {
    const isLinear = (node: Expr): boolean =>
      linearOf(node).terms.every(([atom]) => shapeOf(atom) === 0 || isKnownPerLane(atom));
    return op === "mul" && args.some((arg) => shapeOf(arg) === 0) && args.every(isLinear);
  }

  /** Where lanes leave a loop at different times, it runs until the last has left, and the others keep their state. */
  function widenLoop(original: Loop): Wide {
    // Copies of one loop share their variables, and may differ in shape.
    const state = original.state.map((each) => variable(each.name, each.type, each.range));
    const rename = substituter(new Map(original.state.map((each, index) => [each, state[index]])));
    const { initial, ...parts } = partsOfLoop(original);
    const [test, next] = [rename(parts.test), parts.next.map(rename)];
    for (let changed = true; changed; ) {
      changed = false;
      for (const [index, each] of state.entries()) {
        const shape = shapeOf(each) | shapeOf(initial[index]) | shapeOf(next[index]) | shapeOf(test);
        changed ||= shape !== shapeOf(each);
        stateShapes.set(each, shape);
      }
    }
    const wide = state.map((each) => {
      if (shapeOf(each) === 0) return each;
      const vector = variable(each.name, each.type, each.range, grid.pointsOf(shapeOf(each)).length);
      wideState.set(each, vector);
      stateShapes.set(vector, shapeOf(each));
      return vector;
    });
    const diverges = widen(test).shape !== 0;
    const steps = state.map((each, index) =>
      spreadTo(shapeOf(each), diverges ? apply("select", [test, next[index], each]) : next[index]),
    );
    const starts = state.map((each, index) => spreadTo(shapeOf(each), initial[index]));
    return { value: loop(wide, starts, widen(test).value, steps)[0].args[0], shape: shapeOf(original) };
  }

  function widenStore(store: Store): Statement {
    const value = spreadTo(grid.whole, store.value);
    const runs = runsOf(linearOf(store.index), grid, grid.whole, 0);
    return block(
      runs.map(({ index, members }) => {
        // Lanes that repeat a point have one place, and one value.
        const lanes = [...new Map(members.map(([lane, place]) => [place, lane])).values()];
        return { ...store, index, value: shuffle([value], lanes) };
      }),
    );
  }

  return { anyLane: (test) => anyLane(widen(test).value), widenStore };
}

/** Whether a value cannot be worked out at compile time from its variables. */
const dependsOnCall = finder(
  (node) => node.op === "param" || hasLoop(node) || node.range.max > 2 ** 53 || node.range.min < -(2 ** 53),
);
