import { isAccess, isFromData } from "../analyze/cost.ts";
import { getOrInsert } from "../base/collections.ts";
import { call, toReal, variable, withArgs } from "../ir/build.ts";
import type { Call, Expr, Read } from "../ir/expr.ts";
import type { Buffer, Graph, Stage } from "../ir/graph.ts";
import { union } from "../ir/range.ts";
import { mapRoots, mapStages, rootsOf, stageNamer } from "../ir/stages.ts";
import { nodesOf, readsMemory, rewriter } from "../ir/traverse.ts";
import { heldInside } from "./copies.ts";

/** With fewer taps, the copy would cost more than it saves. */
const FEWEST_TAPS = 8;

/** A real stencil on integers would widen and convert each of them once for each tap. It gets a converted copy instead. */
export function convertOnce(graph: Graph): Graph {
  const nameFor = stageNamer(graph);
  return mapStages(graph, (stage) => {
    const tapsOf = new Map<Stage | Buffer, (Call | Read)[]>();
    for (const { op, args } of nodesOf(stage.kind === "func" ? rootsOf(stage) : [], readsMemory)) {
      const tap = args[0] as Call | Read;
      if (op === "toF32" && tap.type === "int" && isAccess(tap) && isAlong(tap, stage) && !tap.args.some(isFromData))
        getOrInsert(tapsOf, tap.op === "call" ? tap.stage : tap.buffer, () => []).push(tap);
    }
    const converted = new Map<Expr, Expr>();
    for (const [source, taps] of tapsOf) {
      const isPlain = !("values" in source) || (source.kind === "func" && source.values.length === 1);
      if (!isPlain || !coversArea(taps, stage)) continue;
      const copy = copyOf(taps, nameFor(`${source.name}.real`));
      for (const tap of taps) converted.set(toReal("f32", tap), call(copy, 0, tap.args));
    }
    return converted.size === 0
      ? stage
      : mapRoots(
          stage,
          rewriter((node, original) => converted.get(original) ?? node, readsMemory),
        );
  });
}

/** Whether a tap moves with each of the stage's coordinates, as a stencil's does. */
function isAlong({ free }: Expr, { variables }: Stage): boolean {
  return variables.length > 1 && variables.every((each) => free.includes(each) || each.range.max - each.range.min < 4);
}

/** Taps down one column need no copy, since the rows of a register tile share their conversions. */
function coversArea(taps: readonly Expr[], { variables }: Stage): boolean {
  const isLooped = ({ free }: Expr): boolean => free.some((each) => !variables.includes(each));
  const spread = taps[0].args.filter(
    (at, axis) => at.op !== "const" && taps.some(({ args }) => args[axis] !== at || isLooped(at)),
  );
  return spread.length > 1 && (taps.length >= FEWEST_TAPS || taps.some(isLooped));
}

function copyOf(taps: readonly (Call | Read)[], name: string): Stage {
  const [first] = taps;
  const variables = first.args.map((_, axis) =>
    variable(`i${axis}`, "int", taps.map(({ args }) => args[axis].range).reduce(union)),
  );
  const at = first.op === "read" ? heldInside(first.buffer, variables) : variables;
  return { kind: "func", name, variables, values: [toReal("f32", withArgs(first, at))] };
}
