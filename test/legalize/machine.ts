import { ELEMENTS, type Element } from "../../src/base/elements.ts";
import { formulaEvaluator } from "../../src/base/gpu-formulas.ts";
import { canonicalInteger, type Scalar } from "../../src/base/meaning.ts";
import { LOWEST_ADDRESS, MAX_PAGES } from "../../src/base/wasm-abi.ts";
import { emitPlan } from "../../src/emit/kernel/plan.ts";
import { WASM } from "../../src/emit/wasm/capabilities.ts";
import { emitModule } from "../../src/emit/wasm/module.ts";
import { bool, broadcast, int, load, read, variable } from "../../src/ir/build.ts";
import type { Expr, Variable } from "../../src/ir/expr.ts";
import { between, narrowestElement } from "../../src/ir/range.ts";
import { NOTHING, serialLoop } from "../../src/ir/statement.ts";
import { substitute } from "../../src/ir/traverse.ts";
import { isReal } from "../../src/ir/types.ts";
import { needsNativeF64 } from "../../src/legalize/gpu/doubles.ts";
import { legalize } from "../../src/legalize/legalize.ts";
import { kernelsOf, lowerForGpu } from "../../src/lower/gpu/kernels.ts";
import { buildLoops } from "../../src/lower/lower.ts";
import { scheduleForGpu } from "../../src/schedule/gpu/auto.ts";
import { simplify } from "../../src/simplify/simplify.ts";
import { SimulatedDriver } from "../gpu/simulator.ts";
import { func } from "../support/stages.ts";

const COLUMN_BYTES = 2 ** 20;
const memory = new WebAssembly.Memory({ initial: 96, maximum: MAX_PAGES, shared: true });
const env = { memory, allocate() {}, release() {}, parallel() {} };

const elementOf = ({ type, range }: Expr): Element => (isReal(type) ? type : narrowestElement(range));

/** Runs `formula` in WebAssembly, `lanes` at a time, where each of `inputs` takes the values in its column. */
export function runFormula(
  formula: Expr,
  inputs: readonly Variable[],
  columns: readonly ArrayLike<Scalar>[],
  lanes: number,
): Scalar[] {
  const { length } = columns[0];
  const nodes = [...inputs, formula];
  const addresses = nodes.map(({ range }) => variable("column", "address", range));
  const index = variable("index", "int", between(0, length));
  const loads = inputs.map((each, at) => load([addresses[at], index], elementOf(each), each.type, lanes));
  const value = broadcast(substitute(formula, inputs, loads), lanes);
  const store = {
    kind: "store",
    address: addresses[inputs.length],
    element: elementOf(formula),
    index,
    value,
  } as const;
  const main = legalize(serialLoop(index, int(0), int(length), store, lanes), WASM);
  const sources = new Map(addresses.map((each, at) => [each, { of: (at * COLUMN_BYTES) / 8 }]));
  const bytes = emitModule({ measure: NOTHING, main, addresses: sources });

  return withColumns(
    nodes,
    columns,
    (at) => [memory.buffer, LOWEST_ADDRESS + at * COLUMN_BYTES],
    () => new WebAssembly.Instance(new WebAssembly.Module(bytes), { env }).exports.main(LOWEST_ADDRESS),
  );
}

/** Fills the memory of all nodes but the last, and reads that one's after `run`. */
function withColumns(
  nodes: readonly Expr[],
  columns: readonly ArrayLike<Scalar>[],
  placeOf: (at: number) => [ArrayBuffer, number],
  run: () => void,
): Scalar[] {
  const views = nodes.map((node, at) => new ELEMENTS[elementOf(node)].Storage(...placeOf(at), columns[0].length));
  for (const [at, column] of columns.entries()) {
    views[at].set(elementOf(nodes[at]) === "i64" ? Array.from(column, BigInt) : column);
  }
  run();
  const results = views[columns.length];
  return results instanceof BigInt64Array ? Array.from(results, canonicalInteger) : [...results];
}

/** The same on a simulated GPU, which has f64 only if the formula needs it. */
export function runFormulaOnGpu(
  formula: Expr,
  inputs: readonly Variable[],
  columns: readonly ArrayLike<Scalar>[],
): Scalar[] {
  const nodes = [...inputs, formula];
  const extents = [int(columns[0].length)];
  const buffers = nodes.map((node, source) => ({
    name: "column",
    element: elementOf(node),
    range: node.range,
    extents,
    strides: [int(1)],
    source,
  }));
  const index = variable("index", "int", between(0, columns[0].length - 1));
  const value = substitute(
    formula,
    inputs,
    inputs.map((_, at) => read(buffers[at], [index])),
  );
  const graph = {
    outputs: [{ stage: func("result", [index], value), buffer: buffers[inputs.length], extents }],
    sizes: extents,
  };
  const driver = new SimulatedDriver({ f64: needsNativeF64(simplify(value)) });
  const device = driver.device.capabilities;
  const { schedule } = scheduleForGpu(graph, true, device, "fused");
  const { body, addresses } = buildLoops(graph, schedule, int(1));
  const lowered = {
    ...kernelsOf(lowerForGpu(body), schedule),
    graph,
    addresses,
    sizes: [],
    tests: [bool(true), bool(true)],
    faults: [],
  };
  const {
    formulas,
    memories,
    kernels,
    steps: [launch],
  } = emitPlan(lowered, device, false).plan;

  const evaluate = formulaEvaluator(formulas, { scalars: [] });
  const storage = nodes.map(() => driver.createBuffer(8 * columns[0].length + 8));
  const words = kernels[0].signature.fields.map(({ kind, index: at }) =>
    kind === "argument" ? evaluate(launch.arguments[at]) : 0,
  );
  const bound = launch.memories
    .map((at) => storage[memories[at].number])
    .map((buffer) => ({ buffer, offset: 0, bytes: buffer.length }));
  const dispatch = {
    kernel: driver.load(kernels[0]),
    arguments: Int32Array.from(words),
    bound,
    groups: launch.grid.map(evaluate),
  };
  return withColumns(
    nodes,
    columns,
    (at) => [storage[at].buffer, 0],
    () => driver.dispatch(dispatch),
  );
}
