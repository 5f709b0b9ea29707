import type { Samples } from "../../base/elements.ts";
import { bug } from "../../base/errors.ts";
import type { Formula, FormulaId } from "../../base/gpu-formulas.ts";
import type { Operator } from "../../base/operators.ts";
import { parameter } from "../../ir/build.ts";
import type { Expr, Loop } from "../../ir/expr.ts";
import { between } from "../../ir/range.ts";
import { folder, nodesOf } from "../../ir/traverse.ts";
import { reductionsToLoops } from "../../lower/reductions.ts";

const cornersOf = (corner: string): Expr[] =>
  [..."xyz"].map((name, axis) => parameter(`${corner} ${name}`, axis, "scalar", "int", between(0, 2 ** 31 - 1)));

/** Collects what the host computes, as the formulas of a plan. */
export class Formulas {
  readonly list: Formula[] = [];
  /** They stand for the corners of the box of a grid that one dispatch covers. */
  readonly corners = { first: cornersOf("first"), last: cornersOf("last") };
  readonly #toLoops = reductionsToLoops();
  readonly #sourceOf: (address: Expr) => Samples | number;
  readonly #idOf: (node: Expr) => FormulaId = folder<FormulaId>(
    (node, args) => this.list.push(this.#formulaFor(node, args)) - 1,
    // An address is no value.
    (node) => (node.type === "address" ? -1 : undefined),
  );

  /** `sourceOf` gives the table at an address, or the number of the memory that the host has read back. */
  constructor(sourceOf: (address: Expr) => Samples | number) {
    this.#sourceOf = sourceOf;
  }

  /** The value has no free variables but addresses. */
  add(value: Expr): FormulaId {
    return this.#idOf(this.#toLoops(value));
  }

  #formulaFor(node: Expr, args: readonly FormulaId[]): Formula {
    switch (node.op) {
      case "const":
        return { op: "const", value: node.value, args };
      case "param": {
        const corner = (["first", "last"] as const).find((each) => this.corners[each].includes(node));
        return corner ? { op: "corner", corner, axis: node.slot, args } : { op: "param", slot: node.slot, args };
      }
      case "var":
        return { op: "state", args };
      case "load":
        return { op: "load", from: this.#sourceOf(node.args[0]), element: node.element, args: args.slice(1) };
      case "loop":
        return { op: "loop", state: node.state.map(this.#idOf), varying: varyingIn(node).map(this.#idOf), args };
      case "pick":
        return { op: "pick", component: node.component, args };
      case "call":
      case "read":
      case "within":
      case "reduce":
      case "shuffle":
      case "instruction":
        return bug(`${node.op} reached a plan`);
      default:
        return { op: node.op satisfies Operator, type: node.args[0].type, args };
    }
  }
}

function varyingIn({ args, state }: Loop): Expr[] {
  return nodesOf(args).filter(({ free }) => free.some((each) => state.includes(each)));
}
