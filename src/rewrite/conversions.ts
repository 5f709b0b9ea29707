import { apply, toReal } from "../ir/build.ts";
import type { Graph } from "../ir/graph.ts";
import { magnitude } from "../ir/range.ts";
import { mapRoots, mapStages, rootsOf } from "../ir/stages.ts";
import { nodesOf, readsMemory, rewriter } from "../ir/traverse.ts";

/**
 * `toF32(b - a)` becomes `toF32(b) - toF32(a)` where `a` is converted anyway, as in a `mix` of two pixels. That is
 * exact, and saves widening the pixels twice.
 */
export function shareConversions(graph: Graph): Graph {
  return mapStages(graph, (stage) => {
    const conversions = nodesOf(rootsOf(stage), readsMemory).filter(({ op }) => op === "toF32");
    const converted = new Set(conversions.map(({ args }) => args[0]));
    const share = rewriter((node, original) => {
      const [whole] = node.args;
      const isShared =
        node.op === "toF32" &&
        whole.op === "sub" &&
        whole.type === "int" &&
        original.args[0].args.some((each) => converted.has(each)) &&
        whole.args.every(({ range }) => magnitude(range) <= 2 ** 23);
      return isShared
        ? apply(
            "sub",
            whole.args.map((each) => toReal("f32", each)),
          )
        : node;
    }, readsMemory);
    return conversions.length > 1 ? mapRoots(stage, share) : stage;
  });
}
