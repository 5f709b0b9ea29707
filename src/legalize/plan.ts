import type { Capabilities } from "../base/capabilities.ts";
import type { Expr } from "../ir/expr.ts";
import type { Range } from "../ir/range.ts";
import type { BitsType } from "../ir/types.ts";

/** What a node's users want of it. */
export interface Demand {
  /** How many of an integer's low bits matter. */
  readonly bits: number;
  /** The widest lanes that its value goes on into. Narrowing it below these would only be undone. */
  readonly downstream: number;
}

/** How one node becomes machine operations. */
export interface Plan {
  /** Not always the node's own operands: an idiom skips some, and an expansion brings new ones. */
  readonly operands: readonly Expr[];
  /** The narrowest lanes that will do for the integer operands. */
  readonly bits: number;
  /** The lanes for each operand, of which only that many bits matter, where they differ. */
  readonly widths?: readonly number[];
  /** Whether wider lanes will do too. */
  readonly widens: boolean;
  /** How many low bits of the integer operands matter. All do, by default. */
  readonly operandBits?: number;
  /** Gets the integer operands in lanes of `type`. */
  build(operands: readonly Expr[], type: BitsType): Expr;
}

export type Planner = (node: Expr, demand: Demand, target: Capabilities) => Plan | undefined;

/** Scalars are as wide as addresses, which most of them go into. */
export function leastBits({ lanes }: Expr, target: Capabilities): number {
  return lanes === 1 ? target.addressBits : 8;
}

export function hullOf(nodes: readonly { readonly range: Range }[]): Range {
  return {
    min: Math.min(...nodes.map(({ range }) => range.min)),
    max: Math.max(...nodes.map(({ range }) => range.max)),
    nan: false,
  };
}
