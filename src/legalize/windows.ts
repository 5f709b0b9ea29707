import type { Capabilities } from "../base/capabilities.ts";
import { times } from "../base/collections.ts";
import { ELEMENTS } from "../base/elements.ts";
import { add, bool, load, lt, or, shuffle, sub } from "../ir/build.ts";
import type { Expr, Load } from "../ir/expr.ts";
import { branch, expressionsOf, mapChildren, rewriteStatement, type Statement, statementsIn } from "../ir/statement.ts";
import { nodesOf, readsMemory, rewriter } from "../ir/traverse.ts";
import { anyLane } from "../lower/lanes.ts";
import { linearOf } from "../simplify/linear.ts";
import { type Lengths, planLookup } from "./lookups.ts";

/** A shorter reach would hold the taps of too few lanes. */
const SHORTEST_REACH = 64;

/**
 * The taps of a resampler lie a little way apart, by a step that is known only at run time. Each vector tests whether
 * they all fall in a window from its first lane's, and if so takes them from there. Those gathers join `windows`.
 */
export function gatherFromWindows(
  root: Statement,
  target: Capabilities,
  lengths: Lengths,
  windows: Set<Expr>,
): Statement {
  const reach = target.permutes?.reach ?? 0;
  const count = target.vectorBytes / 4;

  function fromWindow(node: Load, first: number, tests: Set<Expr>): Expr {
    const [address, index, all] = node.args;
    const size = reach / ELEMENTS[node.element].bytes;
    const offsets = shuffle(
      [all],
      times(count, (lane) => first + lane),
    );
    const least = shuffle([all], [first]);
    const [start, near] = [add(index, least), sub(offsets, least)];
    const length = lengths.get(address);
    tests.add(or(lt(near, 0), lt(size - node.run, near)));
    if (length) tests.add(lt(sub(length, size), start));
    const gather = load([address, start, near], node.element, node.type, node.run);
    windows.add(gather);
    return gather;
  }

  function isSmooth(node: Expr): node is Load {
    const offsets = node.op === "load" && node.args[2];
    if (!offsets || offsets.lanes % count !== 0) return false;
    // Offsets that come from memory are smooth if they are a table of the column, and not the pixels themselves.
    if (readsMemory(offsets) && offsets.free.filter(({ type }) => type === "int").length > 1) return false;
    const { bytes } = ELEMENTS[node.element];
    const crossesRows = linearOf(offsets).terms.some(
      ([{ op, args }]) => op === "mul" && args.some(({ lanes }) => lanes === 1),
    );
    const isShort = bytes <= (target.permutes?.widest ?? 0) && bytes * node.run * count <= reach;
    return isShort && !crossesRows && !planLookup(node, target, { lengths, windows });
  }

  function visit(statement: Statement): Statement {
    // A vector near a warp's edge is rare, and not worth a copy.
    if (statement.kind === "if" && statement.isRare) return { ...statement, otherwise: visit(statement.otherwise) };
    const all = statementsIn(statement);
    if (!all.every(({ kind }) => kind === "store" || kind === "block")) return mapChildren(statement, visit);
    const roots = all.flatMap(expressionsOf);
    const outside = new Set(roots.flatMap(({ free }) => free));
    const tests = new Set<Expr>();
    const replaced = new Map<Expr, Expr>();
    for (const node of nodesOf(roots, readsMemory).filter(isSmooth)) {
      if (readsMemory(node.args[1]) || !node.free.every((each) => outside.has(each))) continue;
      const parts = times(node.args[2].lanes / count, (part) => fromWindow(node, part * count, tests));
      replaced.set(
        node,
        shuffle(
          parts,
          times(node.lanes, (lane) => lane),
        ),
      );
    }
    if (tests.size === 0) return statement;
    const near = rewriteStatement(
      statement,
      rewriter((node, original) => replaced.get(original) ?? node),
    );
    return branch(anyOf([...tests]), statement, near, true);
  }

  return reach < SHORTEST_REACH ? root : visit(root);
}

function anyOf(tests: readonly Expr[]): Expr {
  return tests
    .filter(({ lanes }) => lanes === 1)
    .reduce(or, anyLane(tests.filter(({ lanes }) => lanes > 1).reduce(or, bool(false))));
}
