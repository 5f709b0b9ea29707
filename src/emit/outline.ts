import type { Variable } from "../ir/expr.ts";
import { capturesOf, childrenOf, type For, type Statement, statementsIn, storesIn } from "../ir/statement.ts";

// How a program falls into functions: a CPU's entries and a task for each parallel loop, or a GPU's kernels.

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

/** The statements that are safe whenever a loop's body runs, apart from inner loops. What they do not change is hoisted. */
export function hoistableStatements(body: Statement): Statement[] {
  return localStatements(body, true).flatMap((each) =>
    each.kind === "if" && each.isRare ? [each, ...hoistableStatements(each.body)] : each,
  );
}

/** A value or an address that an outlined function is handed, and the most that it does with it. */
export interface Capture {
  readonly variable: Variable;
  readonly access: "read" | "write" | "atomic";
}

/** Classifies what a thread's task or a GPU's kernel uses and does not bind. */
export function classifyCaptures(body: Statement): Capture[] {
  const written = addressesWrittenBy(body);
  const atomic = new Set(storesIn(body).flatMap(({ address, atomic }) => (atomic ? address : [])));
  return capturesOf(body).map((variable) => ({
    variable,
    access: atomic.has(variable) ? "atomic" : written.has(variable) ? "write" : "read",
  }));
}

/** A closure's slots hold the call's block, the loop's first value, and then these. */
export function capturedBy(task: For, addresses: Entries["addresses"]): Variable[] {
  return classifyCaptures(task.body).flatMap(({ variable }) =>
    variable === task.variable || addresses.has(variable) ? [] : variable,
  );
}

export function addressesWrittenBy(root: Statement): Set<Variable> {
  const addressOf = (each: Statement): Variable[] =>
    each.kind === "store" ? [each.address] : each.kind === "effect" ? (each.args.slice(0, 1) as Variable[]) : [];
  return new Set(statementsIn(root).flatMap(addressOf));
}
