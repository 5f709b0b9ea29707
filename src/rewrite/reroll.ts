import { add, mux, withArgs } from "../ir/build.ts";
import type { Expr, Reduce } from "../ir/expr.ts";
import type { Graph } from "../ir/graph.ts";
import { mapRoots, mapStages } from "../ir/stages.ts";
import { nodesOf, readsMemory, rewriter, substituter } from "../ir/traverse.ts";

/**
 * Makes one formula of the channel out of one formula for each: `mux(c, f(x, 0) * 2, f(x, 1) * 3)` becomes
 * `f(x, c) * mux(c, 2, 3)`. Interleaved pixels can then be computed as they lie, with no shuffling.
 */
export function rerollChannels(graph: Graph): Graph {
  const reroll = rewriter((node) => {
    const [channel, ...cases] = node.args;
    if (node.op !== "mux" || channel.op !== "var") return node;
    const rolled = unify(channel, cases);
    const isChannelRead = ({ op, args }: Expr): boolean => (op === "call" || op === "read") && args.includes(channel);
    return rolled && nodesOf([rolled]).some(isChannelRead) ? rolled : node;
  });
  return mapStages(graph, (stage) => mapRoots(stage, reroll));
}

/** Gives nothing if the cases read memory in different ways. */
function unify(channel: Expr, roots: readonly Expr[]): Expr | undefined {
  const unified = new Map<string, Expr>();
  const keyOf = (cases: readonly Expr[]): string => cases.map(({ id }) => id).join();
  const pending = [roots];
  while (pending.length > 0) {
    const cases = pending[pending.length - 1];
    const [first] = cases;
    let result = unified.get(keyOf(cases));
    if (cases.every((each) => each === first)) result ??= first;
    else if (!cases.some(readsMemory))
      result ??=
        counted(channel, cases) ??
        (first.op === "const" || !cases.every((each) => isAlike(each, first)) ? mux(channel, cases) : undefined);
    if (!result) {
      if (!cases.every((each) => isAlike(each, first))) return undefined;
      const operands = cases.map((each) => (each.op === "reduce" ? argsOver(each, first as Reduce) : each.args));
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

function isAlike(a: Expr, b: Expr): boolean {
  if (a.op !== b.op || a.type !== b.type || a.args.length !== b.args.length || a.args.length === 0) return false;
  if (a.args.some((arg, index) => arg.type !== b.args[index].type)) return false;
  if (a.op === "call" && b.op === "call") return a.stage === b.stage && a.component === b.component;
  if (a.op === "read" && b.op === "read") return a.buffer === b.buffer;
  if (a.op === "pick" && b.op === "pick") return a.component === b.component && a.args[0].op === "reduce";
  if (a.op === "reduce" && b.op === "reduce")
    return a.reducer === b.reducer && a.args[0] === b.args[0] && a.args[1] === b.args[1];
  // These take constants that cannot differ between lanes.
  return (a.op !== "toInt" && a.op !== "wrap") || a.args.every((arg, index) => index === 0 || arg === b.args[index]);
}

function argsOver(reduction: Reduce, model: Reduce): readonly Expr[] {
  return reduction.args.map(substituter(new Map([[reduction.variable, model.variable]])));
}
