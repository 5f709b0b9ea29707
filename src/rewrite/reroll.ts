import { add, mux, withArgs } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import type { Graph } from "../ir/graph.ts";
import { contains } from "../ir/range.ts";
import { rewriteGraph } from "../ir/stages.ts";
import { nodesOf, readsMemory, substituter } from "../ir/traverse.ts";

/**
 * Makes one formula of the channel out of one formula for each: `mux(c, f(x, 0) * 2, f(x, 1) * 3)` becomes
 * `f(x, c) * mux(c, 2, 3)`. Interleaved pixels can then be computed as they lie, with no shuffling.
 */
export function rerollChannels(graph: Graph): Graph {
  return rewriteGraph(graph, (node) => {
    const [channel, ...cases] = node.args;
    if (node.op !== "mux" || channel.op !== "var") return node;
    const rolled = unify(channel, cases);
    const isChannelRead = ({ op, args }: Expr): boolean => (op === "call" || op === "read") && args.includes(channel);
    return rolled && nodesOf([rolled]).some(isChannelRead) ? rolled : node;
  });
}

/** Gives nothing if the cases read memory, or loop, in different ways. */
function unify(channel: Expr, roots: readonly Expr[]): Expr | undefined {
  const unified = new Map<string, Expr>();
  const keyOf = (cases: readonly Expr[]): string => cases.map(({ id }) => id).join();
  const pending = [roots];
  while (pending.length > 0) {
    const cases = pending[pending.length - 1];
    const [first] = cases;
    let result = unified.get(keyOf(cases));
    if (cases.every((each) => each === first)) result ??= first;
    else if (first.type !== "tuple" && !cases.some(readsMemory))
      result ??=
        counted(channel, cases) ??
        (first.op === "const" || !cases.every((each) => isAlike(each, first)) ? mux(channel, cases) : undefined);
    if (!result) {
      if (!cases.every((each) => isAlike(each, first))) return undefined;
      const operands = cases.map((each) => argsOver(each, first));
      const columns = first.args.map((_, index) => operands.map((args) => args[index]));
      const missing = columns.filter((column) => !unified.has(keyOf(column)));
      if (missing.length > 0) {
        pending.push(...missing);
        continue;
      }
      result = withArgs(
        first,
        columns.map((column) => unified.get(keyOf(column)) as Expr),
      );
    }
    unified.set(keyOf(cases), result);
    pending.pop();
  }
  return unified.get(keyOf(roots));
}

/** `k, k + 1, k + 2` is `channel + k`. */
function counted(channel: Expr, cases: readonly Expr[]): Expr | undefined {
  const start = cases[0].range.min;
  const counts = cases.every(
    (each, index) => each.op === "const" && each.type === "int" && each.value === start + index,
  );
  return counts ? (start === 0 ? channel : add(channel, start)) : undefined;
}

/** Whether `a` can take the form of `b`, whose variables must then hold its values. */
function isAlike(a: Expr, b: Expr): boolean {
  if (a.op !== b.op || a.type !== b.type || a.args.length !== b.args.length || a.args.length === 0) return false;
  if (a.args.some((arg, index) => arg.type !== b.args[index].type)) return false;
  if (a.op === "call" && b.op === "call") return a.stage === b.stage && a.component === b.component;
  if (a.op === "read" && b.op === "read") return a.buffer === b.buffer;
  if (a.op === "pick" && b.op === "pick") return a.component === b.component;
  if (a.op === "loop" && b.op === "loop")
    return a.state.every(({ range }, index) => contains(b.state[index].range, range));
  if (a.op === "reduce" && b.op === "reduce")
    return a.reducer === b.reducer && a.args[0] === b.args[0] && a.args[1] === b.args[1];
  // These take constants that cannot differ between lanes.
  return (a.op !== "toInt" && a.op !== "wrap") || a.args.every((arg, index) => index === 0 || arg === b.args[index]);
}

/** A node's operands, in terms of the variables that its model binds. */
function argsOver(node: Expr, model: Expr): readonly Expr[] {
  const boundBy = (each: Expr): readonly Variable[] =>
    each.op === "reduce" ? [each.variable] : each.op === "loop" ? each.state : [];
  const renames = boundBy(node).map((each, index) => [each, boundBy(model)[index]] as const);
  return renames.length === 0 ? node.args : node.args.map(substituter(new Map(renames)));
}
