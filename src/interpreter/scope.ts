import type { Samples } from "../base/elements.ts";
import { bug, CalotypeError } from "../base/errors.ts";
import { applyOperator, canonicalInteger, type Scalar } from "../base/meaning.ts";
import type { Expr, Loop, Parameter, Read, Reduce, Reducer } from "../ir/expr.ts";
import type { Buffer, Stage } from "../ir/graph.ts";
import { folder } from "../ir/traverse.ts";
import { isReal, type Type } from "../ir/types.ts";
import { assignAll, Cell, type Routine, type Rule, valuesOf } from "./cell.ts";

/** What expressions see of the call that they are evaluated in. */
export interface Context {
  readonly checking: boolean;
  argumentFor(parameter: Parameter): Scalar;
  memoryOf(buffer: Buffer): Memory;
  readerOf(stage: Stage): StageReader;
}

export interface Memory {
  readonly samples: Samples;
  /** The place of an element in `samples`, which it is checked to lie in. */
  offsetOf(point: readonly Scalar[]): number;
}

export type StageReader = (point: readonly Scalar[], component: number) => Scalar | Routine;

/** Gives each expression its one cell. Stages may share variables, so each has a scope of its own. */
export type Scope = (node: Expr) => Cell;

export function createScope(context: Context): Scope {
  // A tuple's cell only says that the components here are up to date.
  const tuples = new Map<Expr, Scalar[]>();

  const scope: Scope = folder<Cell>((node, args) => {
    const free = node.op === "var" ? [] : node.free.map(scope);
    const checked = context.checking && node.type !== "tuple" ? node : undefined;
    return new Cell(args.slice(0, eagerCount(node)), free, ruleOf(node, args), checked);
  });

  function ruleOf(node: Expr, args: readonly Cell[]): Rule {
    switch (node.op) {
      case "const":
        return () => asType(node.type, node.value);
      case "param":
        return () => asType(node.type, context.argumentFor(node));
      case "var":
        return () => bug(`the variable ${node.name} has no value`);
      case "select":
        return (operands) => forward(args[operands[0] ? 1 : 2]);
      case "mux":
        return ([index]) =>
          index >= 0 && index < args.length - 1 ? forward(args[1 + Number(index)]) : bug(`a mux has no case ${index}`);
      case "and":
        return (operands) => (operands[0] ? forward(args[1]) : 0);
      case "or":
        return (operands) => (operands[0] ? 1 : forward(args[1]));
      case "within":
        return ([value, low, high]) => {
          if (value < low || value > high) throw new CalotypeError(node.fault);
          return value;
        };
      case "call": {
        let reader: StageReader | undefined;
        return (point) => {
          reader ??= context.readerOf(node.stage);
          return reader(point, node.component);
        };
      }
      case "read":
        return readRule(node, context);
      case "reduce": {
        const [position, terms] = [scope(node.variable), args.slice(2)];
        return ([from, to]) => reduction(node, position, Number(from), Number(to), terms, enter(node, [position]));
      }
      case "loop": {
        const state = node.state.map(scope);
        return () => iteration(state, args, enter(node, state));
      }
      case "pick":
        return () => (tuples.get(node.args[0]) as Scalar[])[node.component];
      case "load":
      case "shuffle":
      case "instruction":
        return bug(`${node.op} has no meaning before lowering`);
      default: {
        const { op } = node;
        const { type } = node.args[0];
        return (operands) => applyOperator(op, type, operands);
      }
    }
  }

  /** Inlining can nest a binder in a copy of itself, so leaving one gives its variables their outer values back. */
  function enter(node: Reduce | Loop, variables: readonly Cell[]): Leave {
    const outer = variables.map((each) => each.assigned);
    return (tuple) => {
      tuples.set(node, tuple);
      for (const [index, value] of outer.entries()) if (value !== undefined) variables[index].assign(value);
      return 0;
    };
  }

  return scope;
}

/** How many of a node's operands it always needs. */
function eagerCount(node: Expr): number {
  switch (node.op) {
    case "loop":
      return 0;
    case "select":
    case "mux":
    case "and":
    case "or":
      return 1;
    case "reduce":
      return 2;
    default:
      return node.args.length;
  }
}

function* forward(cell: Cell): Routine {
  return yield cell;
}

/** The form that operators expect a value of this type to have. */
export function asType(type: Type, value: Scalar): Scalar {
  if (type === "int") return canonicalInteger(value);
  return type === "f32" ? Math.fround(Number(value)) : value;
}

function readRule({ buffer }: Read, context: Context): Rule {
  let memory: Memory | undefined;
  return (point) => {
    memory ??= context.memoryOf(buffer);
    return memory.samples[memory.offsetOf(point)];
  };
}

/** Ends a reduction or loop with its result. */
type Leave = (tuple: Scalar[]) => Scalar;

/** One step of a reduction. Reals stay in f64 until `asType` rounds the total. */
export function accumulate(reducer: Reducer, type: Type, total: Scalar, term: Scalar): Scalar {
  return applyOperator(reducer, isReal(type) ? "f64" : type, [total, term]);
}

function* reduction(
  { reducer, args }: Reduce,
  position: Cell,
  from: number,
  to: number,
  cells: readonly Cell[],
  leave: Leave,
): Routine {
  const terms = args.slice(2);
  if (from >= to) return leave(terms.map((term) => emptyValue(reducer, term)));
  const totals: Scalar[] = terms.map(() => 0);
  for (let at = from; at < to; at++) {
    position.assign(at);
    for (let index = 0; index < cells.length; index++) {
      const term = yield cells[index];
      const replaces = at === from && reducer !== "add";
      totals[index] = replaces ? term : accumulate(reducer, terms[index].type, totals[index], term);
    }
  }
  return leave(totals.map((total, index) => asType(terms[index].type, total)));
}

function emptyValue(reducer: Reducer, { type, range }: Expr): Scalar {
  if (reducer === "add") return 0;
  if (isReal(type)) return reducer === "min" ? Infinity : -Infinity;
  return canonicalInteger(Math.min(Math.max(0, range.min), range.max));
}

function* iteration(state: readonly Cell[], [test, ...rest]: readonly Cell[], leave: Leave): Routine {
  const next = rest.slice(state.length);
  let values = yield* valuesOf(rest.slice(0, state.length));
  for (assignAll(state, values); yield test; assignAll(state, values)) values = yield* valuesOf(next);
  return leave(values);
}
