import { getOrInsert } from "../base/collections.ts";
import { call, clamp, read, sub, variable } from "../ir/build.ts";
import type { Expr } from "../ir/expr.ts";
import type { Buffer, Graph, Stage } from "../ir/graph.ts";
import { between } from "../ir/range.ts";
import { mapRoots, mapStages } from "../ir/stages.ts";
import { rewriter } from "../ir/traverse.ts";
import { heldInside } from "../rewrite/copies.ts";
import { inputAxisName, type Wrapper } from "./schedule.ts";

/** Points the named consumers at a new stage that copies what they read. */
export function addWrapper(graph: Graph, { name, of, consumers }: Wrapper): Graph {
  const copies = new Map<Stage | Buffer, Stage>();
  const redirect = rewriter((node) => {
    if (node.op === "call" && "stage" in of && node.stage.name === of.stage) {
      return call(
        getOrInsert(copies, node.stage, () => copyOfStage(name, node.stage)),
        node.component,
        node.args,
      );
    }
    // An input may have a table's name.
    if (
      node.op === "read" &&
      "input" in of &&
      node.buffer.name === of.input &&
      typeof node.buffer.source === "number"
    ) {
      return call(
        getOrInsert(copies, node.buffer, () => copyOfInput(name, node.buffer)),
        0,
        node.args,
      );
    }
    return node;
  });
  return mapStages(graph, (stage) => (consumers.includes(stage.name) ? mapRoots(stage, redirect) : stage));
}

function copyOfStage(name: string, stage: Stage): Stage {
  const variables = stage.variables.map((each) => variable(each.name, "int", each.range));
  // A box around calls that stay inside a scan need not do so itself.
  const at: Expr[] = [...variables];
  if (stage.kind === "scan") at[stage.axis] = clamp(at[stage.axis], stage.from, sub(stage.to, 1));
  return { kind: "func", name, variables, values: stage.values.map((_, component) => call(stage, component, at)) };
}

function copyOfInput(name: string, buffer: Buffer): Stage {
  const variables = buffer.extents.map((extent, axis) =>
    variable(inputAxisName(axis), "int", between(0, extent.range.max - 1)),
  );
  return { kind: "func", name, variables, values: [read(buffer, heldInside(buffer, variables))] };
}
