import { isAccess, weightOf } from "../analyze/cost.ts";
import { getOrInsert } from "../base/collections.ts";
import { variable, withArgs } from "../ir/build.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import type { Graph } from "../ir/graph.ts";
import { extractStage, mapRoots, mapStages, rootsOf, stageNamer } from "../ir/stages.ts";
import { folder, holding, nodesOf, readsMemory, rewriter, substitute } from "../ir/traverse.ts";

const hasElementary = holding("elementary");

const LONGEST_TABLE = 4096;

/** A lighter formula is quicker in vectors than a look-up for each lane. */
const LIGHTEST_TABULATED = 48;

/** A value that is the same for the whole call, or one that is no function of any one narrow integer. */
type Source = Expr | "none" | "many";

/**
 * A costly function of one narrow integer, such as a gamma curve of a byte, becomes a stage of that integer. The
 * scheduler then stores it as a table, unless the image has fewer pixels than the table would have entries.
 */
export function tabulate(graph: Graph): Graph {
  const nameFor = stageNamer(graph);
  const indices = new Map<string, Variable>();
  const tables = new Map<Expr, Expr>();
  const sourceOf = folder<Source>(combine, (node) => (node.free.length === 0 ? "none" : undefined));

  return mapStages(graph, (stage) => {
    const roots = rootsOf(stage);
    if (!roots.some(hasElementary)) return stage;
    const outermost = new Set([
      ...roots,
      ...nodesOf(roots).flatMap((user) => user.args.filter((arg) => sourceOf(arg) !== sourceOf(user))),
    ]);
    const lookUp = rewriter((node, original) => {
      const source = sourceOf(original);
      if (typeof source === "string" || source === original || original.type === "bool" || !outermost.has(original))
        return node;
      const weight = nodesOf([original], (each) => each !== source).reduce((total, each) => total + weightOf(each), 0);
      if (weight < LIGHTEST_TABULATED) return node;
      // Equal formulas share a table, as the channels of a pixel do.
      const index = getOrInsert(indices, JSON.stringify(source.range), () => variable("value", "int", source.range));
      const formula = folder<Expr>(withArgs, (each) => (each === source ? index : undefined))(original);
      const entry = getOrInsert(
        tables,
        formula,
        () => extractStage(nameFor(`${stage.name}.table`), [index], [formula])[0],
      );
      return substitute(entry, [index], [lookUp(source)]);
    });
    return mapRoots(stage, lookUp);
  });
}

function combine(node: Expr, operands: readonly Source[]): Source {
  const varying = new Set(operands.filter((each) => each !== "none"));
  const [only] = varying;
  const isOpaque = isAccess(node) || node.type === "tuple" || node.op === "var";
  if (varying.size === 1 && only !== "many" && !isOpaque) return only;
  const isNarrow = node.type === "int" && node.range.max - node.range.min < LONGEST_TABLE;
  return isNarrow && readsMemory(node) ? node : "many";
}
