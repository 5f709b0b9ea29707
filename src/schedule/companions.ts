import { add, call, int, min, mul, sub } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Func, Graph, Output } from "../ir/graph.ts";
import { mapStages, rootsOf, stagesOf } from "../ir/stages.ts";
import { nodesOf } from "../ir/traverse.ts";
import { isAtMost } from "../simplify/prove.ts";
import { simplify } from "../simplify/simplify.ts";
import { isShortAxis, orderOf } from "./axes.ts";
import { refuseSchedule } from "./check.ts";
import { estimator } from "./estimate.ts";
import type { Companion } from "./schedule.ts";

// Outputs that draw on the same pixels, as a frame's planes do, go down the image together while those are in cache.

const MOST_ROWS = 4;

function rowAxisOf({ stage, buffer }: Output): number | undefined {
  const long = orderOf(buffer).filter((axis) => !isShortAxis(stage.variables[axis]));
  return long.length > 1 ? long.at(-1) : undefined;
}

/** Whether the host's rows are sure to reach the guest's last. */
function covers(host: Output, guest: Output, rows: number): boolean {
  const [own, other] = [host, guest].map((each) => each.extents[rowAxisOf(each) ?? -1]);
  return Boolean(own && other) && isAtMost(simplify(other), simplify(mul(own, rows)));
}

/** The output with the fewest rows hosts those that share a source with it. */
export function findCompanions(graph: Graph): Companion[] {
  const typical = estimator(graph);
  const heightOf = (output: Output): number => typical(output.extents[rowAxisOf(output) as number]);
  const [host, ...others] = graph.outputs
    .filter((each) => rowAxisOf(each) !== undefined)
    .sort((a, b) => heightOf(a) - heightOf(b));
  const sourcesOf = (output: Output): unknown[] =>
    nodesOf(stagesOf({ outputs: [output] }).flatMap(rootsOf)).flatMap((node) =>
      node.op === "read" ? node.buffer : [],
    );
  const shared = new Set(others.length > 0 ? sourcesOf(host) : []);
  return others.flatMap((guest) => {
    const rows = Math.round(heightOf(guest) / heightOf(host));
    const fits = rows <= MOST_ROWS && covers(host, guest, rows) && sourcesOf(guest).some((each) => shared.has(each));
    return fits ? { name: guest.stage.name, host: host.stage.name, rows } : [];
  });
}

/** Makes the host a consumer of the companion's rows. */
export function addCompanion(graph: Graph, { name, host: hostName, rows }: Companion): Graph {
  const [host, guest] = [hostName, name].map((wanted) => graph.outputs.find(({ stage }) => stage.name === wanted));
  if (!host || !guest || !covers(host, guest, rows) || stagesOf({ outputs: [guest] }).includes(host.stage))
    return refuseSchedule((guest ?? graph.outputs[0]).stage, `${name} cannot go with the rows of ${hostName}`);
  const first = mul(host.stage.variables[rowAxisOf(host) as number], rows);
  const cornerOf = (row: Expr, endOf: (extent: Expr) => Expr): Expr => {
    const at = guest.extents.map((extent, axis) =>
      axis === rowAxisOf(guest) ? min(row, sub(extent, 1)) : endOf(extent),
    );
    return simplify(call(guest.stage, 0, at));
  };
  const corners = [cornerOf(first, () => int(0)), cornerOf(add(first, rows - 1), (extent) => sub(extent, 1))];
  return mapStages(graph, (stage) =>
    stage === host.stage
      ? { ...(stage as Func), companions: [...((stage as Func).companions ?? []), ...corners] }
      : stage,
  );
}
