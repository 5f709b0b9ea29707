import { getOrInsert } from "../base/collections.ts";
import type { Expr, Variable } from "../ir/expr.ts";
import { nodesOf, readsMemory, uses } from "../ir/traverse.ts";
import { coefficientOf, isLinearOperation, linearOf } from "../simplify/linear.ts";

/** Nodes that are one formula at different steps along an axis, as `f(y - 1)` and `f(y + 1)` are. */
export interface Family {
  readonly id: number;
  /** Each node, by how many steps it lies from the formula. */
  readonly members: Map<number, Expr>;
}

export interface Shift {
  readonly family: Family;
  readonly steps: number;
}

/** Sorts the nodes under `roots` that use `axis` into families. */
export function shiftsAlong(axis: Variable, roots: readonly Expr[]): Map<Expr, Shift> {
  const families = new Map<string, Family>();
  const shifts = new Map<Expr, Shift>();

  function formulaOf(node: Expr): [key: string, steps: number] {
    if (node === axis || (isLinearOperation(node) && !readsMemory(node))) {
      const linear = linearOf(node);
      const stride = coefficientOf(linear, axis);
      if (stride !== 0 && linear.terms.every(([atom]) => atom === axis || !uses(atom, axis))) {
        const steps = Math.floor(linear.constant / stride);
        return [
          `${linear.terms.map(([{ id }, factor]) => `${factor}*${id}`)}+${linear.constant - steps * stride}`,
          steps,
        ];
      }
    }
    const operands = node.args.map((arg) => shifts.get(arg));
    const { steps } = operands.find(Boolean) as Shift;
    const source = node.op === "call" ? node.stage.name : node.op === "read" ? node.buffer.name : "";
    const parts = operands.map((each, at) => (each ? `${each.family.id}@${each.steps - steps}` : node.args[at].id));
    return [`${node.op} ${"component" in node && node.component} ${parts} ${source}`, steps];
  }

  for (const node of nodesOf(roots, (each) => uses(each, axis))) {
    // Ranges spare some taps their clamps, which makes no difference away from the edges.
    const isClamp = (node.op === "min" || node.op === "max") && !readsMemory(node) && !uses(node.args[1], axis);
    if (isClamp) {
      shifts.set(node, shifts.get(node.args[0]) as Shift);
      continue;
    }
    const [key, steps] = formulaOf(node);
    const family = getOrInsert(families, key, () => ({ id: families.size, members: new Map() }));
    family.members.set(steps, node);
    shifts.set(node, { family, steps });
  }
  return shifts;
}
