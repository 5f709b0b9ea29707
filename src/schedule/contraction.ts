import { isAccess } from "../analyze/cost.ts";
import type { Expr } from "../ir/expr.ts";
import type { Stage } from "../ir/graph.ts";
import { nodesOf, uses } from "../ir/traverse.ts";
import { isShortAxis, type Layout } from "./layout.ts";

/** A sum of products, such as a matrix product, where a tile of results in registers shares its loads. */
export interface Contraction {
  /** The axis that the tile spans beside the vector's. */
  readonly rows: number;
  /** The vector loads that all of the tile's rows share. */
  readonly shared: readonly Expr[];
}

export function contractionOf(stage: Stage, { order, along, across }: Layout): Contraction | undefined {
  if (stage.kind !== "func" || along === undefined || across !== undefined) return undefined;
  const sums = nodesOf(stage.values).filter((node) => node.op === "reduce");
  const loads = sums.flatMap((sum) =>
    nodesOf(sum.args.slice(2)).filter((node) => isAccess(node) && uses(node, sum.variable)),
  );
  const isVector = (load: Expr): boolean => uses(load, stage.variables[along]);
  for (const rows of order) {
    const row = stage.variables[rows];
    if (rows === along || isShortAxis(row)) continue;
    const shared = loads.filter((load) => isVector(load) && !uses(load, row));
    if (shared.length > 0 && loads.some((load) => !isVector(load) && uses(load, row))) return { rows, shared };
  }
  return undefined;
}
