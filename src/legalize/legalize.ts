import type { Capabilities } from "../base/capabilities.ts";
import { ELEMENTS } from "../base/elements.ts";
import type { Expr } from "../ir/expr.ts";
import { between } from "../ir/range.ts";
import {
  expressionsOf,
  type For,
  mapChildren,
  mapOwnExpressions,
  type Statement,
  statementsIn,
} from "../ir/statement.ts";
import { findFusions } from "./fusion.ts";
import { ALL_BITS, LaneChooser } from "./lanes.ts";
import type { Lengths } from "./lookups.ts";
import { bitsOf, signedBitsFor } from "./machine.ts";
import { hullOf } from "./plan.ts";
import { pairProducts } from "./products.ts";
import { storeByRegisters } from "./stores.ts";
import { gatherFromWindows } from "./windows.ts";

/** Rewrites lowered loops in machine operations, with vectors still as wide as the schedule made them. */
export function legalize(lowered: Statement, target: Capabilities, lengths: Lengths = new Map()): Statement {
  const paired = storeByRegisters(target.idioms.dot ? pairProducts(lowered, target) : lowered, target);
  const windows = new Set<Expr>();
  const body = gatherFromWindows(paired, target, lengths, windows);
  const lanes = new LaneChooser(
    target,
    { lengths, windows },
    target.idioms.fma ? findFusions(statementsIn(body)) : new Map(),
  );
  /** The width of each of a statement's own expressions that is an integer. */
  const widthsOf = (statement: Statement): number[] => {
    if (statement.kind === "store") return [0, target.addressBits, 8 * ELEMENTS[statement.element].bytes];
    if (statement.kind === "effect") return statement.args.map(() => 32);
    if (statement.kind !== "for" && statement.kind !== "let") return [0];
    const { type } = lanes.variableFor(statement.variable, statement.kind === "for" ? counterBits(statement) : 0);
    return [bitsOf(type), bitsOf(type)];
  };
  for (const statement of statementsIn(body)) {
    const widths = widthsOf(statement);
    for (const [index, root] of expressionsOf(statement).entries())
      lanes.want(root, widths[index] || ALL_BITS, widths[index]);
  }
  const convert = (statement: Statement): Statement => {
    const widths = widthsOf(statement);
    const own = mapOwnExpressions(statement, (root: Expr, index) => lanes.take(root, widths[index]));
    return mapChildren("variable" in own ? { ...own, variable: lanes.variableFor(own.variable) } : own, convert);
  };
  return convert(body);
}

/** A counter is compared as a signed integer, and ends up to a step past its last value. */
function counterBits({ from, to, step }: For): number {
  const { min, max } = hullOf([from, to]);
  return signedBitsFor(between(min, max + step));
}
