import type { Variable } from "../ir/expr.ts";
import { capturesOf, childrenOf, type For, type Statement, statementsIn } from "../ir/statement.ts";

// How a CPU program falls into functions: its entries, and a task for each parallel loop.

/** How an address that the program does not allocate is found: in a slot of the call's block, or as that slot's own. */
export type AddressSource = { readonly heldIn: number } | { readonly of: number };

export interface Entries {
  readonly measure: Statement;
  readonly main: Statement;
  readonly addresses: ReadonlyMap<Variable, AddressSource>;
}

function isParallel(statement: Statement): statement is For {
  return statement.kind === "for" && statement.mode === "parallel";
}

export function tasksIn(root: Statement): For[] {
  return statementsIn(root).filter(isParallel);
}

/** The statements that run in the same function as `root`, or with `directly`, whenever it does. */
export function localStatements(root: Statement, directly = false): Statement[] {
  const all = [root];
  for (const each of all)
    if (directly ? each.kind !== "for" && each.kind !== "if" : !isParallel(each)) all.push(...childrenOf(each));
  return all;
}

/** A closure's slots hold the call's block, the loop's first value, and then these. */
export function capturedBy(task: For, addresses: Entries["addresses"]): Variable[] {
  return capturesOf(task.body).filter((each) => each !== task.variable && !addresses.has(each));
}

export function addressesWrittenBy(root: Statement): Set<Variable> {
  return new Set(statementsIn(root).flatMap((each) => (each.kind === "store" ? [each.address] : [])));
}
