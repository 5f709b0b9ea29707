import { ELEMENTS, type Element, type Samples } from "./elements.ts";
import { bug } from "./errors.ts";
import { applyOperator, canonicalInteger, type Scalar } from "./meaning.ts";
import type { Operator } from "./operators.ts";

/** An index into a plan's formulas. Operands come before their users. */
export type FormulaId = number;

/** A value that is the same for a whole launch, which the host computes. */
export type Formula = { readonly args: readonly FormulaId[] } & (
  | { readonly op: "const"; readonly value: number }
  | { readonly op: "param"; readonly slot: number }
  // The first or the last workgroup of a box of the grid.
  | { readonly op: "corner"; readonly corner: "first" | "last"; readonly axis: number }
  // `[index]`, in a table, or in the memory of this number, which has been read back.
  | { readonly op: "load"; readonly from: Samples | number; readonly element: Element }
  // `[test, ...initial, ...next]`. `varying` lists the formulas that depend on the state.
  | { readonly op: "loop"; readonly state: readonly FormulaId[]; readonly varying: readonly FormulaId[] }
  | { readonly op: "state" }
  | { readonly op: "pick"; readonly component: number }
  // `type` is the first operand's.
  | { readonly op: Operator; readonly type: string }
);

export interface FormulaInputs {
  /** The call's scalars, with strides as they are on the device. */
  readonly scalars: readonly number[];
  /** The bytes of a memory that a `read` step has named. */
  bytesOf?(memory: number): ArrayBufferView;
  /** A box of a launch's grid, both corners included. Only windows use it. */
  readonly box?: { readonly first: readonly number[]; readonly last: readonly number[] };
}

type Result = Scalar | readonly Scalar[];

/** Makes a function that evaluates formulas for one call, each once. A boolean is 0 or 1. */
export function formulaEvaluator(formulas: readonly Formula[], inputs: FormulaInputs): (id: FormulaId) => number {
  const results: (Result | undefined)[] = new Array(formulas.length);

  function evaluate(root: FormulaId): Scalar {
    // Unrolled loops nest formulas deeply, so this keeps its own stack.
    for (const pending = [root]; pending.length > 0; ) {
      const id = pending[pending.length - 1];
      const formula = formulas[id];
      // What an `and` guards may be unsafe to compute.
      const isDecided = formula.op === "and" && results[formula.args[0]] === 0;
      const isReady = results[id] !== undefined || formula.op === "loop" || isDecided;
      const missing = isReady ? undefined : formula.args.find((arg) => results[arg] === undefined);
      if (missing === undefined) results[pending.pop() as FormulaId] ??= compute(formula);
      else pending.push(missing);
    }
    return results[root] as Scalar;
  }

  function compute(formula: Formula): Result {
    const operands = formula.args.map((arg) => results[arg] as Scalar);
    switch (formula.op) {
      case "const":
        return formula.value;
      case "param":
        return inputs.scalars[formula.slot];
      case "corner":
        return (inputs.box ?? bug("a window was evaluated without a box"))[formula.corner][formula.axis];
      case "load": {
        if (typeof formula.from !== "number") return formula.from[Number(operands[0])];
        const view = inputs.bytesOf?.(formula.from) ?? bug("a formula loads from memory that was not read back");
        const { Storage, bytes } = ELEMENTS[formula.element];
        const [value] = new Storage(view.buffer as ArrayBuffer, view.byteOffset + bytes * Number(operands[0]), 1);
        return typeof value === "bigint" ? canonicalInteger(value) : value;
      }
      case "loop":
        return runLoop(formula);
      case "state":
        return bug("a loop's state was used outside it");
      case "pick":
        return (results[formula.args[0]] as readonly Scalar[])[formula.component];
      default:
        return applyOperator(formula.op, formula.type, operands);
    }
  }

  function runLoop({ args: [test, ...rest], state, varying }: Formula & { op: "loop" }): Scalar[] {
    const next = rest.slice(state.length);
    for (let values = rest.slice(0, state.length).map(evaluate); ; values = next.map(evaluate)) {
      for (const id of varying) results[id] = undefined;
      for (const [index, id] of state.entries()) results[id] = values[index];
      if (!evaluate(test)) return values;
    }
  }

  return (id) => Number(evaluate(id));
}
