import { unique } from "../base/collections.ts";
import { isRealElement } from "../base/elements.ts";
import { bug } from "../base/errors.ts";
import { lanesOf, partsOfLoop } from "./build.ts";
import type { Expr, Load, Loop, Operation, Reduce, Variable } from "./expr.ts";
import type { Buffer, Graph, Output, Scan, Scatter, Stage } from "./graph.ts";
import { freeIn } from "./node.ts";
import { isElementary, type Operator } from "./operators.ts";
import { printExpr } from "./print.ts";
import { producersOf, rootsOf, stagesOf } from "./stages.ts";
import { nodesOf } from "./traverse.ts";
import { isReal, type Type, valueTypeOf } from "./types.ts";

/** Checks the nodes under `roots`, which may use the variables `inScope`. A failure blames `pass`. */
export function validateExpr(roots: readonly Expr[], inScope: Iterable<Variable>, pass = "a pass"): void {
  const demand = demandOf(pass);
  checkScope(roots, inScope, demand);
  checkNodes(nodesOf(roots), demand);
}

/** Checks what `graph.ts` and `expr.ts` state, short of the ranges, which only running can. A failure blames `pass`. */
export function validateGraph(graph: Graph, pass = "a pass"): void {
  const demand = demandOf(pass);
  const stages = stagesOf(graph);
  const called = new Set(stages.flatMap(producersOf));
  const names = new Set<string>();
  for (const stage of stages) {
    demand(!names.has(stage.name), `two stages are named ${stage.name}`);
    names.add(stage.name);
    checkStage(stage, demandOf(pass, `in the stage ${stage.name}, `));
  }
  for (const output of graph.outputs) {
    const here = demandOf(pass, `in the output ${output.buffer.name}, `);
    here(!called.has(output.stage), "the stage is also called");
    checkOutput(output, here);
  }
  demand(areDistinct(graph.outputs.map(({ buffer }) => buffer.source)), "two outputs fill one buffer");
  checkUniform(graph.sizes, "a size", demand);
}

/** Fails unless `holds`, and shows the node at fault. */
type Demand = (holds: boolean, otherwise: string, node?: Expr) => void;

function demandOf(pass: string, place = ""): Demand {
  return (holds, otherwise, node) => {
    if (!holds) bug(`${pass} left invalid IR: ${place}${otherwise}${node ? `:\n${printExpr(node)}` : ""}`);
  };
}

const isInt = ({ type }: Expr): boolean => type === "int";
const isNumber = ({ type }: Expr): boolean => type === "int" || isReal(type);
const areDistinct = (items: readonly unknown[]): boolean => unique(items).length === items.length;
const sameTypes = (a: readonly Expr[], b: readonly Expr[]): boolean =>
  a.length === b.length && a.every(({ type }, index) => type === b[index].type);

function checkScope(roots: readonly Expr[], inScope: Iterable<Variable>, demand: Demand): void {
  const known = new Set(inScope);
  for (const root of roots) {
    for (const each of root.free) demand(known.has(each), `the variable ${each.name} is not in scope`, root);
  }
}

function checkNodes(nodes: readonly Expr[], demand: Demand): void {
  for (const node of nodes) checkNode(node, (holds, otherwise) => demand(holds, otherwise, node));
}

function checkNode(node: Expr, demand: Demand): void {
  const { args, range } = node;
  demand(range.min <= range.max, "a range is empty");
  demand(node.op === "pick" || args.every(({ type }) => type !== "tuple"), "a tuple is used as a value");
  switch (node.op) {
    case "const":
      demand(node.type !== "int" || Number.isInteger(node.value), "an integer constant is not whole");
      demand(node.type !== "bool" || node.value === 0 || node.value === 1, "a boolean is neither 0 nor 1");
      break;
    case "var":
    case "param":
    case "instruction":
      break;
    case "call":
      demand(args.length === node.stage.variables.length && args.every(isInt), "a call needs an integer for each axis");
      break;
    case "read":
      demand(args.length === node.buffer.strides.length && args.every(isInt), "a read needs an integer for each axis");
      break;
    case "within":
      demand(args.length === 3 && args.every(isInt), "within takes three integers");
      break;
    case "reduce":
      checkReduce(node, demand);
      break;
    case "loop":
      checkLoop(node, demand);
      break;
    case "pick":
      demand(args[0].op === "reduce" || args[0].op === "loop", "pick takes a tuple");
      break;
    case "load":
      checkLoad(node, demand);
      break;
    case "shuffle": {
      const available = args.reduce((total, { lanes }) => total + lanes, 0);
      const exists = (lane: number): boolean => Number.isInteger(lane) && lane >= 0 && lane < available;
      demand(node.pattern.length > 0 && node.pattern.every(exists), "a shuffle names a lane that it is not given");
      demand(
        args.every(({ type }) => type === node.type),
        "a shuffle's operands differ in type",
      );
      break;
    }
    default:
      checkOperation(node, demand);
  }
}

function checkLoad({ args: [address, ...places], type, element }: Load, demand: Demand): void {
  const isInteger = (place: Expr): boolean => ["int", "b8", "b16", "b32", "b64"].includes(place.type);
  demand(address.type === "address" && address.lanes === 1, "a load takes one address");
  demand(places.length <= 2 && places[0]?.lanes === 1, "a load takes a scalar index, and perhaps offsets");
  demand(places.every(isInteger), "a load's index and offsets are not integers");
  demand(type === "register" || isReal(type) === isRealElement(element), "a load's type does not suit its element");
}

function checkReduce({ variable, args }: Reduce, demand: Demand): void {
  const [ends, terms] = [args.slice(0, 2), args.slice(2)];
  demand([variable, ...ends].every(isInt), "a reduction must run over integers");
  demand(terms.length > 0 && terms.every(isNumber), "a reduction needs numbers to reduce");
  demand(!freeIn(ends).includes(variable), `a reduction rebinds ${variable.name}, which its ends use`);
}

function checkLoop(node: Loop, demand: Demand): void {
  const { state } = node;
  const { test, initial, next } = partsOfLoop(node);
  demand(test.type === "bool", "a loop's test is not a boolean");
  demand(state.length > 0 && areDistinct(state), "a loop needs distinct state variables");
  demand(sameTypes(state, initial) && sameTypes(state, next), "a loop's values do not match its state");
  const fits = (value: Expr, index: number): boolean => value.lanes === 1 || value.lanes === state[index].lanes;
  demand(initial.every(fits) && next.every(fits), "a loop's values do not have the lanes of its state");
  const rebound = freeIn(initial).find((each) => state.includes(each));
  demand(!rebound, `a loop rebinds ${rebound?.name}, which its initial values use`);
}

function checkOperation(node: Operation, demand: Demand): void {
  const { op, args } = node;
  const types = args.map(({ type }) => type);
  demand(accepts(op, types), `${op} does not take (${types.join(", ")})`);
  const lanes = lanesOf(args);
  demand(
    args.every((arg) => arg.lanes === 1 || arg.lanes === lanes),
    `the operands of ${op} differ in lanes`,
  );
  const [, second, third] = args;
  if (op === "wrap") demand(second.op === "const" && [8, 16, 32].includes(second.value), "wrap takes 8, 16 or 32");
  if (op === "toInt") {
    demand(second.op === "const" && third.op === "const" && second.value <= third.value, "toInt needs constant limits");
  }
}

const BOOLEANS: readonly Type[] = ["bool"];
const INTEGERS: readonly Type[] = ["int"];
const REALS: readonly Type[] = ["f32", "f64"];
const NUMBERS: readonly Type[] = [...INTEGERS, ...REALS];

function accepts(op: Operator, types: readonly Type[]): boolean {
  const [first, ...rest] = types;
  const are = (count: number, allowed: readonly Type[]): boolean =>
    types.length === count && allowed.includes(first) && rest.every((type) => type === first);
  switch (op) {
    case "add":
    case "sub":
    case "mul":
    case "min":
    case "max":
    case "lt":
    case "le":
      return are(2, NUMBERS);
    case "eq":
      return are(2, [...NUMBERS, ...BOOLEANS]);
    case "neg":
    case "abs":
    case "toF32":
    case "toF64":
      return are(1, NUMBERS);
    case "div":
    case "mod":
    case "rem":
    case "bitAnd":
    case "bitOr":
    case "bitXor":
    case "shl":
    case "shr":
    case "wrap":
      return are(2, INTEGERS);
    case "clz":
    case "f32FromBits":
    case "f64FromBits":
      return are(1, INTEGERS);
    case "divide":
    case "pow":
    case "hypot":
    case "atan2":
    case "fmod":
      return are(2, REALS);
    case "sqrt":
    case "floor":
    case "ceil":
    case "trunc":
    case "round":
    case "nearest":
    case "toBits":
      return are(1, REALS);
    case "toInt":
      return isReal(first) && rest.length === 2 && rest.every((type) => type === "int");
    case "and":
    case "or":
      return are(2, BOOLEANS);
    case "not":
    case "likely":
      return are(1, BOOLEANS);
    case "select":
      return first === "bool" && rest.length === 2 && rest[0] === rest[1];
    case "mux":
      return first === "int" && unique(rest).length === 1;
    default:
      return (isElementary(op) || (op satisfies never)) && are(1, REALS);
  }
}

function checkStage(stage: Stage, demand: Demand): void {
  const { variables, values } = stage;
  demand(variables.every(isInt) && areDistinct(variables), "the coordinates are not distinct integers");
  demand(values.length > 0 && values.every(isNumber), "the components are not numbers");
  if (stage.kind === "func") checkScope(values, variables, demand);
  else if (stage.kind === "scan") checkScan(stage, demand);
  else checkScatter(stage, demand);

  const nodes = nodesOf(rootsOf(stage));
  checkNodes(nodes, demand);
  for (const node of nodes) {
    const lowered = node.op === "load" || node.op === "shuffle" || node.op === "instruction" || node.lanes > 1;
    demand(!lowered, "a node belongs to lowered code", node);
  }
  for (const buffer of unique(nodes.flatMap((node) => (node.op === "read" ? [node.buffer] : [])))) {
    checkBuffer(buffer, demand);
  }
}

function checkScan({ variables, axis, from, to, first, previous, values }: Scan, demand: Demand): void {
  demand(axis in variables, `there is no axis ${axis}`);
  demand(isInt(from) && isInt(to), "the ends are not integers");
  demand(sameTypes(values, first) && sameTypes(values, previous), "the first, previous and next values do not match");
  demand(areDistinct([...variables, ...previous]), "a variable has two uses");
  checkScope([from, to], [], demand);
  checkScope(first, variables, demand);
  checkScope(values, [...variables, ...previous], demand);
}

function checkScatter({ variables, domain, at, values }: Scatter, demand: Demand): void {
  const outer = variables.slice(0, variables.length - at.length);
  const [walkers, ends] = [domain.map(({ variable }) => variable), domain.flatMap(({ from, to }) => [from, to])];
  demand(at.length <= variables.length, "a bin has more coordinates than the stage");
  demand([...walkers, ...ends, ...at].every(isInt), "the domain and the bins are not integers");
  demand(areDistinct([...variables, ...walkers]), "a variable has two uses");
  checkScope(ends, outer, demand);
  checkScope([...at, ...values], [...outer, ...walkers], demand);
}

function checkOutput({ stage, buffer, extents }: Output, demand: Demand): void {
  demand(stage.kind === "func" && stage.values.length === 1, "the stage is not a func of one component");
  const rank = stage.variables.length;
  demand(extents.length === rank && buffer.strides.length === rank, "the stage, extents and strides differ in rank");
  demand(stage.values[0].type === valueTypeOf(buffer.element), `the values are not converted to ${buffer.element}`);
  demand(typeof buffer.source !== "object", "the buffer is a table");
  checkBuffer(buffer, demand);
  checkUniform(extents, "an extent", demand);
}

function checkBuffer({ name, strides }: Buffer, demand: Demand): void {
  checkUniform(strides, `a stride of ${name}`, demand);
}

/** Checks integers that depend on parameters alone. */
function checkUniform(roots: readonly Expr[], what: string, demand: Demand): void {
  const nodes = nodesOf(roots);
  const readsData = nodes.some(({ op }) => op === "call" || op === "read");
  demand(!readsData && freeIn(roots).length === 0, `${what} depends on more than parameters`);
  demand(roots.every(isInt), `${what} is not an integer`);
  checkNodes(nodes, demand);
}
