import { add, and, bool, div, int, lt, max, mod, mul, sub, variable } from "../../ir/build.ts";
import type { Expr, Variable } from "../../ir/expr.ts";
import { between } from "../../ir/range.ts";
import { branch, type For, mapChildren, type Statement, serialLoop, statementsIn } from "../../ir/statement.ts";
import { largestDifference } from "../../simplify/prove.ts";
import { simplify } from "../../simplify/simplify.ts";
import { nestAt } from "./loops.ts";

/** Workgroups are a multiple of this large, so that they fill the device's lanes. */
const LEAST_WORKGROUP = 32;
/** A thread loop that is never longer than this counts as just that long, so that indices divide by constants. */
const LONGEST_FIXED = 1024;

/** A kernel in terms of where one invocation stands. */
export interface Distributed {
  readonly body: Statement;
  readonly workgroupSize: number;
  readonly invocation: Variable;
  /** For each axis of the grid, the workgroup's index and the number of workgroups. */
  readonly grid: readonly { readonly group: Variable; readonly count: Expr }[];
}

/** Replaces block loops with a grid of up to three axes, and has invocations take turns at each nest of thread loops. */
export function distribute(kernel: Statement, largestWorkgroup: number): Distributed {
  const { loops, body } = nestAt(kernel, "block");
  const nests = statementsIn(body).map((each) => nestAt(each, "thread").loops);
  const busiest = Math.max(...nests.map((nest) => productOf(nest.map(stepsOf)).range.max));
  const workgroupSize = Math.min(Math.ceil(busiest / LEAST_WORKGROUP) * LEAST_WORKGROUP, largestWorkgroup);
  const invocation = variable("invocation", "int", between(0, workgroupSize - 1));

  const share = (statement: Statement): Statement => {
    const nest = nestAt(statement, "thread");
    if (nest.loops.length === 0) return mapChildren(statement, share);
    const total = productOf(nest.loops.map(stepsOf));
    const at = (index: Expr): Statement => bindLoops(nest.loops, stepsOf, index, nest.body);
    if (total.range.max <= workgroupSize) return branch(simplify(lt(invocation, total)), at(invocation));
    const turn = variable("turn", "int", between(0, total.range.max - 1));
    return serialLoop(turn, invocation, total, at(turn), workgroupSize);
  };

  const axes = [loops.slice(-1), loops.slice(-2, -1), loops.slice(0, -2)].filter((axis) => axis.length > 0);
  const grid = axes.map((axis, index) => {
    const count = productOf(axis.map(lengthOf));
    return {
      group: variable(`group.${"xyz"[index]}`, "int", between(0, Math.min(count.range.max, 2 ** 31) - 1)),
      count,
    };
  });
  const placed = axes.reduce(
    (inner, axis, index) => bindLoops(axis, lengthOf, grid[index].group, inner, false),
    share(body),
  );
  return { body: placed, workgroupSize, invocation, grid };
}

const productOf = (factors: readonly Expr[]): Expr => simplify(factors.reduce(mul, int(1)));
const lengthOf = ({ from, to }: For): Expr => simplify(max(sub(to, from), 1));

function stepsOf(loop: For): Expr {
  const { range } = loop.variable;
  const most = Math.min(largestDifference(loop.to, loop.from), range.max - range.min + 1);
  return most <= LONGEST_FIXED ? int(Math.max(most, 1)) : lengthOf(loop);
}

/** Runs the step of a nest that has this index, if there is one. The last loop is the quickest. */
function bindLoops(
  loops: readonly For[],
  countOf: (loop: For) => Expr,
  index: Expr,
  inner: Statement,
  guards = true,
): Statement {
  let [rest, body, exists]: [Expr, Statement, Expr] = [index, inner, bool(true)];
  for (const loop of loops.toReversed()) {
    const offset = simplify(loop === loops[0] ? rest : mod(rest, countOf(loop)));
    const length = simplify(sub(loop.to, loop.from));
    rest = div(rest, countOf(loop));
    body = { kind: "let", variable: loop.variable, value: simplify(add(loop.from, offset)), body };
    if (guards && length !== countOf(loop)) exists = and(exists, lt(offset, length));
  }
  return branch(simplify(exists), body);
}
