import { times, WeakValueMap } from "../base/collections.ts";
import type { Element } from "../base/elements.ts";
import { bug, type Refusal } from "../base/errors.ts";
import { applyOperator } from "../base/meaning.ts";
import type * as Ir from "./expr.ts";
import type { Constant, Expr, Loop, Parameter, Reducer, Variable } from "./expr.ts";
import type { Buffer, Stage } from "./graph.ts";
import { areSame, intern, NO_NUMBERS, serialOf } from "./intern.ts";
import { createNode, freeIn, mayFail, NO_VARIABLES, type Payload } from "./node.ts";
import { isElementary, type Operator, resultType } from "./operators.ts";
import { ANY_BOOLEAN, ANY_INTEGER, ANY_REAL, between, clampRange, type Range, union } from "./range.ts";
import { rangeOfOperator, rangeOfSum } from "./range-rules.ts";
import { isReal, type Type } from "./types.ts";

// The constructors of expressions. They fold what constants and ranges decide, and rewrite nothing else.

/** A number beside an expression stands for a constant of that expression's type. */
export type Operand = Expr | number;

const constants: Partial<Record<Type, WeakValueMap<number | "-0", Constant>>> = {};

export function constant(type: Type, given: number): Constant {
  const value = type === "f32" ? Math.fround(given) : type === "f64" ? given : given + 0;
  const key = Object.is(value, -0) ? "-0" : value;
  constants[type] ??= new WeakValueMap();
  const known = constants[type].get(key);
  if (known) return known;
  const node = createNode<Constant>(
    "const",
    { value },
    type,
    1,
    [],
    Number.isNaN(value) ? ANY_REAL : between(value, value),
  );
  constants[type].set(key, node);
  return node;
}

export const int = (value: number): Constant => constant("int", value);
export const bool = (value: boolean): Constant => constant("bool", Number(value));

export function anyValueOf(type: Type): Range {
  return type === "bool" ? ANY_BOOLEAN : isReal(type) ? ANY_REAL : ANY_INTEGER;
}

export function variable(name: string, type: Type = "int", range: Range = anyValueOf(type), lanes = 1): Variable {
  const free: Variable[] = [];
  free.push(createNode<Variable>("var", { name }, type, lanes, [], range, free));
  return free[0];
}

export function parameter(name: string, slot: number, role: Parameter["role"], type: Type, range: Range): Parameter {
  return createNode<Parameter>("param", { name, slot, role }, type, 1, [], range, NO_VARIABLES);
}

/** Applies an operator. Each operand is a scalar, which all lanes share, or has the result's lanes. */
export function apply(op: Operator, args: readonly Expr[]): Expr {
  const first = args[0];
  return (
    (first.op === "const" && folded(op, first, args)) ||
    intern(op, NO_NUMBERS, args, () => {
      const type = resultType(op, args);
      const range = rangeOfOperator(op, type, args);
      // A checked value lies in its range only because the call is otherwise rejected, so the check has to stay.
      const known = args.some(mayFail) ? undefined : decided(type, range);
      return known ?? createNode<Ir.Operation>(op, undefined, type, lanesOf(args), args, range);
    })
  );
}

function folded(op: Operator, first: Constant, args: readonly Expr[]): Expr | undefined {
  if (op === "select") return args[first.value ? 1 : 2];
  if (op === "mux") return args[1 + Math.min(Math.max(first.value, 0), args.length - 2)];
  // Elementary functions fold only once expanded, so that a constant argument gives the same bits as any other.
  if (!args.every((arg): arg is Constant => arg.op === "const") || isElementary(op)) return undefined;
  const values = args.map((arg) => arg.value);
  const result = applyOperator(op, first.type, values);
  const isExact = typeof result === "number" || BigInt(Number(result)) === result;
  return isExact ? constant(resultType(op, args), Number(result)) : undefined;
}

function decided(type: Type, { min, max }: Range): Constant | undefined {
  return min === max && Number.isSafeInteger(min) && !isReal(type) ? constant(type, min) : undefined;
}

export function lanesOf(args: readonly Expr[]): number {
  let lanes = 1;
  for (let index = 0; index < args.length; index++) lanes = Math.max(lanes, args[index].lanes);
  return lanes;
}

function beside(operand: Operand, other: Operand): Expr {
  return typeof operand === "number" ? constant(typeof other === "number" ? "int" : other.type, operand) : operand;
}

const unary =
  (op: Operator) =>
  (a: Expr): Expr =>
    apply(op, [a]);
const binary =
  (op: Operator) =>
  (a: Operand, b: Operand): Expr =>
    apply(op, [beside(a, b), beside(b, a)]);

export const add = binary("add");
export const sub = binary("sub");
export const mul = binary("mul");
export const min = binary("min");
export const max = binary("max");
export const div = binary("div");
export const mod = binary("mod");
export const divide = binary("divide");
export const bitAnd = binary("bitAnd");
export const bitOr = binary("bitOr");
export const bitXor = binary("bitXor");
export const eq = binary("eq");
export const lt = binary("lt");
export const le = binary("le");
export const and = binary("and");
export const or = binary("or");
export const neg = unary("neg");
export const abs = unary("abs");
export const not = unary("not");

export const clamp = (value: Operand, low: Operand, high: Operand): Expr => min(max(value, low), high);
export const select = (test: Expr, yes: Operand, no: Operand): Expr =>
  apply("select", [test, beside(yes, no), beside(no, yes)]);
export const mux = (index: Expr, cases: readonly Expr[]): Expr => apply("mux", [index, ...cases]);
export const toInt = (real: Expr, low: number, high: number): Expr => apply("toInt", [real, int(low), int(high)]);

export function toReal(type: "f32" | "f64", value: Expr): Expr {
  return value.type === type ? value : apply(type === "f32" ? "toF32" : "toF64", [value]);
}

export function call(stage: Stage, component: number, at: readonly Expr[]): Expr {
  const create = (): Expr => {
    const [{ type }, range] = [stage.values[component], rangeOfComponent(stage, component)];
    return createNode<Ir.Call>("call", { stage, component }, type, 1, at, range);
  };
  return intern("call", [serialOf(stage), component], at, create, stage);
}

export function rangeOfComponent(stage: Stage, component: number): Range {
  const { range, type } = stage.values[component];
  if (stage.kind === "func") return range;
  if (stage.kind === "scan") return stage.previous[component].range;
  const count = stage.domain.reduce((total: Expr, { from, to }) => mul(total, max(sub(to, from), 0)), int(1));
  return rangeOfSum(range, between(0, count.range.max), type);
}

export function read(buffer: Buffer, at: readonly Expr[]): Expr {
  const type = buffer.element === "f32" || buffer.element === "f64" ? buffer.element : "int";
  const create = (): Expr => createNode<Ir.Read>("read", { buffer }, type, 1, at, buffer.range);
  return intern("read", [serialOf(buffer)], at, create, buffer);
}

export function within(value: Expr, low: Operand, high: Operand, fault: Refusal): Expr {
  const args = [value, beside(low, value), beside(high, value)];
  const [, { range: lows }, { range: highs }] = args;
  if (value.range.min >= lows.max && value.range.max <= highs.min) return value;
  const range = clampRange(value.range, between(lows.min, highs.max));
  const create = (): Expr => createNode<Ir.Within>("within", { fault }, "int", 1, args, range);
  return intern("within", [serialOf(fault)], args, create, fault);
}

/** The range of a variable that runs over `from <= variable < to`. */
export function rangeOfSpan(from: Expr, to: Expr): Range {
  return between(from.range.min, Math.max(from.range.min, to.range.max - 1));
}

/** Returns the reduced value of each term. */
export function reduce(reducer: Reducer, over: Variable, from: Expr, to: Expr, terms: readonly Expr[]): Expr[] {
  const tuple = reduceTuple(reducer, over, [from, to, ...terms]);
  return terms.map((_, component) => pick(tuple, component));
}

function reduceTuple(reducer: Reducer, over: Variable, args: readonly Expr[]): Expr {
  const create = (): Expr => binder<Ir.Reduce>("reduce", { reducer, variable: over }, args, [over]);
  return intern(`reduce ${reducer}`, [over.id], args, create, over);
}

/** Returns the final value of each state variable. */
export function loop(state: readonly Variable[], initial: readonly Expr[], test: Expr, next: readonly Expr[]): Expr[] {
  const tuple = loopTuple(state, [test, ...initial, ...next]);
  return state.map((_, component) => pick(tuple, component));
}

function loopTuple(state: readonly Variable[], args: readonly Expr[]): Expr {
  const ids = state.map(({ id }) => id);
  return intern("loop", ids, args, () => binder<Loop>("loop", { state }, args, state), state[0]);
}

function binder<Node extends Ir.Reduce | Loop>(
  op: Node["op"],
  payload: Payload<Node>,
  args: readonly Expr[],
  bound: readonly Variable[],
): Node {
  const free = freeIn(args).filter((each) => !bound.includes(each));
  return createNode<Node>(op, payload, "tuple", 1, args, ANY_INTEGER, free);
}

export function partsOfLoop({ args, state }: Loop): { test: Expr; initial: Expr[]; next: Expr[] } {
  return { test: args[0], initial: args.slice(1, 1 + state.length), next: args.slice(1 + state.length) };
}

export function pick(tuple: Expr, component: number): Expr {
  return intern("pick", [component], [tuple], () => {
    const { type, lanes, range } = tuple.op === "loop" ? tuple.state[component] : reducedValue(tuple, component);
    return createNode<Ir.Pick>("pick", { component }, type, lanes, [tuple], range);
  });
}

function reducedValue(tuple: Expr, component: number): Pick<Expr, "type" | "lanes" | "range"> {
  if (tuple.op !== "reduce") return bug(`${tuple.op} is no tuple`);
  const { type, range } = tuple.args[2 + component];
  const count = sub(tuple.args[1], tuple.args[0]).range;
  if (tuple.reducer === "add") return { type, lanes: 1, range: rangeOfSum(range, count, type) };
  const empty = tuple.reducer === "min" ? Infinity : -Infinity;
  return { type, lanes: 1, range: isReal(type) && count.min < 1 ? union(range, between(empty, empty)) : range };
}

/** The address variable's range is that of the values stored there. */
export function load(args: readonly Expr[], element: Element, type: Type, run = 1): Expr {
  const create = (): Expr =>
    createNode<Ir.Load>("load", { element, run }, type, lanesOf(args) * run, args, args[0].range);
  return intern(`load ${element} ${type}`, [run], args, create);
}

export function shuffle(sources: readonly Expr[], pattern: readonly number[]): Expr {
  const [first] = sources;
  const identity = pattern.length === first.lanes && pattern.every((lane, index) => lane === index);
  if (identity) return first;
  return intern("shuffle", pattern, sources, () => {
    const range = sources.reduce((all, source) => union(all, source.range), first.range);
    return createNode<Ir.Shuffle>("shuffle", { pattern }, first.type, pattern.length, sources, range);
  });
}

export function broadcast(value: Expr, lanes: number): Expr {
  return value.lanes === lanes
    ? value
    : shuffle(
        [value],
        times(lanes, () => 0),
      );
}

export function instruction(
  name: string,
  type: Type,
  args: readonly Expr[],
  immediates: readonly number[] = NO_NUMBERS,
  lanes: number = lanesOf(args),
): Expr {
  const create = (): Expr =>
    createNode<Ir.Instruction>(
      "instruction",
      { name, immediates },
      type,
      lanes,
      args,
      type === "bool" ? ANY_BOOLEAN : ANY_REAL,
    );
  return intern(`${name}:${type}`, immediates, args, create);
}

/** The same kind of node on other operands. A new kind of node fails to compile until it is handled here. */
export function withArgs(node: Expr, args: readonly Expr[]): Expr {
  if (areSame(args, node.args)) return node;
  switch (node.op) {
    case "const":
    case "var":
    case "param":
      return node;
    case "call":
      return call(node.stage, node.component, args);
    case "read":
      return read(node.buffer, args);
    case "within":
      return within(args[0], args[1], args[2], node.fault);
    case "reduce":
      return reduceTuple(node.reducer, node.variable, args);
    case "loop":
      return loopTuple(node.state, args);
    case "pick":
      return pick(args[0], node.component);
    case "load":
      return load(args, node.element, node.type, node.run);
    case "shuffle":
      return shuffle(args, node.pattern);
    case "instruction":
      return instruction(node.name, node.type, args, node.immediates, node.lanes);
    default:
      return apply(node.op, args);
  }
}
